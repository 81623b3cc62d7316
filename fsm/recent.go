package fsm

import (
	"hash/maphash"
	"sync/atomic"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

// recentSlots is several for each link that a memtable can hold.
const recentSlots = 1 << 18

// recentLinks remembers, by hash of skeleton, the last log index that stored
// a new link under its name. It is local to a node and no result depends on it.
type recentLinks struct {
	seed maphash.Seed
	// floor is the index up to which nothing was noted.
	floor atomic.Uint64
	// lastNumbered is the last index that stored any link under its number.
	lastNumbered atomic.Uint64
	last         [recentSlots]atomic.Uint64
}

func newRecentLinks() *recentLinks { return &recentLinks{seed: maphash.MakeSeed()} }

func (r *recentLinks) slot(skeleton []byte) *atomic.Uint64 {
	return &r.last[maphash.Bytes(r.seed, skeleton)%uint64(len(r.last))]
}

// note does nothing in a dry run, which has no recentLinks.
func (r *recentLinks) note(skeleton []byte, isNumbered bool, index uint64) {
	switch {
	case r == nil:
	case isNumbered:
		r.lastNumbered.Store(index)
	default:
		r.slot(skeleton).Store(index)
	}
}

func (r *recentLinks) forgetUpTo(index uint64) { r.floor.Store(index) }

// MayHaveCreated reports whether an applied entry after index may have created
// a link that the path leads to. It reads no disk, which is what lets a leader
// answer a flood of unknown codes.
func (m *Machine) MayHaveCreated(path *link.Path, after uint64) bool {
	if m.mayHaveCreatedAt(path, after) {
		return true
	}
	if m.Settings().GetForwardsPaths() {
		for _, head := range headsOf(path) {
			if m.mayHaveCreatedAt(head, after) {
				return true
			}
		}
	}
	return false
}

func (m *Machine) mayHaveCreatedAt(path *link.Path, after uint64) bool {
	if m.recent.mayHaveCreated(path, after) {
		return true
	}
	return after < m.recent.lastNumbered.Load() && m.store.MayHaveNumbered(path)
}

func (r *recentLinks) mayHaveCreated(path *link.Path, after uint64) bool {
	return after < r.floor.Load() || after < r.slot(path.Skeleton()).Load()
}

// lookup finds the link that a.path leads to. For a new code there is usually none, which is proved more cheaply.
func (a *applier) lookup(domain uint32) *pb.Link {
	if a.mayHaveNamed(domain) || a.tx.HasNumbered(&a.path) {
		return a.tx.Lookup(domain, &a.path)
	}
	return nil
}

// mayHaveNamed asks the store's filter, which is of no use if there are many names. Then the recent links and the
// flushed ones together still spare it the memtables.
func (a *applier) mayHaveNamed(domain uint32) bool {
	if !a.tx.MayHaveNamed(domain, &a.path) {
		return false
	}
	mayBeInMemtable := a.recent == nil || a.recent.mayHaveCreated(&a.path, a.tx.FlushedIndex())
	return mayBeInMemtable || a.tx.HasFlushed(domain, &a.path)
}
