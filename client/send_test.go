package client_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/link"
)

const healthPath = "/-/healthy"

// fakeNode records the API calls that reach it.
type fakeNode struct {
	*httptest.Server
	mu sync.Mutex
	// calls has each call's idempotency key, or "".
	calls []string
}

func startNode(t *testing.T, health, api http.HandlerFunc) *fakeNode {
	t.Helper()
	n := &fakeNode{}
	n.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // only then does the server notice a client that leaves
		if r.URL.Path == healthPath {
			health(w, r)
			return
		}
		n.mu.Lock()
		n.calls = append(n.calls, r.Header.Get("Idempotency-Key"))
		n.mu.Unlock()
		api(w, r)
	}))
	t.Cleanup(n.Close)
	return n
}

func (n *fakeNode) received() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.calls)
}

func (n *fakeNode) expectCalls(t *testing.T, name string, want int) {
	t.Helper()
	if got := len(n.received()); got != want {
		t.Errorf("%s got %d calls, want %d", name, got, want)
	}
}

func succeed(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "{}") }

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func refuse(status int, reason link.Reason) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, `{"error": "`+string(reason)+`", "message": "refused"}`)
	}
}

func connect(t *testing.T, options client.Options, nodes ...*fakeNode) *client.Client {
	t.Helper()
	var servers []string
	for _, n := range nodes {
		servers = append(servers, n.URL)
	}
	c, err := client.NewWithOptions(servers, "key", options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func within(t *testing.T, deadline time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), deadline)
	t.Cleanup(cancel)
	return ctx
}

// call is one kind of call, and what the client may do with it.
type call struct {
	name string
	run  func(context.Context, *client.Client) error
	// repeated calls go to the next node after a lost answer.
	repeated bool
	// harmlessLate calls change nothing if a node carries them out after the caller has gone on.
	harmlessLate bool
}

var (
	read = call{"read", func(ctx context.Context, c *client.Client) error {
		_, err := c.GetLink(ctx, "menu")
		return err
	}, true, true}
	create = call{"create", func(ctx context.Context, c *client.Client) error {
		_, err := c.CreateLink(ctx, link.Draft{LongURL: "https://example.com/"})
		return err
	}, true, true}
	batch = call{"batch", func(ctx context.Context, c *client.Client) error {
		_, err := c.CreateLinks(ctx, []link.Draft{{LongURL: "https://example.com/"}})
		return err
	}, true, true}
	createKey = call{"create a key", func(ctx context.Context, c *client.Client) error {
		_, _, err := c.CreateKey(ctx, "admin", "mine", false)
		return err
	}, false, false}
	calls = []call{
		read, create, batch, createKey,
		{"update", func(ctx context.Context, c *client.Client) error {
			_, _, err := c.UpdateLink(ctx, "menu", link.Patch{Disabled: link.To(true)})
			return err
		}, true, false},
		{"delete", func(ctx context.Context, c *client.Client) error {
			_, err := c.DeleteLink(ctx, "menu")
			return err
		}, true, false},
		{"import with codes", importing(link.Record{Code: "menu"}), true, false},
		{"import without codes", importing(link.Record{}), false, false},
		{"backup", func(ctx context.Context, c *client.Client) error { return c.Backup(ctx, io.Discard) }, true, false},
	}
)

func importing(record link.Record) func(context.Context, *client.Client) error {
	return func(ctx context.Context, c *client.Client) error {
		_, err := c.Import(ctx, []link.Record{record}, false)
		return err
	}
}

func forEach(t *testing.T, calls []call, test func(*testing.T, call)) {
	t.Helper()
	for _, call := range calls {
		t.Run(call.name, func(t *testing.T) {
			t.Parallel()
			test(t, call)
		})
	}
}

func TestNodesThatHangAreLeftWithinTheDeadline(t *testing.T) {
	forEach(t, calls, func(t *testing.T, call call) {
		first, second, healthy := startNode(t, hang, hang), startNode(t, hang, hang), startNode(t, succeed, succeed)
		c := connect(t, client.Options{}, first, second, healthy)
		for range 3 {
			if err := call.run(within(t, 3*time.Second), c); err != nil {
				t.Fatal(err)
			}
		}
		if call.harmlessLate {
			first.expectCalls(t, "the first node", 1)
		} else {
			first.expectCalls(t, "the first node", 0)
		}
		second.expectCalls(t, "the second node", 0)
		healthy.expectCalls(t, "the healthy node", 3)
	})
}

func TestEveryCallPassesANodeThatIsDown(t *testing.T) {
	forEach(t, calls, func(t *testing.T, call call) {
		healthy := startNode(t, succeed, succeed)
		c, err := client.New([]string{"http://127.0.0.1:0", healthy.URL}, "key")
		if err != nil {
			t.Fatal(err)
		}
		defer c.Close()
		if err := call.run(t.Context(), c); err != nil {
			t.Fatal(err)
		}
		if c.Server() != healthy.URL {
			t.Errorf("the client stays with %s", c.Server())
		}
	})
}

func TestOnlyWhatIsSafeIsRepeated(t *testing.T) {
	for name, fail := range map[string]http.HandlerFunc{
		"a lost answer": hangUp, "503": refuse(http.StatusServiceUnavailable, link.Unavailable),
	} {
		t.Run(name, func(t *testing.T) {
			forEach(t, calls, func(t *testing.T, call call) {
				failing, healthy := startNode(t, succeed, fail), startNode(t, succeed, succeed)
				c := connect(t, client.Options{}, failing, healthy)
				if err := call.run(t.Context(), c); (err == nil) != call.repeated {
					t.Errorf("got the error %v", err)
				}
				if repeated := len(healthy.received()) > 0; repeated != call.repeated {
					t.Errorf("repeated is %t", repeated)
				}
				if c.Server() != healthy.URL {
					t.Error("the next call would go to the node that failed")
				}
			})
		})
	}
}

func TestARepeatedCreateKeepsItsKey(t *testing.T) {
	forEach(t, []call{create, batch}, func(t *testing.T, call call) {
		hung, healthy := startNode(t, hang, hang), startNode(t, succeed, succeed)
		c := connect(t, client.Options{}, hung, healthy)
		if err := errors.Join(call.run(t.Context(), c), call.run(t.Context(), c)); err != nil {
			t.Fatal(err)
		}
		abandoned, answered := hung.received(), healthy.received()
		if abandoned[0] == "" || abandoned[0] != answered[0] {
			t.Errorf("one call had the keys %q and %q", abandoned[0], answered[0])
		}
		if answered[0] == answered[1] {
			t.Error("two calls had the same key")
		}
	})
}

func TestARefusalIsFinal(t *testing.T) {
	forEach(t, calls, func(t *testing.T, call call) {
		refusing, other := startNode(t, succeed, refuse(http.StatusForbidden, link.Forbidden)), startNode(t, succeed, succeed)
		if err := call.run(t.Context(), connect(t, client.Options{}, refusing, other)); link.ReasonOf(err) != link.Forbidden {
			t.Errorf("got %v", err)
		}
		refusing.expectCalls(t, "the node that refused", 1)
		other.expectCalls(t, "the other node", 0)
	})
}

func TestAfterThreeRoundsTheErrorIsWhatANodeSaid(t *testing.T) {
	leaderless := startNode(t, succeed, refuse(http.StatusServiceUnavailable, link.Unavailable))
	silent := startNode(t, succeed, hangUp)
	err := create.run(t.Context(), connect(t, client.Options{}, leaderless, silent))
	if link.ReasonOf(err) != link.Unavailable {
		t.Errorf("got %v", err)
	}
	leaderless.expectCalls(t, "the node with no leader", 3)
	silent.expectCalls(t, "the silent node", 3)
}

func TestABusyNodeKeepsItsCall(t *testing.T) {
	probed := make(chan struct{}, 100)
	busy := startNode(t, func(http.ResponseWriter, *http.Request) { probed <- struct{}{} },
		func(w http.ResponseWriter, r *http.Request) {
			for range 2 {
				select {
				case <-probed:
				case <-r.Context().Done():
				}
			}
			succeed(w, r)
		})
	other := startNode(t, succeed, succeed)
	if err := batch.run(t.Context(), connect(t, client.Options{}, busy, other)); err != nil {
		t.Fatal(err)
	}
	busy.expectCalls(t, "the busy node", 1)
	other.expectCalls(t, "the other node", 0)
}

func TestALoneNodeGetsTheWholeDeadline(t *testing.T) {
	forEach(t, []call{read, create, createKey}, func(t *testing.T, call call) {
		slow := startNode(t, func(http.ResponseWriter, *http.Request) { t.Error("a lone node was probed") }, hang)
		ctx := within(t, time.Second)
		if err := call.run(ctx, connect(t, client.Options{}, slow)); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		if ctx.Err() == nil {
			t.Error("the call ended before its deadline")
		}
		slow.expectCalls(t, "the node", 1)
	})
}

func TestANodeThatUsedUpADeadlineIsNotTriedFirstAgain(t *testing.T) {
	forEach(t, []call{create, createKey}, func(t *testing.T, call call) {
		stuck, healthy := startNode(t, succeed, hang), startNode(t, hang, succeed)
		c := connect(t, client.Options{}, stuck, healthy)
		if err := call.run(within(t, 200*time.Millisecond), c); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		if c.Server() != healthy.URL {
			t.Error("the next call would go to the same node")
		}
	})
}

func TestACancelledCallLeavesTheChoiceOfNodeAlone(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	first := startNode(t, succeed, func(w http.ResponseWriter, r *http.Request) {
		cancel()
		hang(w, r)
	})
	c := connect(t, client.Options{}, first, startNode(t, succeed, succeed))
	if err := read.run(ctx, c); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if c.Server() != first.URL {
		t.Error("the client moved on")
	}
}

func TestABackupThatBreaksOffIsNotContinuedElsewhere(t *testing.T) {
	breaking := startNode(t, succeed, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		_, _ = io.WriteString(w, "start")
	})
	var got bytes.Buffer
	if connect(t, client.Options{}, breaking, startNode(t, succeed, succeed)).Backup(t.Context(), &got) == nil {
		t.Error("there was no error")
	}
	if got.String() != "start" {
		t.Errorf("the writer got %q", &got)
	}
}

func TestTheTimeoutEndsAnAttempt(t *testing.T) {
	c := connect(t, client.Options{Timeout: 50 * time.Millisecond}, startNode(t, succeed, hang))
	ctx := within(t, 9*time.Second)
	if err := read.run(ctx, c); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	if ctx.Err() != nil {
		t.Error("the call lasted until the caller's deadline")
	}
	_, err := client.NewWithOptions([]string{"http://127.0.0.1:0"}, "key", client.Options{Timeout: -1})
	if err == nil || !strings.Contains(err.Error(), "negative") {
		t.Errorf("a negative timeout gave %v", err)
	}
}

func TestTheTransportMakesTheRequests(t *testing.T) {
	private := &fakeNode{Server: httptest.NewTLSServer(http.HandlerFunc(succeed))}
	defer private.Close()
	if err := read.run(t.Context(), connect(t, client.Options{Transport: private.Client().Transport}, private)); err != nil {
		t.Errorf("the transport that trusts the node's certificate was not used: %v", err)
	}
}

// refusingDials fails each API call to one host as a refused connection does, and lets its probes through.
type refusingDials struct{ host string }

func (d refusingDials) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Host == d.host && r.URL.Path != healthPath {
		return nil, &net.OpError{Op: "dial", Err: errors.New("connection refused")}
	}
	return http.DefaultTransport.RoundTrip(r)
}

func TestACallThatNeverLeftIsRepeated(t *testing.T) {
	gone, healthy := startNode(t, succeed, succeed), startNode(t, succeed, succeed)
	c := connect(t, client.Options{Transport: refusingDials{gone.Listener.Addr().String()}}, gone, healthy)
	if err := createKey.run(t.Context(), c); err != nil {
		t.Fatal(err)
	}
	healthy.expectCalls(t, "the healthy node", 1)
}
