package clicks

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/skifflinks/skiff/internal/visit/visitor"
)

const (
	// maxReferrers bounds the hosts that a shard knows by name between two flushes.
	maxReferrers = 4096
	// pendingClicks wait to go into the map together, since each alone would find the processor's caches cold.
	pendingClicks = 128
)

// cell is what clicks must have in common to share a counter. It has no pointer and no padding.
type cell struct {
	position uint64
	// minute counts from 1970.
	minute uint32
	owner  uint32
	// referrer indexes the hosts, or is unnamed.
	referrer uint16
	country  [2]byte
	// platform has the system in its upper four bits, and the device in the lower.
	platform uint8
	browser  visitor.Browser
	// route is zero for a link without rules, and else one more than link.Target.Rule.
	route uint8
	kind  cellKind
}

type cellKind uint8

const (
	detailedCell cellKind = iota
	undetailedCell
	// A botCell has no minute either.
	botCell
)

const (
	direct  = 0
	unnamed = maxReferrers
)

// table holds the clicks since the last flush.
type table struct {
	shards []shard
	// cells is about how many all shards hold.
	cells atomic.Int64
}

type shard struct {
	mu sync.Mutex
	sheet
	pending []counted
	_       [64]byte // keeps shards off each other's cache lines
}

// sheet is what a flush takes from a shard.
type sheet struct {
	counts    map[cell]uint32
	referrers map[string]uint16
	clicks    uint64
}

func newSheet() sheet {
	return sheet{counts: map[cell]uint32{}, referrers: map[string]uint16{"": direct}}
}

func newTable() *table {
	t := &table{shards: make([]shard, runtime.GOMAXPROCS(0))}
	for i := range t.shards {
		t.shards[i].sheet, t.shards[i].pending = newSheet(), make([]counted, 0, pendingClicks)
	}
	return t
}

// add counts one click, in the first shard from hint on that is free.
func (t *table) add(hint uint64, clicked cell, referrer []byte) {
	s := t.lock(hint)
	if len(referrer) > 0 {
		id, known := s.referrers[string(referrer)]
		if !known {
			if id = uint16(len(s.referrers)); id < unnamed {
				s.referrers[string(referrer)] = id
			}
		}
		clicked.referrer = id
	}
	s.clicks++
	if last := len(s.pending) - 1; last >= 0 && s.pending[last].cell == clicked {
		s.pending[last].count++
	} else if s.pending = append(s.pending, counted{cell: clicked, count: 1}); len(s.pending) == pendingClicks {
		t.settle(s)
	}
	s.mu.Unlock()
}

// settle moves a locked shard's pending clicks into its map.
func (t *table) settle(s *shard) {
	before := len(s.counts)
	for i := range s.pending {
		s.counts[s.pending[i].cell] += s.pending[i].count
	}
	if s.pending = s.pending[:0]; len(s.counts) > before {
		t.cells.Add(int64(len(s.counts) - before))
	}
}

func (t *table) lock(hint uint64) *shard {
	first := int(uint32(hint) % uint32(len(t.shards)))
	for i := range t.shards {
		if s := &t.shards[(first+i)%len(t.shards)]; s.mu.TryLock() {
			return s
		}
	}
	t.shards[first].mu.Lock()
	return &t.shards[first]
}

// take empties the table. No click waits for more than the swap of a shard.
func (t *table) take() []sheet {
	var sheets []sheet
	for i := range t.shards {
		s, empty := &t.shards[i], newSheet()
		s.mu.Lock()
		t.settle(s)
		taken := s.sheet
		s.sheet = empty
		s.mu.Unlock()
		if t.cells.Add(-int64(len(taken.counts))); taken.clicks > 0 {
			sheets = append(sheets, taken)
		}
	}
	return sheets
}

func (t *table) clicks() (clicks uint64) {
	for i := range t.shards {
		s := &t.shards[i]
		s.mu.Lock()
		clicks += s.clicks
		s.mu.Unlock()
	}
	return clicks
}
