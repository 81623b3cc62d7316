// Package limiter slows the clients that guess at codes, in a fixed amount of memory.
package limiter

import (
	"hash/maphash"
	"net/netip"
	"sync"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/visitor"
)

// The table holds sets × ways clients, in about a megabyte.
const sets, ways = 1 << 13, 8

// Config says who a client is, and how much it may guess.
type Config struct {
	// PerMinute is how many unknown codes a client may try in a minute, and also at once.
	PerMinute int
	// Client returns the address of a request's sender, behind any proxies.
	Client func(*fasthttp.RequestCtx) netip.Addr
	// Header and TrustedProxies stand in for a nil Client.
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
	if config.Client == nil {
		reader, _ := visitor.NewReader(visitor.Config{ClientIPHeader: config.Header, TrustedProxies: config.TrustedProxies}) // only a database can fail
		config.Client = reader.Address
	}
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
	address := l.config.Client(ctx)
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
