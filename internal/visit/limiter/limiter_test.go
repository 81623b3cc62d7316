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
	return New(Config{PerMinute: 6, Client: func(ctx *fasthttp.RequestCtx) netip.Addr {
		address, _ := netip.AddrFromSlice(ctx.RemoteIP())
		return address.Unmap()
	}})
}

func request(peer string) *fasthttp.RequestCtx {
	var ctx fasthttp.RequestCtx
	ctx.SetRemoteAddr(&net.TCPAddr{IP: net.ParseIP(peer)})
	return &ctx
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
