package httpserver

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"
)

func post(path string, length int, more string) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n%s\r\n", path, length, more)
}

func withHeaderOf(size int) string {
	const start, end = "GET /quick HTTP/1.1\r\nHost: x\r\nCookie: ", "\r\n\r\n"
	return start + strings.Repeat("c", size-len(start+end)) + end
}

func TestRequestsAndWhatBecomesOfTheirConnection(t *testing.T) {
	const chunked = "POST /echo HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n"
	const kept, closed = true, false
	smuggled := get("/smuggled")
	plainAndSecure(t, func(t *testing.T, secure bool) {
		server := start(t, secure)
		for name, test := range map[string]struct {
			request, answer string
			kept            bool
		}{
			"on the loop":                {get("/quick"), "200 /quick", kept},
			"on a worker":                {get("/slow"), "200 /slow", kept},
			"shed":                       {post("/shed", 3, "") + "abc", "503", kept},
			"shed before its body":       {post("/shed", 3, ""), "503", closed},
			"a body":                     {post("/echo", 3, "") + "abc", "200 abc", kept},
			"a body in chunks":           {chunked + "2\r\nab\r\n1\r\nc\r\n0\r\n\r\n", "200 abc", kept},
			"a body that nobody reads":   {post("/quick", len(smuggled), "") + smuggled, "200 /quick", kept},
			"chunks that nobody reads":   {strings.Replace(chunked, "/echo", "/quick", 1) + smuggled, "200 /quick", closed},
			"a body that is not there":   {post("/quick", 10, ""), "200 /quick", closed},
			"a body over the limit":      {post("/echo", 5<<20, "") + strings.Repeat("b", 5<<20), "413", closed},
			"chunks over the limit":      {chunked + "fffff\r\n" + strings.Repeat("b", 0xfffff), "413", closed},
			"a broken chunk":             {chunked + "zz\r\n", "400", closed},
			"leave for too large a body": {post("/echo", bodyLimit+1, "Expect: 100-continue\r\n"), "413", closed},
			"the largest header":         {withHeaderOf(headerLimit), "200 /quick", kept},
			"a header over the limit":    {withHeaderOf(headerLimit + 1), "431", closed},
			"a far larger header":        {withHeaderOf(1 << 20), "431", closed},
			"asking to close":            {"GET /quick HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n", "200 /quick", closed},
			"HTTP/1.0":                   {"GET /quick HTTP/1.0\r\n\r\n", "200 /quick", closed},
			"HTTP/1.0, kept alive":       {"GET /quick HTTP/1.0\r\nConnection: keep-alive\r\n\r\n", "200 /quick", kept},
			"a stream":                   {get("/stream"), "200 pieces", kept},
			"a stream over HTTP/1.0":     {"GET /stream HTTP/1.0\r\nConnection: keep-alive\r\n\r\n", "200 pieces", closed},
			"a target with a host":       {get("http://other.test/who"), fmt.Sprint("200 127.0.0.1 ", secure, " other.test"), kept},
			"a target with a user":       {get("http://a@other.test/quick"), "400", closed},
			"no host":                    {"GET /quick HTTP/1.1\r\n\r\n", "400", closed},
			"a host with a user":         {"GET /quick HTTP/1.1\r\nHost: a@x\r\n\r\n", "400", closed},
			"a host that is none":        {"GET /quick HTTP/1.1\r\nHost: [x\r\n\r\n", "400", closed},
			"two lengths":                {post("/echo", 1, "Content-Length: 2\r\n") + "ab", "400", closed},
			"no HTTP":                    {"hello\r\n\r\n", "400", closed},
		} {
			t.Run(name, func(t *testing.T) {
				c := server.dial()
				c.t = t
				defer func() { _ = c.Close() }()
				c.send(test.request).expect(test.answer)
				if test.kept {
					c.visit()
				} else {
					c.expectEnd()
				}
			})
		}
	})
}

func TestAKeptConnectionNeedsNoWorker(t *testing.T) {
	plainAndSecure(t, func(t *testing.T, secure bool) {
		server := start(t, secure)
		c := server.dial().send(get("/slow")).expect("200 /slow")
		for range 10 {
			server.await("active", &server.active, 0)
			c.visit()
		}
		if served := server.site.served.Load(); served != 1 {
			t.Errorf("workers served %d requests, want only the first", served)
		}
		if server.meter.visited.Load() == 0 {
			t.Error("the meter heard of no visitor")
		}
	})
}

func TestABodyIsAskedForOnlyWhenItIsWanted(t *testing.T) {
	c := start(t, false).dial()
	c.send(post("/echo", 3, "Expect: 100-continue\r\n")).expect("100").send("abc").expect("200 abc")
	c.send(post("/slow", 3, "Expect: 100-continue\r\n")).expect("200 /slow").expectEnd()
}

func TestHEADGetsTheHeaderAlone(t *testing.T) {
	c := start(t, false).dial()
	for _, path := range []string{"/quick", "/slow", "/stream"} {
		c.send("HEAD " + path + " HTTP/1.1\r\nHost: x\r\n\r\n")
		head, err := http.ReadResponse(c.answers, &http.Request{Method: http.MethodHead})
		if err != nil {
			t.Fatal(err)
		}
		_ = head.Body.Close()
		c.visit()
	}
}

func TestAStreamOverHTTP10HasNoChunks(t *testing.T) {
	answer := string(must(io.ReadAll(start(t, false).dial().send("GET /stream HTTP/1.0\r\n\r\n"))))
	if strings.Contains(answer, "Transfer-Encoding") || strings.Contains(answer, "Content-Length") || !strings.HasSuffix(answer, "\r\n\r\npieces") {
		t.Errorf("got %q", answer)
	}
}

func TestABrokenStreamNeverLooksWhole(t *testing.T) {
	server := start(t, false)
	for _, version := range []string{"1.0", "1.1"} {
		if got := server.dial().send("GET /broken HTTP/" + version + "\r\nHost: x\r\n\r\n").answer(); strings.HasPrefix(got, "200") {
			t.Errorf("over HTTP/%s the client got %.20q", version, got)
		}
	}
}

func TestAClientThatShutsItsSideIsAnsweredAndClosed(t *testing.T) {
	plainAndSecure(t, func(t *testing.T, secure bool) {
		server := start(t, secure)
		for i := range 200 {
			c, path := server.dial(), []string{"/quick", "/slow"}[i%2]
			for range i % 3 {
				c.visit()
			}
			_ = c.send(get(path)).socket.CloseWrite()
			c.expect("200 " + path).expectEnd()
		}
	})
}

func TestAnAnswerThatTheSocketCannotTakeArrivesWhole(t *testing.T) {
	plainAndSecure(t, func(t *testing.T, secure bool) {
		server := start(t, secure)
		c := server.dial().visit()
		server.await("active", &server.active, 0)
		c.send(get("/quick/large") + get("/quick/next"))
		server.await("stalled", &server.stalled, 1)
		server.dial().visit()
		c.expect("200 " + strings.Repeat("x", largeAnswer)).expect("200 /quick/next").visit()
	})
}

// Requests come whole, in pieces and pipelined, so that events arrive at every point of a handover.
func TestNoWakeUpIsLost(t *testing.T) {
	plainAndSecure(t, func(t *testing.T, secure bool) {
		server := start(t, secure)
		var clients sync.WaitGroup
		for seed := range uint64(8) {
			c, random := server.dial(), rand.New(rand.NewPCG(seed, 0))
			clients.Go(func() {
				for round := 0; round < 300 && !t.Failed(); round++ {
					server.meter.contended.Store(random.IntN(2) == 0)
					var gets, answers []string
					for i := range []int{1, 1, 2, 2 * loopRequests}[random.IntN(4)] {
						path := fmt.Sprint([]string{"/quick/", "/quick/", "/slow/"}[random.IntN(3)], round, "/", i)
						gets = append(gets, get(path))
						answers = append(answers, "200 "+path)
					}
					requests := strings.Join(gets, "")
					split := random.IntN(len(requests) + 1)
					c.send(requests[:split]).send(requests[split:])
					for _, answer := range answers {
						c.expect(answer)
					}
				}
			})
		}
		clients.Wait()
	})
}

func TestPlainHTTPOnASecurePortIsToldSo(t *testing.T) {
	server := start(t, true)
	server.trust = nil
	server.dial().send(get("/quick")).expect("426").expectEnd()
}

func TestEachWaitHasItsTimeout(t *testing.T) {
	const short = 100 * time.Millisecond
	t.Run("read", func(t *testing.T) {
		server := start(t, false, func(c *Config) { c.ReadTimeout = 10 * short })
		idle, silent := server.dial().visit(), server.dial()
		header, body := server.dial().send("GET /quick HT"), server.dial().send(post("/echo", 9, "")+"abc")
		header.expect("408").expectEnd()
		body.expect("408").expectEnd()
		silent.expectEnd()
		idle.visit()
	})
	t.Run("idle", func(t *testing.T) {
		server := start(t, true, func(c *Config) { c.IdleTimeout = short })
		server.dial().visit().expectEnd()
	})
	t.Run("write", func(t *testing.T) {
		server := start(t, false, func(c *Config) { c.WriteTimeout = short })
		server.dial().visit().send(get("/quick/large"))
		server.await("open", &server.open, 0)
	})
}
