package admission

import (
	"container/list"
	"context"
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// releaseInterval lets waiting creates start together, and share a log entry and its syncs.
	releaseInterval = 40 * time.Millisecond
	// peerShareLifetime outlasts a few lost announcements, and frees the writers soon after a node's death.
	peerShareLifetime = 4 * meterInterval
	// A class's queue is full with longestQueue of work at the whole share, since more would only
	// wait to be refused. But leastQueue items may always wait, however large they are.
	longestQueue = maxWait / 4
	leastQueue   = 16
)

var errQueueFull = errors.New("too much work is waiting")

// pacer holds work back until its ledgers permit it.
//
// Every node applies every write. So a node sees the writes of the whole cluster
// in its own log, and can hold them against the share of the busiest node with
// no coordinator: each writer waits while all of them together are in debt.
type pacer struct {
	// limited spares work the lock while neither ledger has a limit.
	limited atomic.Bool

	mu sync.Mutex
	// local pays for all work on this node, and peers for the writes that other nodes must apply too.
	local, peers ledger
	peerShares   map[string]peerShare
	waiting      [classCount]list.List
	waitingCost  [classCount]time.Duration
	releasing    bool
}

type peerShare struct {
	share   float64
	expires time.Time
}

type waiter struct {
	cost     time.Duration
	released chan struct{}
}

// setShare sets the local share, in nominal cores. With zero there is no limit.
func (p *pacer) setShare(share float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.local.setShare(share, time.Now())
	p.followPeers()
}

func (p *pacer) setPeerShare(node string, share float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.peerShares == nil {
		p.peerShares = map[string]peerShare{}
	}
	p.peerShares[node] = peerShare{share, time.Now().Add(peerShareLifetime)}
	p.followPeers()
}

// followPeers gives the writes the least share that a peer has announced lately. It needs p.mu.
func (p *pacer) followPeers() {
	now := time.Now()
	maps.DeleteFunc(p.peerShares, func(_ string, peer peerShare) bool { return peer.share <= 0 || now.After(peer.expires) })
	var least float64
	for _, peer := range p.peerShares {
		if least == 0 || peer.share < least {
			least = peer.share
		}
	}
	p.peers.setShare(least, now)
	p.limited.Store(p.local.share > 0 || p.peers.share > 0)
}

func (p *pacer) limits() (local, peers bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.local.share > 0, p.peers.share > 0
}

// try pays for work and reports true, unless it has to wait. A floor is only for work
// that has waited, or one client could make a log entry of each of its creates.
func (p *pacer) try(class Class, cost time.Duration) bool {
	if !p.limited.Load() {
		return true
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refill()
	return p.waiting[class].Len() == 0 && p.take(class, cost, (*ledger).covers)
}

func (p *pacer) refill() {
	now := time.Now()
	p.local.refill(now)
	p.peers.refill(now)
}

func (p *pacer) take(class Class, cost time.Duration, allows func(*ledger, Class) bool) bool {
	if !allows(&p.local, class) || class.writes() && !allows(&p.peers, class) {
		return false
	}
	p.local.spend(class, cost)
	if class.writes() {
		p.peers.spend(class, cost)
	}
	return true
}

// isFull needs p.mu.
func (p *pacer) isFull(class Class) bool {
	exceeds := func(l *ledger) bool {
		return l.share > 0 && float64(p.waitingCost[class]) > l.share*float64(longestQueue)
	}
	return p.waiting[class].Len() >= leastQueue && (exceeds(&p.local) || class.writes() && exceeds(&p.peers))
}

func (p *pacer) refuses(class Class) (full bool) {
	p.ifLimited(func() { full = p.isFull(class) })
	return full
}

// await returns when the work has been paid for, after all of its class that came before.
// Work with a deadline is refused at once if the queue is full.
func (p *pacer) await(ctx context.Context, class Class, cost time.Duration) error {
	w := &waiter{cost: cost, released: make(chan struct{})}
	p.mu.Lock()
	if _, impatient := ctx.Deadline(); impatient && p.isFull(class) {
		p.mu.Unlock()
		return errQueueFull
	}
	place := p.waiting[class].PushBack(w)
	p.waitingCost[class] += cost
	if !p.releasing {
		p.releasing = true
		time.AfterFunc(releaseInterval, p.release)
	}
	p.mu.Unlock()

	select {
	case <-w.released:
		return nil
	case <-ctx.Done():
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	select {
	case <-w.released:
		return nil
	default:
		p.waiting[class].Remove(place)
		p.waitingCost[class] -= cost
		return ctx.Err()
	}
}

// release starts the waiting work that can be paid for, and comes again while any is left.
func (p *pacer) release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refill()
	p.releasing = false
	for class := range classCount {
		queue := &p.waiting[class]
		for queue.Len() > 0 {
			first, _ := queue.Front().Value.(*waiter)
			if !p.take(class, first.cost, (*ledger).permits) {
				p.releasing = true
				break
			}
			queue.Remove(queue.Front())
			p.waitingCost[class] -= first.cost
			close(first.released)
		}
	}
	if p.releasing {
		time.AfterFunc(releaseInterval, p.release)
	}
}

// refund returns what a write paid to the peers' ledger. That was only a deposit,
// which keeps many writes from starting before the first of them is applied.
func (p *pacer) refund(class Class, cost time.Duration) {
	if class.writes() {
		p.ifLimited(func() { p.peers.add(cost) })
	}
}

func (p *pacer) charge(class Class, cost time.Duration) {
	p.ifLimited(func() { p.local.spend(class, cost) })
}

func (p *pacer) chargeApplied(cost time.Duration) {
	p.ifLimited(func() {
		p.local.add(-cost)
		p.peers.add(-cost)
	})
}

func (p *pacer) ifLimited(change func()) {
	if p.limited.Load() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.refill()
		change()
	}
}
