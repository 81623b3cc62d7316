package httpserver

import (
	"runtime"
	"sync"
)

// dispatchBatch is how many requests a backlog deals with before it lets all else run.
const dispatchBatch = 16

// backlog holds the requests that a loop has put behind visitors. An ordinary
// goroutine hands them to workers a few at a time, with the CPU that the loop leaves.
//
// If each got a worker at once, a flood would put thousands of goroutines ahead
// of Raft's. This way its senders wait for their answers, which slows them.
type backlog struct {
	server *Server
	// filled has a value after a push.
	filled chan struct{}

	mu      sync.Mutex
	waiting []*exchange
}

func (b *backlog) push(x *exchange) {
	b.mu.Lock()
	b.waiting = append(b.waiting, x)
	b.mu.Unlock()
	select {
	case b.filled <- struct{}{}:
	default:
	}
}

// pop returns nil if nothing is waiting.
func (b *backlog) pop() *exchange {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.waiting) == 0 {
		return nil
	}
	first := b.waiting[0]
	b.waiting[0] = nil
	b.waiting = b.waiting[1:]
	return first
}

func (b *backlog) isLong() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.waiting) > eventBatch
}

func (b *backlog) run() {
	for {
		select {
		case <-b.filled:
		case <-b.server.stopped:
			return
		}
		for b.dispatchSome() {
			runtime.Gosched()
		}
	}
}

// dispatchSome reports whether more may be waiting.
func (b *backlog) dispatchSome() bool {
	s := b.server
	began := clock()
	defer func() { s.config.Meter.Sorted(clock() - began) }()
	for range dispatchBatch {
		x := b.pop()
		if x == nil {
			return false
		}
		if x.shed(began) {
			s.release(x)
		} else {
			s.startWorker(x)
		}
	}
	return true
}

// discard closes what is left when the server has stopped.
func (b *backlog) discard() {
	for x := b.pop(); x != nil; x = b.pop() {
		x.sayGoodbye()
	}
}
