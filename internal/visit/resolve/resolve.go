// Package resolve finds where a path leads: in the cache, then in the store, then at the leader.
package resolve

import (
	"sync/atomic"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// State is this node's copy of the links.
type State interface {
	// Applied returns an index that later reads are sure to reflect.
	Applied() uint64
	Read(func(*store.View)) error
	// Marks says why a link does not simply redirect.
	Marks(*store.View, *pb.Link) link.Marks
}

// Leader knows of the links that this node may not have yet.
type Leader interface {
	// Find returns nil only if the link does not exist.
	Find(domain uint32, path string, applied uint64) (*pb.Link, error)
}

// Resolver is safe for concurrent use.
type Resolver struct {
	Cache  *Cache
	State  State
	Leader Leader

	storeReads, leaderAsks atomic.Uint64
}

// Stats count the paths that the cache could not answer.
type Stats struct{ StoreReads, LeaderAsks uint64 }

// Stats returns the counts since the start.
func (r *Resolver) Stats() Stats { return Stats{r.storeReads.Load(), r.leaderAsks.Load()} }

// Link returns the whole record of the link that a path leads to, or nil if there is none.
func (r *Resolver) Link(path *link.Path) (*pb.Link, error) {
	var stored *pb.Link
	err := r.State.Read(func(view *store.View) { stored = view.Lookup(path.Domain, path).Link })
	if err == nil && stored != nil {
		return stored, nil
	}
	return r.Leader.Find(path.Domain, string(path.Text()), 0)
}

// Cached fills in the target and reports true, if the path was followed lately.
func (r *Resolver) Cached(path *link.Path, target *link.Target) bool {
	return r.Cache.get(r.Cache.hash(path.Skeleton()), path, target)
}

// Resolve fills in the target and reports true, or reports that no link
// exists, or returns an error if it cannot find out.
func (r *Resolver) Resolve(path *link.Path, target *link.Target) (bool, error) {
	applied := r.State.Applied()
	found, err := r.load(r.Cache.hash(path.Skeleton()), path, target)
	if found {
		return true, nil
	}
	if err != nil {
		// A bad block here proves nothing, so the leader is asked about all that it holds.
		applied = 0
	}
	// The answer is not cached: a change could reach this node before it does, and find nothing to forget.
	r.leaderAsks.Add(1)
	stored, err := r.Leader.Find(path.Domain, string(path.Text()), applied)
	if stored == nil {
		return false, err
	}
	return true, r.State.Read(func(view *store.View) { r.fillTarget(target, view, stored, path) })
}

// load reads the link of a path from the store and caches it, unless another miss has just done so.
func (r *Resolver) load(hash uint64, path *link.Path, target *link.Target) (bool, error) {
	lock := r.Cache.loadLock(hash)
	lock.Lock()
	defer lock.Unlock()
	if r.Cache.get(hash, path, target) {
		return true, nil
	}
	r.storeReads.Add(1)
	generation := r.Cache.generation.Load()
	var match store.Match
	err := r.State.Read(func(view *store.View) {
		match = view.Lookup(path.Domain, path)
		if match.Link != nil {
			r.fillTarget(target, view, match.Link, path)
		}
	})
	stored := match.Link
	if err != nil || stored == nil {
		return false, err
	}
	// Any other path to a younger link would miss again, and fill the cache with copies.
	isOldest := stored.Position == match.Oldest
	if isOldest || stored.Code == string(path.Text()) {
		cached := entry{domain: stored.Domain, code: stored.Code, anyCase: stored.AnyCase, oldest: isOldest}
		r.Cache.put(hash, generation, cached, target)
	}
	return true, nil
}

// fillTarget reuses the target's buffer for the location.
func (r *Resolver) fillTarget(target *link.Target, view *store.View, stored *pb.Link, path *link.Path) {
	_, preview := path.Match([]byte(stored.Code), stored.AnyCase)
	*target = link.Target{
		Location:       append(target.Location[:0], stored.LongUrl...),
		Position:       stored.Position,
		Owner:          clickrows.Owner(stored.Account),
		StartsAt:       stored.StartsAt,
		ExpiresAt:      stored.ExpiresAt,
		RedirectStatus: uint16(stored.Status()),
		Marks:          r.State.Marks(view, stored),
		Preview:        preview,
	}
}
