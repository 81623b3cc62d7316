// Package limiter slows the clients that guess at codes, in a fixed amount of memory.
package limiter

import (
	"bytes"
	"hash/maphash"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/valyala/fasthttp"
)

// The table holds sets × ways clients, in about a megabyte.
const sets, ways = 1 << 13, 8

// Config says who a client is, and how much it may guess.
type Config struct {
	// PerMinute is how many unknown codes a client may try in a minute, and also at once.
	PerMinute int
	// Header names the client, and is believed only from TrustedProxies.
	Header         string
	TrustedProxies []netip.Prefix
}

// Limiter is safe for concurrent use.
type Limiter struct {
	config Config
	seed   maphash.Seed
	began  time.Time
	table  [sets]set
}

// set forgets the client that owes least when it needs room, so a crowd cannot free one that is limited.
type set struct {
	mu      sync.Mutex
	clients [ways]client
}

type client struct {
	hash uint64
	// clearAt is when all its misses will have been forgiven, counted from began.
	clearAt time.Duration
}

// New returns a Limiter. PerMinute must be above zero.
func New(config Config) *Limiter {
	return &Limiter{config: config, seed: maphash.MakeSeed(), began: time.Now()}
}

func (l *Limiter) cost() time.Duration { return time.Minute / time.Duration(l.config.PerMinute) }

// Wait returns how long the request's client must wait before it may try a code, or zero.
func (l *Limiter) Wait(ctx *fasthttp.RequestCtx) time.Duration {
	s, hash := l.setOf(ctx)
	if s == nil {
		return 0
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, known := range s.clients {
		if known.hash == hash {
			return max(known.clearAt+l.cost()-time.Minute-time.Since(l.began), 0)
		}
	}
	return 0
}

// Missed counts an unknown code against the request's client.
func (l *Limiter) Missed(ctx *fasthttp.RequestCtx) {
	s, hash := l.setOf(ctx)
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	slot := &s.clients[0]
	for i := range s.clients {
		if candidate := &s.clients[i]; candidate.hash == hash || slot.hash != hash && candidate.clearAt < slot.clearAt {
			slot = candidate
		}
	}
	if slot.hash != hash {
		*slot = client{hash: hash}
	}
	slot.clearAt = max(slot.clearAt, time.Since(l.began)) + l.cost()
}

// setOf returns nil for a client that is never limited, since it may be a proxy.
func (l *Limiter) setOf(ctx *fasthttp.RequestCtx) (*set, uint64) {
	address := l.clientOf(ctx)
	if !address.IsGlobalUnicast() || address.IsPrivate() {
		return nil, 0
	}
	name := address.As16()
	if address.Is6() {
		clear(name[8:]) // one subscriber has a whole /64
	}
	hash := maphash.Bytes(l.seed, name[:])
	return &l.table[hash%sets], hash
}

// clientOf goes back along the proxies, from the nearest, for as long as they are trusted.
func (l *Limiter) clientOf(ctx *fasthttp.RequestCtx) netip.Addr {
	address, _ := netip.AddrFromSlice(ctx.RemoteIP())
	address = address.Unmap()
	trusts := func(proxy netip.Prefix) bool { return proxy.Contains(address) }
	for _, line := range slices.Backward(ctx.Request.Header.PeekAll(l.config.Header)) {
		for len(line) > 0 && slices.ContainsFunc(l.config.TrustedProxies, trusts) {
			comma := bytes.LastIndexByte(line, ',')
			text := string(bytes.TrimSpace(line[comma+1:]))
			line = line[:max(comma, 0)]
			if forwarded, err := netip.ParseAddr(text); err == nil {
				address = forwarded.Unmap()
			} else if withPort, err := netip.ParseAddrPort(text); err == nil {
				address = withPort.Addr().Unmap()
			} else {
				return address
			}
		}
	}
	return address
}
