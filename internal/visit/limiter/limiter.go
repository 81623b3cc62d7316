// Package limiter slows the clients that guess at codes, in a fixed amount of memory.
package limiter

import (
	"hash/maphash"
	"net/netip"
	"time"

	"github.com/valyala/fasthttp"
)

// Config says who a client is, and how much it may guess.
type Config struct {
	// PerMinute is how many unknown codes a client may try in a minute, and also at once.
	PerMinute int
	// Client returns the address of a request's sender, behind any proxies.
	Client func(*fasthttp.RequestCtx) netip.Addr
}

// Limiter is safe for concurrent use.
type Limiter struct {
	client  func(*fasthttp.RequestCtx) netip.Addr
	seed    maphash.Seed
	buckets *Buckets
}

// New returns a Limiter. PerMinute must be above zero.
func New(config Config) *Limiter {
	return &Limiter{client: config.Client, seed: maphash.MakeSeed(), buckets: NewBuckets(config.PerMinute)}
}

// Wait returns how long the request's client must wait before it may try a code, or zero.
func (l *Limiter) Wait(ctx *fasthttp.RequestCtx) time.Duration {
	if hash, limited := l.hash(ctx); limited {
		return l.buckets.wait(hash)
	}
	return 0
}

// Missed counts an unknown code against the request's client.
func (l *Limiter) Missed(ctx *fasthttp.RequestCtx) {
	if hash, limited := l.hash(ctx); limited {
		l.buckets.charge(hash)
	}
}

// hash reports false for a client that is never limited, since it may be a proxy.
func (l *Limiter) hash(ctx *fasthttp.RequestCtx) (hash uint64, limited bool) {
	address := l.client(ctx)
	if !address.IsGlobalUnicast() || address.IsPrivate() {
		return 0, false
	}
	return maphash.Comparable(l.seed, Subscriber(address)), true
}

// Subscriber is the same for all addresses of one client, which in IPv6 has a whole /64.
func Subscriber(address netip.Addr) [16]byte {
	name := address.As16()
	if address.Is6() {
		clear(name[8:])
	}
	return name
}
