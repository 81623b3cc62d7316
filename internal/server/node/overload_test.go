package node_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skifflinks/skiff/internal/server/node"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

func head(method, path, key string, length int, more string) string {
	const format = "%s %s HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n%s\r\n"
	return fmt.Sprintf(format, method, path, key, length, more)
}

func TestCarelessRequestsGetAnAnswerTheyCanRead(t *testing.T) {
	m := startAlone(t, func(c *node.Config) { c.CORSOrigins = []string{"*"} })
	api := m.client(t)
	const destination = "https://a.test/"
	must(api.CreateLink(t.Context(), link.Draft{LongURL: destination, Alias: "query", ForwardQuery: true}))
	must(api.CreateLink(t.Context(), link.Draft{LongURL: destination, Alias: "once", ForwardQuery: true, MaxClicks: 1}))
	reader, _, err := api.CreateKey(t.Context(), "admin", "reader", true)
	check(t, err)

	const expect = "Expect: 100-continue\r\n"
	empties := `{"links":[` + strings.Repeat("{},", 1_398_000) + "{}]}"
	visit := func(code, query string) string {
		return "GET /" + code + "?" + query + " HTTP/1.1\r\nHost: x\r\nUser-Agent: " + testbed.Browser + "\r\n\r\n"
	}
	longestQuery := strings.Repeat("q", link.MaxLocationBytes-len(destination+"?"))
	for _, test := range []struct {
		name, request string
		want          int
	}{
		{"a large body to a link", head("PUT", "/query", "", 100_000, "") + strings.Repeat("b", 100_000), 413},
		{"a file that is sent whole first", head("POST", "/v1/import/file", testbed.AdminKey, 5<<20, "") + strings.Repeat("b", 5<<20), 413},
		{"leave for too large a file", head("POST", "/v1/import/file", testbed.AdminKey, 5<<20, expect), 413},
		{"leave for too large a stream", head("POST", "/v1/import/stream", testbed.AdminKey, 257<<20, expect), 413},
		{"leave without a key", head("POST", "/v1/import/file", "unknown", 1<<20, expect), 401},
		{"leave for a reader", head("POST", "/v1/links/batch", reader.Secret, 1<<20, expect), 403},
		{"leave for a writer", head("POST", "/v1/links/batch", testbed.AdminKey, 1<<20, expect), 100},
		{"a batch of empty items", head("POST", "/v1/links/batch", testbed.AdminKey, len(empties), "") + empties, 413},
		{"the longest forwarded query", visit("query", longestQuery), 302},
		{"a longer one", visit("query", longestQuery+"q"), 414},
		{"one that grows by its escapes", visit("query", strings.Repeat("é", link.MaxLocationBytes/5)), 414},
		{"too long a query for a link of one click", visit("once", longestQuery+"q"), 414},
		{"that click, which is still there", visit("once", "q"), 302},
	} {
		if got := exchange(m.URL(), test.request); got != test.want {
			t.Errorf("%s gave %d, want %d", test.name, got, test.want)
		}
	}
	answer := must(testbed.Send("GET", m.URL(), "/v1/links", "", "Origin", "https://"+strings.Repeat("o", 20_000)))
	if echoed := answer.Header.Get("Access-Control-Allow-Origin"); echoed != "" {
		t.Errorf("an origin of %d bytes was sent back", len(echoed))
	}
	m.awaitFigures(t, map[string]float64{"admission_memory_bytes": 0})
}

func TestOlderAndPlainerClientsAreServed(t *testing.T) {
	m := startAlone(t, func(*node.Config) {})
	must(m.client(t).CreateLink(t.Context(), link.Draft{LongURL: "a.test", Alias: "menu"}))

	for _, path := range []string{"/v1/links", "/v1/links/menu", "/v1/links/menu/qr", "/v1/export/file", "/v1/backup", "/-/openapi.json"} {
		get, head := must(testbed.Call("GET", m.URL(), path, "")), must(testbed.Call("HEAD", m.URL(), path, ""))
		if head.Status != http.StatusOK {
			t.Errorf("HEAD %s gave %d", path, head.Status)
		}
		for _, name := range []string{"Content-Type", "Content-Length"} {
			if got, want := head.Header.Get(name), get.Header.Get(name); got != want {
				t.Errorf("HEAD %s has the %s %q, and GET %q", path, name, got, want)
			}
		}
		if got := get.Header.Get("Cache-Control"); got != "private, no-store" {
			t.Errorf("%s has the Cache-Control %q", path, got)
		}
	}

	conn := must(net.Dial("tcp", strings.TrimPrefix(m.URL(), "http://")))
	defer func() { _ = conn.Close() }()
	check(t, conn.SetDeadline(time.Now().Add(testbed.Patience)))
	must(io.WriteString(conn, "GET /v1/export/file HTTP/1.0\r\nAuthorization: Bearer "+testbed.AdminKey+"\r\n\r\n"))
	_, body, _ := strings.Cut(string(must(io.ReadAll(conn))), "\r\n\r\n")
	if want := must(testbed.Call("GET", m.URL(), "/v1/export/file", "")).Body; body != want {
		t.Errorf("over HTTP/1.0 the export is %q, want %q", body, want)
	}
	m.awaitFigures(t, map[string]float64{"admission_memory_bytes": 0})
}

func TestTLSTakesAClientThatOffersOnlyHTTP10(t *testing.T) {
	certificate := t.TempDir() + "/cert.pem"
	trusting := issue(t, certificate, "127.0.0.1")
	m := startAlone(t, func(c *node.Config) { c.TLSCertFiles = []string{certificate} })
	trusting.NextProtos = []string{"http/1.0"}
	conn := must(tls.Dial("tcp", strings.TrimPrefix(m.URL(), "https://"), trusting))
	defer func() { _ = conn.Close() }()
	must(io.WriteString(conn, "GET /-/healthy HTTP/1.0\r\n\r\n"))
	if answer := string(must(io.ReadAll(conn))); !strings.HasSuffix(answer, "healthy\n") {
		t.Errorf("got %q", answer)
	}
}

func TestTheIdleTimeoutIsASetting(t *testing.T) {
	m := startAlone(t, func(c *node.Config) { c.IdleTimeout = time.Second })
	conn := must(net.Dial("tcp", strings.TrimPrefix(m.URL(), "http://")))
	defer func() { _ = conn.Close() }()
	check(t, conn.SetDeadline(time.Now().Add(link.IdleTimeout*3/4)))
	must(io.WriteString(conn, "GET /-/healthy HTTP/1.1\r\nHost: x\r\n\r\n"))
	if _, err := io.ReadAll(conn); err != nil {
		t.Errorf("the connection was kept: %v", err)
	}
}

// crowd follows a link on a node as fast as it can, until ctx ends.
func crowd(ctx context.Context, t *testing.T, server, code string) {
	const pipelined = 8
	conn := must(net.Dial("tcp", strings.TrimPrefix(server, "http://")))
	defer func() { _ = conn.Close() }()
	requests, answers := strings.Repeat("HEAD /"+code+" HTTP/1.1\r\nHost: x\r\n\r\n", pipelined), bufio.NewReader(conn)
	for ctx.Err() == nil {
		must(io.WriteString(conn, requests))
		for left := pipelined; left > 0; {
			line := string(must(answers.ReadSlice('\n')))
			if line == "\r\n" {
				left--
			} else if strings.HasPrefix(line, "HTTP/") && !strings.Contains(line, "302") {
				t.Errorf("a visitor got %q", line)
				return
			}
		}
	}
}

func TestACrowdOnAFollowerPacesTheWritersElsewhere(t *testing.T) {
	nodes := startTrio(t)
	visited, written := nodes[0], nodes[2]
	api := written.client(t)
	code := must(api.CreateLink(t.Context(), link.Draft{LongURL: "a.test"})).Code

	ctx, leave := context.WithCancel(t.Context())
	var visitors sync.WaitGroup
	defer visitors.Wait()
	defer leave()
	for range 4 {
		visitors.Go(func() { crowd(ctx, t, visited.URL(), code) })
	}
	visited.awaitFigures(t, map[string]float64{`admission_paced{by="self"`: 1})
	written.awaitFigures(t, map[string]float64{`admission_paced{by="peer"`: 1})
	// Paced work still ends.
	check(t, testbed.Eventually(func() error {
		_, err := api.CreateLink(t.Context(), link.Draft{LongURL: "a.test/paced"})
		return err
	}))

	leave()
	written.awaitFigures(t, map[string]float64{`admission_paced{by="peer"`: 0})
}
