package rangealloc

import (
	"context"
	"sync"
	"time"
)

const (
	minLease = 1000
	maxLease = 1 << 17
	// A lease that is half used sooner than fastUse doubles the next one, and
	// one that takes longer than slowUse halves it.
	fastUse = time.Second
	slowUse = time.Minute
)

// Range is the numbers from Start up to but not including End.
type Range struct{ Start, End uint64 }

// Leaser hands out ranges that it never hands out again, even if the caller
// does not get to hear of them. Lease returns within a bounded time, with at
// least one number and at most count, or with an error.
type Leaser interface {
	Lease(ctx context.Context, count uint64) (Range, error)
}

// Allocator gives out the numbers of leased ranges, and fetches the next range
// while the current one lasts. It stores nothing: what is left at exit is wasted.
type Allocator struct {
	leaser  Leaser
	ctx     context.Context
	cancel  context.CancelFunc
	fetches sync.WaitGroup

	mu             sync.Mutex
	current, spare Range
	size           uint64
	lastFetch      time.Time
	pending        *fetch
}

type fetch struct {
	done chan struct{}
	err  error
}

// NewAllocator returns an Allocator that leases its first range when it is first asked.
func NewAllocator(leaser Leaser) *Allocator {
	ctx, cancel := context.WithCancel(context.Background())
	return &Allocator{leaser: leaser, ctx: ctx, cancel: cancel, size: minLease}
}

// Next returns a number that no allocator of the same Leaser has returned or will return.
func (a *Allocator) Next(ctx context.Context) (uint64, error) {
	for {
		number, awaited := a.take()
		if awaited == nil {
			return number, nil
		}
		select {
		case <-awaited.done:
			if awaited.err != nil {
				return 0, awaited.err
			}
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}

// take returns a number, or the fetch to wait for.
func (a *Allocator) take() (uint64, *fetch) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.current.Start == a.current.End {
		a.current, a.spare = a.spare, Range{}
	}
	left := a.current.End - a.current.Start
	if left <= a.size/2 && a.spare == (Range{}) && a.pending == nil {
		a.startFetch()
	}
	if left == 0 {
		return 0, a.pending
	}
	a.current.Start++
	return a.current.Start - 1, nil
}

func (a *Allocator) startFetch() {
	if since := time.Since(a.lastFetch); since < fastUse {
		a.size = min(a.size*2, maxLease)
	} else if since > slowUse {
		a.size = max(a.size/2, minLease)
	}
	started, size := &fetch{done: make(chan struct{})}, a.size
	a.pending = started
	a.fetches.Go(func() {
		leased, err := a.leaser.Lease(a.ctx, size)
		a.mu.Lock()
		defer a.mu.Unlock()
		if err == nil {
			a.spare, a.lastFetch = leased, time.Now()
		} else {
			a.lastFetch = time.Time{}
		}
		a.pending, started.err = nil, err
		close(started.done)
	})
}

// Close ends a fetch that is under way. No call of Next may be running or follow.
func (a *Allocator) Close() {
	a.cancel()
	a.fetches.Wait()
}
