// Package admission decides when work other than a redirect may start, so that
// visitors keep the CPU that they need and the node stays within its memory.
//
// Visitors never pass through it. They only report the time that they took, and
// other work is paced to fit into what is left (meter.go, pacer.go). Large
// requests and answers also share one budget of memory.
package admission

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/skifflinks/skiff/link"
)

// Class is a kind of work. Waiting work starts in this order.
type Class uint8

const (
	// Urgent work never waits for CPU: takedowns, other changes, and running the cluster.
	Urgent Class = iota
	// Read is a read with a small answer.
	Read
	// Write is a single create.
	Write
	// Background is a pass over the whole state: a snapshot, a backup or a hash.
	Background
	// BulkRead is statistics, an export or a large page.
	BulkRead
	// BulkWrite is a batch or an import.
	BulkWrite
	classCount
)

func (c Class) String() string {
	return [classCount]string{"urgent", "read", "write", "background", "bulk_read", "bulk_write"}[c]
}

func (c Class) writes() bool { return c == Write || c == BulkWrite }

func (c Class) isBulk() bool { return c >= Background }

// maxWait is how long a request may wait to start, which leaves it half of its time.
const maxWait = link.RequestTimeout / 2

// ErrBusy is the refusal for lack of CPU.
var ErrBusy = link.Errorf(link.Unavailable, "the cluster is busy with redirects, which come first; nothing was done, try again")

// Controller is safe for concurrent use.
type Controller struct {
	meter meter
	pacer pacer

	memory      *semaphore.Weighted
	memoryLimit int64
	memoryHeld  atomic.Int64

	counts [classCount]struct{ delayed, refusedForCPU, refusedForMemory, waited atomic.Uint64 }
}

// New returns a Controller whose large requests and answers share so many bytes. It paces nothing until Run.
func New(memory int64) *Controller {
	return &Controller{memory: semaphore.NewWeighted(memory), memoryLimit: memory}
}

// Ticket is admitted work. It is for one goroutine.
type Ticket struct {
	controller *Controller
	class      Class
	// deposit is what a write holds of the other nodes' allowance, until applying it is charged in its place.
	deposit time.Duration
	memory  int64
}

// Admit returns when a request may start, which is before its body is read. After
// maxWait, or when ctx ends, it refuses with link.Unavailable. Close the ticket once the answer is sent.
func (c *Controller) Admit(ctx context.Context, work Work) (*Ticket, error) {
	ticket := &Ticket{controller: c, class: work.Class}
	cost, memory := work.cost(), min(work.memory(), c.memoryLimit)
	hasCPU := c.tryCPU(work.Class, cost)
	hasMemory := hasCPU && (memory == 0 || c.memory.TryAcquire(memory))
	if !hasMemory {
		counts := &c.counts[work.Class]
		defer c.countWait(work.Class, time.Now())
		ctx, cancel := context.WithTimeout(ctx, maxWait)
		defer cancel()
		if !hasCPU && c.pacer.await(ctx, work.Class, cost) != nil {
			counts.refusedForCPU.Add(1)
			return nil, ErrBusy
		}
		if memory > 0 && c.memory.Acquire(ctx, memory) != nil {
			c.pacer.refund(work.Class, cost)
			counts.refusedForMemory.Add(1)
			return nil, link.Errorf(link.Unavailable, "this node has too many large requests under way; nothing was done, try again")
		}
	}
	if !hasCPU {
		c.meter.addWork(cost)
	}
	c.memoryHeld.Add(memory)
	ticket.deposit, ticket.memory = cost, memory
	return ticket, nil
}

// Sheds reports whether Admit would refuse work of a class at once with ErrBusy, and then counts it as refused.
func (c *Controller) Sheds(class Class) bool {
	full := c.pacer.refuses(class)
	if full {
		c.counts[class].refusedForCPU.Add(1)
	}
	return full
}

func (c *Controller) tryCPU(class Class, cost time.Duration) bool {
	if !c.pacer.try(class, cost) {
		return false
	}
	c.meter.addWork(cost)
	return true
}

func (c *Controller) countWait(class Class, since time.Time) {
	c.counts[class].delayed.Add(1)
	c.counts[class].waited.Add(uint64(time.Since(since)))
}

// Answered says that all that is left is to send an answer of this size, and frees the rest of the memory.
func (t *Ticket) Answered(size int) {
	t.controller.Charge(t.class, time.Duration(size)*costOfAnswerByte)
	// The buffer has grown by doubling.
	t.keep(min(t.memory, 2*int64(size)))
}

// Close frees what the ticket holds, and may be called again. Its error is always nil.
func (t *Ticket) Close() error {
	t.keep(0)
	return nil
}

func (t *Ticket) keep(memory int64) {
	c := t.controller
	if t.deposit > 0 {
		c.pacer.refund(t.class, t.deposit)
		t.deposit = 0
	}
	if freed := t.memory - memory; freed > 0 {
		c.memoryHeld.Add(-freed)
		c.memory.Release(freed)
		t.memory = memory
	}
}

// Pace returns when the next step of long work may start. It waits for as long as ctx lets it.
func (c *Controller) Pace(ctx context.Context, class Class, cost time.Duration) error {
	if !c.tryCPU(class, cost) {
		defer c.countWait(class, time.Now())
		if err := c.pacer.await(ctx, class, cost); err != nil {
			return err
		}
		c.meter.addWork(cost)
	}
	c.pacer.refund(class, cost)
	return nil
}

// Charge accounts for work that has been done, and whose cost was not known before. Later work pays for it.
func (c *Controller) Charge(class Class, cost time.Duration) {
	c.meter.addWork(cost)
	c.pacer.charge(class, cost)
}

// Applied accounts for entries of the log, whichever node proposed them.
func (c *Controller) Applied(entries, bytes int) {
	cost := time.Duration(entries)*costOfEntry + time.Duration(bytes)*costOfAppliedByte
	c.meter.addWork(cost)
	c.pacer.chargeApplied(cost)
}

// LimitWrites takes what another node has announced: the share of a core that
// it has left for applying writes. That lapses unless it is repeated.
func (c *Controller) LimitWrites(node string, share float64) { c.pacer.setPeerShare(node, share) }

// Stats describe a Controller, with counts since its start.
type Stats struct {
	// VisitorCores is how much CPU visitors took lately.
	VisitorCores float64
	// Paced is set while visitors leave other work here a limited share, and WritesPaced while another node's do.
	Paced, WritesPaced      bool
	MemoryHeld, MemoryLimit int64
	Classes                 []ClassStats
}

// ClassStats count the work of one class that had to wait, and that was then refused.
type ClassStats struct {
	Class                                    Class
	Delayed, RefusedForCPU, RefusedForMemory uint64
	Waited                                   time.Duration
}

// Stats returns the present figures.
func (c *Controller) Stats() Stats {
	stats := Stats{VisitorCores: c.meter.visitorCores(), MemoryHeld: c.memoryHeld.Load(), MemoryLimit: c.memoryLimit}
	stats.Paced, stats.WritesPaced = c.pacer.limits()
	for class := range classCount {
		counts := &c.counts[class]
		stats.Classes = append(stats.Classes, ClassStats{
			Class: class, Delayed: counts.delayed.Load(), Waited: time.Duration(counts.waited.Load()),
			RefusedForCPU: counts.refusedForCPU.Load(), RefusedForMemory: counts.refusedForMemory.Load(),
		})
	}
	return stats
}
