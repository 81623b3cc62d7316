package resolve

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/analytics/clicks"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/visit/visitor"
	"github.com/skifflinks/skiff/redirect"
)

// hit follows a cached link on a second domain, as a browser, and has the click counted.
func hit(t testing.TB) func() {
	f := newFixture(t)
	f.put(&pb.Link{Domain: 1, Code: "aB3dE9x", LongUrl: "https://example.com/a/page", ExpiresAt: 1 << 50})
	visitors, err := visitor.NewReader(visitor.Config{ClientIPHeader: "X-Forwarded-For"})
	if err != nil {
		t.Fatal(err)
	}
	counter := clicks.Start(clicks.Config{
		Visitors: visitors, Now: time.Now, Log: slog.New(slog.DiscardHandler),
		Propose: func(context.Context, ...*pb.Command) (*pb.Outcome, error) { return nil, errors.New("no leader") },
	})
	t.Cleanup(func() {
		if counter.Close() == nil {
			t.Error("no click was counted")
		}
	})
	site := &redirect.Site{Domains: make([]redirect.Domain, 2), Hosts: map[string]uint32{"go.test": 1}, Counting: true}
	handler := redirect.New(redirect.Config{
		Resolver: &f.Resolver, Counter: counter, Now: time.Now,
		EdgeTTL: func() int64 { return 60 },
		Site:    func() *redirect.Site { return site },
	})
	var ctx fasthttp.RequestCtx
	ctx.Request.Header.SetHost("go.test:8080")
	ctx.Request.Header.SetUserAgent("Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0")
	ctx.Request.Header.SetReferer("https://" + strings.Repeat("long", 12) + ".example/story")
	return func() {
		ctx.Response.Reset()
		ctx.Request.SetRequestURI("/aB3dE9x).?fbclid=1")
		handler.Serve(&ctx)
		if string(ctx.Response.Header.Peek("Location")) != "https://example.com/a/page" {
			t.Fatal(ctx.Response.String())
		}
	}
}

func TestAHitAllocatesNothing(t *testing.T) {
	// The race detector makes sync.Pool drop a quarter of what it is given, so single runs are compared.
	serve := hit(t)
	fewest := 1e9
	for range 50 {
		fewest = min(fewest, testing.AllocsPerRun(1, serve))
	}
	if fewest != 0 {
		t.Errorf("a hit allocates %v times", fewest)
	}
}

func BenchmarkHit(b *testing.B) {
	serve := hit(b)
	for b.Loop() {
		serve()
	}
}
