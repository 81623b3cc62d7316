package resolve

import (
	"context"
	"errors"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/analytics/clicks"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/visit/routing"
	"github.com/skifflinks/skiff/internal/visit/visitor"
	"github.com/skifflinks/skiff/link"
	"github.com/skifflinks/skiff/redirect"
)

// hit follows a cached link on a second domain, as a browser, and has the click counted.
func hit(t testing.TB, rules []*pb.Rule) func() {
	f := newFixture(t)
	f.put(&pb.Link{Domain: 1, Code: "aB3dE9x", LongUrl: "https://example.com/a/page", ExpiresAt: 1 << 50, Rules: rules})
	visitors, err := visitor.NewReader(visitor.Config{ClientIPHeader: "X-Forwarded-For"})
	if err != nil {
		t.Fatal(err)
	}
	settings := &pb.Settings{FormatLevel: 2}
	counter := clicks.Start(clicks.Config{
		Visitors: visitors, Settings: func() *pb.Settings { return settings }, Now: time.Now, Log: slog.New(slog.DiscardHandler),
		Propose: func(context.Context, ...*pb.Command) (*pb.Outcome, error) { return nil, errors.New("no leader") },
	})
	t.Cleanup(func() {
		if counter.Close() == nil {
			t.Error("no click was counted")
		}
	})
	site := &redirect.Site{Domains: make([]redirect.Domain, 2), Hosts: map[string]uint32{"go.test": 1}, Counting: true}
	handler := redirect.New(redirect.Config{
		Resolver: &f.Resolver, Counter: counter, Now: time.Now, Platform: visitors.Platform, Country: visitors.Country,
		EdgeTTL: func() int64 { return 60 },
		Site:    func() *redirect.Site { return site },
	})
	var ctx fasthttp.RequestCtx
	ctx.Request.Header.SetHost("go.test:8080")
	ctx.Request.Header.SetUserAgent("Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0")
	ctx.Request.Header.SetReferer("https://" + strings.Repeat("long", 12) + ".example/story")
	ctx.Request.Header.Set("Accept-Language", "en-GB,en;q=0.9")
	return func() {
		ctx.Response.Reset()
		ctx.Request.SetRequestURI("/aB3dE9x).?fbclid=1")
		handler.Serve(&ctx)
		if string(ctx.Response.Header.Peek("Location")) != "https://example.com/a/page" {
			t.Fatal(ctx.Response.String())
		}
	}
}

// ruleSets has no rules, and five that ask about everything and match nobody.
var ruleSets = map[string][]*pb.Rule{"plain": nil, "five rules": {
	{LongUrl: "https://apps.example.com/ios", Os: []string{"ios"}, Device: []string{"mobile"}},
	{LongUrl: "https://example.com/de", Country: []string{"DE", "AT", "CH"}},
	{LongUrl: "https://example.com/fr", Language: []string{"fr"}},
	{LongUrl: "https://example.com/print", Query: []string{"from=poster"}},
	{LongUrl: "https://example.com/soon", Before: []string{"2020-01-01T00:00:00Z"}},
}}

func TestAHitAllocatesNothing(t *testing.T) {
	for name, rules := range ruleSets {
		// The race detector makes sync.Pool drop a quarter of what it is given, so single runs are compared.
		serve := hit(t, rules)
		fewest := 1e9
		for range 50 {
			fewest = min(fewest, testing.AllocsPerRun(1, serve))
		}
		if fewest != 0 {
			t.Errorf("%s: a hit allocates %v times", name, fewest)
		}
	}
}

func BenchmarkHit(b *testing.B) {
	for name, rules := range ruleSets {
		b.Run(name, func(b *testing.B) {
			serve := hit(b, rules)
			b.ReportAllocs()
			for b.Loop() {
				serve()
			}
		})
	}
}

func TestTheCacheHoldsTheLargestLinkAndSkipsALargerOne(t *testing.T) {
	f := newFixture(t)
	long := "https://a.test/" + strings.Repeat("x", link.MaxURLBytes-20)
	for count, wantCached := range map[int]bool{link.MaxRulesBytes / link.MaxURLBytes: true, 8: false} {
		stored := &pb.Link{Code: strings.Repeat("😀", link.MaxCodeLength-count), LongUrl: long, Editable: true, StartsAt: 1}
		stored.Rules = slices.Repeat([]*pb.Rule{{LongUrl: long, Os: []string{"ios"}}}, count)
		f.put(stored)
		var path link.Path
		var read, cached link.Target
		path.Set(stored.Code)
		if found, err := f.Resolve(&path, &read); !found || err != nil || len(routing.Decode(read.Rules)) != count {
			t.Fatalf("the link with %d rules was not read: %v", count, err)
		}
		if got := f.Cached(&path, &cached); got != wantCached || got && !reflect.DeepEqual(cached, read) {
			t.Errorf("with %d rules, cached is %t, want %t with the same target", count, got, wantCached)
		}
	}
}
