package node_test

import (
	"flag"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/internal/server/node"
	"github.com/skifflinks/skiff/internal/test/testbed"
)

func TestMain(m *testing.M) {
	// Each case of a property takes many calls to a cluster. The flag -rapid.checks asks for more.
	_ = flag.Set("rapid.checks", "8")
	// fasthttp keeps goroutines for the date and for compression, and lets one for each server end in its own time.
	lasting := []goleak.Option{
		goleak.IgnoreAnyFunction("github.com/valyala/fasthttp.updateServerDate.func1"),
		goleak.IgnoreAnyFunction("github.com/valyala/fasthttp/stackless.funcWorker"),
		goleak.IgnoreAnyFunction("github.com/valyala/fasthttp.(*workerPool).Start.func2"),
	}
	goleak.VerifyTestMain(gossipingTests{m, lasting}, lasting...)
}

// gossipingTests end when their gossip has. memberlist's Shutdown does not wait for a probe that is under way, and that
// of a stopped node runs for up to eight seconds.
type gossipingTests struct {
	*testing.M
	lasting []goleak.Option
}

func (g gossipingTests) Run() int {
	status := g.M.Run()
	// What never ends is left for the check of leaks to report.
	_ = testbed.Eventually(func() error {
		if left := goleak.Find(g.lasting...); left != nil && strings.Contains(left.Error(), "hashicorp/memberlist") {
			return left
		}
		return nil
	})
	return status
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// member is a node in this process, whose clock stands still until it is moved.
type member struct {
	*node.Node
	config node.Config
	millis atomic.Int64
	log    logBuffer
	stop   func()
}

type logBuffer struct {
	mu   sync.Mutex
	text []byte
}

func (b *logBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.text = append(b.text, line...)
	return len(line), nil
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return string(b.text)
}

// trio is a cluster whose last node was its first leader.
type trio [3]*member

func (nodes trio) setClock(to time.Time) {
	for _, m := range nodes {
		m.millis.Store(to.UnixMilli())
	}
}

func (nodes trio) advance(by time.Duration) { nodes.setClock(nodes[0].config.Now().Add(by)) }

func (m *member) client(t testing.TB) *client.Client {
	api := must(client.New([]string{m.URL()}, testbed.AdminKey))
	t.Cleanup(api.Close)
	return api
}

func startTrio(t testing.TB, adjust ...func(*node.Config)) (nodes trio) {
	ports := must(testbed.ReservePorts())
	t.Cleanup(ports.Release)
	for i := range nodes {
		m := &member{config: node.DefaultConfig()}
		m.millis.Store(time.Date(2031, 3, 1, 0, 0, 0, 0, time.UTC).UnixMilli())
		c := &m.config
		c.Name, c.DataDir, c.Now, c.Log = fmt.Sprint("n", i+1), t.TempDir(), func() time.Time { return time.UnixMilli(m.millis.Load()) }, slog.New(slog.NewTextHandler(&m.log, nil))
		c.HTTPAddr, c.GRPCAddr, c.ClusterAddr, c.GossipAddr = ports.Addr(4*i), ports.Addr(4*i+1), ports.Addr(4*i+2), ports.Addr(4*i+3)
		c.Join, c.BootstrapExpect, c.Secrets, c.AdminKey, c.BaseURL = []string{ports.Addr(3)}, len(nodes), testbed.Secret, testbed.AdminKey, testbed.BaseURL
		c.CacheSize, c.MinFreeDisk, c.ElectionTimeout = 32<<20, 1<<20, 700*time.Millisecond
		for _, change := range adjust {
			change(c)
		}
		m.Node, nodes[i] = must(node.Start(*c)), m
		m.stop = sync.OnceFunc(func() {
			testbed.CloseConnections()
			check(t, m.Stop())
		})
		t.Cleanup(m.stop)
	}
	api := must(client.New([]string{nodes[0].APIURL()}, testbed.AdminKey))
	defer api.Close()
	check(t, testbed.Eventually(func() error {
		for _, m := range nodes {
			if err := m.Ready(); err != nil {
				return err
			}
		}
		_, err := api.TransferLeader(t.Context(), "n3")
		return err
	}))
	return nodes
}
