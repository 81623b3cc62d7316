package httpserver

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/valyala/fasthttp"
	"go.uber.org/goleak"

	"github.com/skifflinks/skiff/internal/test/testbed"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/valyala/fasthttp.updateServerDate.func1"))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const (
	bodyLimit   = 1000
	headerLimit = 10_000
	largeAnswer = 8 << 20
)

// site answers with the path, and does so on the loop for those under /quick.
type site struct {
	// held hears of each request for /hold, which is answered when release is closed.
	held, release chan struct{}
	// served counts the requests that needed a worker.
	served atomic.Int64
}

func (s *site) Triage(ctx *fasthttp.RequestCtx) Verdict {
	switch path := string(ctx.Path()); {
	case path == "/shed" || strings.HasPrefix(path, "/slow"):
		return ServeLater
	case path == "/quick/large":
		ctx.SetBodyString(strings.Repeat("x", largeAnswer))
	case strings.HasPrefix(path, "/quick"):
		ctx.SetBodyString(path)
	default:
		return ServeNow
	}
	return Answered
}

func (*site) Shed(ctx *fasthttp.RequestCtx) bool {
	if string(ctx.Path()) != "/shed" {
		return false
	}
	ctx.SetStatusCode(http.StatusServiceUnavailable)
	return true
}

func (s *site) Serve(ctx *fasthttp.RequestCtx) {
	s.served.Add(1)
	if s.Triage(ctx) == Answered {
		return
	}
	switch path := string(ctx.Path()); path {
	case "/echo":
		if err := ReadBody(ctx, bodyLimit); err != nil {
			s.Refuse(ctx, err)
		} else {
			ctx.SetBody(ctx.PostBody())
		}
	case "/hold":
		s.held <- struct{}{}
		<-s.release
	case "/stream":
		ctx.SetBodyStream(iotest.OneByteReader(strings.NewReader("pieces")), -1)
	case "/broken":
		ctx.SetBodyStream(io.MultiReader(strings.NewReader(strings.Repeat("x", 2*bufferSize)), iotest.ErrReader(io.ErrClosedPipe)), -1)
	case "/who":
		_, _ = fmt.Fprint(ctx, ctx.RemoteIP(), " ", ctx.IsTLS(), " ", string(ctx.Request.Header.Host()))
	default:
		ctx.SetBodyString(path)
	}
}

func (*site) Refuse(ctx *fasthttp.RequestCtx, cause error) {
	ctx.SetStatusCode(http.StatusBadRequest)
	for known, status := range map[error]int{
		ErrBodyTooLarge: 413, ErrHeaderTooLarge: 431, os.ErrDeadlineExceeded: 408, ErrTooManyActive: 503, ErrNotTLS: 426,
	} {
		if errors.Is(cause, known) {
			ctx.SetStatusCode(status)
		}
	}
}

type meter struct {
	visited   atomic.Int64
	contended atomic.Bool
}

func (m *meter) Visited(took time.Duration) { m.visited.Add(int64(took)) }
func (*meter) Sorted(time.Duration)         {}
func (m *meter) Contended() bool            { return m.contended.Load() }

// running is a server on loopback.
type running struct {
	*Server
	t       *testing.T
	site    *site
	meter   *meter
	address string
	// trust is nil for plain HTTP.
	trust    *tls.Config
	shutdown func()
}

func start(t *testing.T, secure bool, adjust ...func(*Config)) *running {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	r := &running{t: t, site: &site{held: make(chan struct{}, 100), release: make(chan struct{})}, meter: &meter{}, address: listener.Addr().String()}
	config := Config{
		Ports: []Port{{Listener: listener, Handler: r.site}}, MaxConns: 1000, MaxActive: 1000, MaxStalled: 1000, MaxHeaderBytes: headerLimit,
		ReadTimeout: time.Hour, WriteTimeout: time.Hour, IdleTimeout: time.Hour, Meter: r.meter, Log: slog.New(slog.DiscardHandler),
	}
	if secure {
		cert, key, err := testbed.Certificate(time.Now().Add(time.Hour), "127.0.0.1")
		config.Ports[0].TLS = &tls.Config{Certificates: []tls.Certificate{must(tls.X509KeyPair([]byte(must(cert, err)), []byte(key)))}}
		r.trust = &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "127.0.0.1"}
		r.trust.RootCAs.AppendCertsFromPEM([]byte(cert))
	}
	for _, change := range adjust {
		change(&config)
	}
	r.Server = must(New(config))
	r.Start()
	r.shutdown = sync.OnceFunc(func() {
		ctx, cancel := context.WithTimeout(context.Background(), testbed.Patience)
		defer cancel()
		r.Shutdown(ctx)
	})
	t.Cleanup(func() {
		r.shutdown()
		if open := r.Stats().Open; open != 0 {
			t.Errorf("%d connections are left open", open)
		}
	})
	return r
}

// plainAndSecure runs a test without TLS and with it.
func plainAndSecure(t *testing.T, test func(t *testing.T, secure bool)) {
	t.Run("plain", func(t *testing.T) { test(t, false) })
	t.Run("TLS", func(t *testing.T) { test(t, true) })
}

// await waits until a count of the server's has a value.
func (r *running) await(what string, count *atomic.Int64, want int64) {
	r.t.Helper()
	if err := testbed.Eventually(func() error {
		if got := count.Load(); got != want {
			return fmt.Errorf("%d connections are %s, want %d", got, what, want)
		}
		return nil
	}); err != nil {
		r.t.Fatal(err)
	}
}

type client struct {
	net.Conn
	t       *testing.T
	socket  *net.TCPConn
	answers *bufio.Reader
}

func (r *running) dial() *client {
	conn := must(net.Dial("tcp", r.address))
	c := &client{Conn: conn, t: r.t, socket: conn.(*net.TCPConn)}
	_ = conn.SetDeadline(time.Now().Add(testbed.Patience))
	r.t.Cleanup(func() { _ = conn.Close() })
	if r.trust != nil {
		c.Conn = tls.Client(conn, r.trust)
	}
	c.answers = bufio.NewReader(c.Conn)
	return c
}

func get(path string) string { return "GET " + path + " HTTP/1.1\r\nHost: x\r\n\r\n" }

func (c *client) send(text string) *client {
	c.t.Helper()
	if _, err := io.WriteString(c, text); err != nil {
		c.t.Fatalf("cannot send %.40q: %v", text, err)
	}
	return c
}

// answer returns the next status and body, or the error that came instead.
func (c *client) answer() string {
	response, err := http.ReadResponse(c.answers, nil)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err.Error()
	}
	return strings.TrimSpace(fmt.Sprint(response.StatusCode, " ", string(body)))
}

func (c *client) expect(want string) *client {
	c.t.Helper()
	if got := c.answer(); got != want {
		c.t.Errorf("got %.80q, want %.80q", got, want)
	}
	return c
}

func (c *client) visit() *client {
	c.t.Helper()
	return c.send(get("/quick")).expect("200 /quick")
}

// expectEnd requires an orderly end, with nothing before it.
func (c *client) expectEnd() {
	c.t.Helper()
	if rest, err := io.ReadAll(c.answers); len(rest) > 0 || err != nil {
		c.t.Errorf("the connection gave %.80q and %v, and should have ended", rest, err)
	}
}
