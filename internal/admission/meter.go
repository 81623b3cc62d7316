package admission

import (
	"context"
	"math"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	meterInterval = 250 * time.Millisecond
	// Visitors who take less than fewVisitors of the cores are served well by yielding alone.
	fewVisitors = 0.05
	// leastCores is the smallest quota that a node is likely to have.
	leastCores = 0.2
	// Visitors are left headroom times what they take, so that a queue of them drains quickly.
	headroom = 1.5
	// floor is the part of the cores that other work gets however many visitors there are.
	floor = 0.15

	// The real cost of work is taken to be between these multiples of its nominal cost. It seems too low when
	// other threads share the visitors' core, whose time is by the clock, and too high when clicks are being counted.
	leastScale, mostScale = 1.0, 3.0
	// scaleMemory is how much an interval weighs against the next, since compaction comes late and in bursts.
	scaleMemory = 0.85

	// yieldInterval is about the longest that work which calls Yield keeps a visitor from a core.
	yieldInterval = time.Millisecond
)

// meter finds the share of CPU that visitors leave. With one core, of which they
// take 0.4, other work may have 1 - 1.5 × 0.4 = 0.4. If that work has lately
// used twice its nominal cost, garbage and compaction included, its share is 0.2.
type meter struct {
	visitors, sorting, work usage
	// latestVisitors holds the bits of a number of cores.
	latestVisitors atomic.Uint64
	yielded        atomic.Int64
}

// usage adds up time.
type usage struct {
	total atomic.Int64
	// recent is set if there was any in this interval or the one before.
	recent atomic.Bool
}

func (u *usage) add(took time.Duration) {
	u.total.Add(int64(took))
	if !u.recent.Load() {
		u.recent.Store(true)
	}
}

// take ends an interval, and returns its usage in cores.
func (u *usage) take(interval time.Duration) float64 {
	total := u.total.Swap(0)
	u.recent.Store(total > 0)
	return float64(total) / float64(interval)
}

func (m *meter) addWork(cost time.Duration) { m.work.add(cost) }

func (m *meter) visitorCores() float64 { return math.Float64frombits(m.latestVisitors.Load()) }

// sample is one interval, in cores. Work is nominal, and the rest is real.
type sample struct{ cores, process, visitors, sorting, work float64 }

// estimator turns samples into shares.
type estimator struct{ real, nominal float64 }

// share returns the nominal cores that other work may have, or zero for no limit.
func (e *estimator) share(s sample) float64 {
	// With next to no work, the rest of the process's time is an idle node's.
	if s.work > fewVisitors*floor {
		e.real = scaleMemory*e.real + max(s.process-s.visitors-s.sorting, 0)
		e.nominal = scaleMemory*e.nominal + s.work
	}
	if s.visitors < fewVisitors*s.cores {
		return 0
	}
	scale := 1.0
	if e.nominal > 0 {
		scale = min(max(e.real/e.nominal, leastScale), mostScale)
	}
	return max(s.cores-headroom*s.visitors-s.sorting, floor*s.cores) / scale
}

// Run sets the pace until ctx ends. While that is limited, it hands announce
// each share, for the other nodes' LimitWrites. Announce must not wait.
func (c *Controller) Run(ctx context.Context, announce func(share float64)) {
	defer c.pacer.setShare(0)
	var estimate estimator
	began, usedBefore := time.Now(), processTime()
	for {
		select {
		case <-time.After(meterInterval - time.Duration(time.Now().UnixNano())%meterInterval): // on the beat of the node's other standing work
		case <-ctx.Done():
			return
		}
		now, used := time.Now(), processTime()
		interval := now.Sub(began)
		latest := sample{
			process: float64(used-usedBefore) / float64(interval), sorting: c.meter.sorting.take(interval),
			visitors: c.meter.visitors.take(interval), work: c.meter.work.take(interval),
		}
		began, usedBefore = now, used
		// An idle node is spared looking at its quota.
		latest.cores = 1
		if latest.visitors > fewVisitors*leastCores {
			latest.cores = availableCores()
		}
		c.meter.latestVisitors.Store(math.Float64bits(latest.visitors))
		share := estimate.share(latest)
		c.pacer.setShare(share)
		if share > 0 {
			announce(share)
		}
	}
}

func processTime() time.Duration {
	var used syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &used) // fails only for wrong arguments
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}

// Visited accounts for time that was spent on visitors.
func (c *Controller) Visited(took time.Duration) { c.meter.visitors.add(took) }

// Sorted accounts for time that was spent on requests before they were admitted, or on
// refusing them. It does not eat into the floor, or a flood would leave nothing for the work that it brings.
func (c *Controller) Sorted(took time.Duration) { c.meter.sorting.add(took) }

// Contended reports whether there has been other work lately, which may be keeping visitors from a core.
func (c *Controller) Contended() bool { return c.meter.work.recent.Load() }

// HasVisitors reports whether there have been any lately. Without them, work need not be cut into pieces.
func (c *Controller) HasVisitors() bool { return c.meter.visitors.recent.Load() }

var started = time.Now()

// Yield lets waiting visitors go first. Work that computes for milliseconds calls it
// often, since Go would let it run for ten or twenty. It costs next to nothing without visitors.
func (c *Controller) Yield() {
	if !c.HasVisitors() {
		return
	}
	now := int64(time.Since(started))
	if now-c.meter.yielded.Load() < int64(yieldInterval) {
		return
	}
	c.meter.yielded.Store(now)
	// A compaction has no ticket, and contends all the same.
	c.meter.addWork(1)
	runtime.Gosched()
}
