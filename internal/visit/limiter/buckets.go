package limiter

import (
	"sync"
	"time"
)

// The table holds sets × ways clients, in about a megabyte.
const sets, ways = 1 << 13, 8

// Buckets are a token bucket for each client, known by a hash. They are safe for concurrent use.
type Buckets struct {
	cost  time.Duration
	began time.Time
	table [sets]set
}

// set forgets the client that owes least when it needs room, so a crowd cannot free one that is limited.
type set struct {
	mu      sync.Mutex
	clients [ways]client
}

type client struct {
	hash uint64
	// clearAt is when all its tries will have been forgiven, counted from began.
	clearAt time.Duration
}

// NewBuckets allows each client a number of tries in a minute, and also at once.
func NewBuckets(perMinute int) *Buckets {
	return &Buckets{cost: time.Minute / time.Duration(perMinute), began: time.Now()}
}

// Take uses up a try and returns zero, or else how long the client must wait for one.
func (b *Buckets) Take(hash uint64) (wait time.Duration) {
	b.with(hash, func(owed time.Duration) time.Duration {
		if wait = max(owed+b.cost-time.Minute, 0); wait > 0 {
			return owed
		}
		return owed + b.cost
	})
	return wait
}

// Return gives back a try that was taken.
func (b *Buckets) Return(hash uint64) {
	b.with(hash, func(owed time.Duration) time.Duration { return owed - b.cost })
}

func (b *Buckets) wait(hash uint64) (wait time.Duration) {
	b.with(hash, func(owed time.Duration) time.Duration {
		wait = max(owed+b.cost-time.Minute, 0)
		return owed
	})
	return wait
}

func (b *Buckets) charge(hash uint64) {
	b.with(hash, func(owed time.Duration) time.Duration { return owed + b.cost })
}

// with replaces the time that a client owes.
func (b *Buckets) with(hash uint64, change func(owed time.Duration) time.Duration) {
	s := &b.table[hash%sets]
	s.mu.Lock()
	defer s.mu.Unlock()
	slot := &s.clients[0]
	for i := range s.clients {
		if candidate := &s.clients[i]; candidate.hash == hash || slot.hash != hash && candidate.clearAt < slot.clearAt {
			slot = candidate
		}
	}
	now, owed := time.Since(b.began), time.Duration(0)
	if slot.hash == hash {
		owed = max(slot.clearAt-now, 0)
	}
	if owed = change(owed); owed > 0 || slot.hash == hash {
		*slot = client{hash, now + owed}
	}
}
