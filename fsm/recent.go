package fsm

import (
	"hash/maphash"
	"sync/atomic"

	"github.com/skifflinks/skiff/link"
)

// recentLinks remembers, by hash of skeleton, the last log index that created
// a link. It is local to a node and no result depends on it.
type recentLinks struct {
	seed maphash.Seed
	// floor is the index up to which nothing was noted.
	floor atomic.Uint64
	last  [1 << 15]atomic.Uint64
}

func newRecentLinks() *recentLinks { return &recentLinks{seed: maphash.MakeSeed()} }

func (r *recentLinks) slot(skeleton []byte) *atomic.Uint64 {
	return &r.last[maphash.Bytes(r.seed, skeleton)%uint64(len(r.last))]
}

func (r *recentLinks) note(skeleton []byte, index uint64) { r.slot(skeleton).Store(index) }

func (r *recentLinks) forgetUpTo(index uint64) { r.floor.Store(index) }

// MayHaveCreated reports whether an applied entry after index may have created
// a link that the path leads to. It reads no disk, which is what lets a leader
// answer a flood of unknown codes.
func (m *Machine) MayHaveCreated(path *link.Path, after uint64) bool {
	return after < m.recent.floor.Load() || after < m.recent.slot(path.Skeleton()).Load()
}
