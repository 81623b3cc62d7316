package limiter

import (
	"fmt"
	"net"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	"github.com/valyala/fasthttp"
)

func newLimiter() *Limiter {
	return New(Config{PerMinute: 6, Header: "X-Forwarded-For", TrustedProxies: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("198.51.100.0/24")}})
}

func request(peer string, forwarded ...string) *fasthttp.RequestCtx {
	var ctx fasthttp.RequestCtx
	ctx.SetRemoteAddr(&net.TCPAddr{IP: net.ParseIP(peer)})
	for _, line := range forwarded {
		ctx.Request.Header.Add("X-Forwarded-For", line)
	}
	return &ctx
}

func TestOnlyTrustedProxiesAreBelieved(t *testing.T) {
	for i, c := range []struct {
		ctx  *fasthttp.RequestCtx
		want string
	}{
		{request("192.0.2.1", "203.0.113.9"), "192.0.2.1"},
		{request("127.0.0.1", "203.0.113.9, 198.51.100.2"), "203.0.113.9"},
		{request("127.0.0.1", "192.0.2.7, 203.0.113.9"), "203.0.113.9"},
		{request("127.0.0.1", "192.0.2.7", "203.0.113.9:443"), "203.0.113.9"},
		{request("127.0.0.1", "::ffff:203.0.113.9"), "203.0.113.9"},
		{request("127.0.0.1", "192.0.2.7, unknown"), "127.0.0.1"},
	} {
		if got := newLimiter().clientOf(c.ctx).String(); got != c.want {
			t.Errorf("case %d: got %s, want %s", i, got, c.want)
		}
	}
}

func TestAClientIsLimitedUntilItsMissesAreForgiven(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLimiter()
		for i := range 6 {
			l.Missed(request(fmt.Sprint("2001:db8::", i)))
			l.Missed(request("10.0.0.1"))
		}
		// Many more clients than the table holds must not push the limited one out.
		crowd := request("")
		for i := range 4 * sets * ways {
			crowd.SetRemoteAddr(&net.TCPAddr{IP: net.IP{100, byte(i >> 16), byte(i >> 8), byte(i)}})
			l.Missed(crowd)
		}
		waits := func() string {
			return fmt.Sprint(l.Wait(request("2001:db8::ffff")), l.Wait(request("2001:db8:0:1::")), l.Wait(request("10.0.0.1")))
		}
		before := waits()
		if time.Sleep(10 * time.Second); before != "10s 0s 0s" || waits() != "0s 0s 0s" {
			t.Errorf("the waits are %s, and later %s", before, waits())
		}
	})
}
