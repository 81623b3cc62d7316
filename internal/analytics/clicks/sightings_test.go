package clicks

import (
	"maps"
	"net"
	"testing"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

func TestAVisitorIsOneRegisterThatChangesDaily(t *testing.T) {
	r := newReceiver()
	r.settings = &pb.Settings{FormatLevel: 2, VisitorAccounts: []string{"red"}}
	c := r.idle(t, defaultBounds)
	visit := func(day int64, account, address, agent string) {
		c.config.Now = func() time.Time { return time.Unix(day*86400+100, 0) }
		var request fasthttp.RequestCtx
		request.Init(&fasthttp.Request{}, &net.TCPAddr{IP: net.ParseIP(address)}, nil)
		request.Request.Header.SetUserAgent(agent)
		c.Count(&request, &link.Target{Position: 1, Owner: clickrows.Owner(account)})
	}
	for _, day := range []int64{100, 101} {
		for range 3 {
			visit(day, "red", "192.0.2.1", firefox)
		}
		visit(day, "red", "192.0.2.2", firefox)
		visit(day, "red", "192.0.2.1", firefox+"1")
		visit(day, "red", "192.0.2.3", "Twitterbot/1.0")
		visit(day, "blue", "192.0.2.4", firefox)
	}
	c.Close()
	if len(r.sketches) != 2 || r.sketches[0].Day != 100 || r.sketches[1].Day != 101 {
		t.Fatalf("got the sketches %v, want one for each day", r.sketches)
	}
	first, second := clickrows.Sketch(r.sketches[0].Sketch), clickrows.Sketch(r.sketches[1].Sketch)
	count := func(sketch clickrows.Sketch) int { return len(maps.Collect(sketch.Registers())) }
	if count(first) != 3 || count(second) != 3 || count(first.Union(second)) != 6 {
		t.Errorf("got %x and %x, want three visitors on each day, who cannot be matched", first, second)
	}
}
