// Package resolve finds where a path leads: in the cache, then in the store, then at the leader.
package resolve

import (
	"sync/atomic"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/internal/visit/routing"
	"github.com/skifflinks/skiff/link"
)

// State is this node's copy of the links.
type State interface {
	// Applied returns an index that later reads are sure to reflect.
	Applied() uint64
	Read(func(*store.View)) error
	// Marks says why a link does not simply redirect.
	Marks(*store.View, *pb.Link) link.Marks
	// Route returns the link that a path leads to, or nil, and as for link.Target.CodeSegments whether it is forwarded.
	Route(view *store.View, domain uint32, path *link.Path) (stored *pb.Link, segments int)
}

// Leader knows of the links that this node may not have yet.
type Leader interface {
	// FindMarked returns nil only if the link does not exist.
	FindMarked(domain uint32, path string, applied uint64) (*pb.Found, error)
}

// Resolver is safe for concurrent use.
type Resolver struct {
	Cache  *Cache
	State  State
	Leader Leader
	// Damage returns what is known to be wrong with the state, or nil.
	Damage func() *store.Damage

	storeReads, leaderAsks atomic.Uint64
}

// Stats count the paths that the cache could not answer.
type Stats struct{ StoreReads, LeaderAsks uint64 }

// Stats returns the counts since the start.
func (r *Resolver) Stats() Stats { return Stats{r.storeReads.Load(), r.leaderAsks.Load()} }

// inDoubt reports whether even a link that the state yields may be out of date.
func (r *Resolver) inDoubt() bool {
	damage := r.Damage()
	return damage != nil && damage.Extent > store.Unreadable
}

// Link returns the whole record of the link that a path leads to, or nil if there is none.
func (r *Resolver) Link(path *link.Path) (*pb.Link, error) {
	if !r.inDoubt() {
		var stored *pb.Link
		err := r.State.Read(func(view *store.View) { stored, _ = r.State.Route(view, path.Domain, path) })
		if err == nil && stored != nil {
			return stored, nil
		}
	}
	found, err := r.ask(path, 0)
	return found.GetLink(), err
}

// Cached fills in the target and reports true, if the path was followed lately.
func (r *Resolver) Cached(path *link.Path, target *link.Target) bool {
	return !r.inDoubt() && r.Cache.get(r.Cache.hash(path.Skeleton()), path, target)
}

// Resolve fills in the target and reports true, or reports that no link
// exists, or returns an error if it cannot find out.
func (r *Resolver) Resolve(path *link.Path, target *link.Target) (bool, error) {
	// A damaged state proves nothing absent, so the leader is then asked about all that it holds.
	var searched uint64
	if !r.inDoubt() {
		applied := r.State.Applied()
		found, err := r.load(r.Cache.hash(path.Skeleton()), path, target)
		if found {
			return true, nil
		}
		if err == nil && r.Damage() == nil {
			searched = applied
		}
	}
	// The answer is not cached: a change could reach this node before it does, and find nothing to forget.
	r.leaderAsks.Add(1)
	found, err := r.ask(path, searched)
	if found == nil {
		return false, err
	}
	marks := link.Marks(found.GetMarks())
	if found.Marks == nil {
		err = r.State.Read(func(view *store.View) { marks = r.State.Marks(view, found.Link) })
	}
	fillTarget(target, found.Link, marks, path, int(found.Segments))
	return true, err
}

// ask asks the leader. If there is none, an incomplete state still vouches for a link with exactly that code:
// no link that it has lost can have had the same.
func (r *Resolver) ask(path *link.Path, searched uint64) (*pb.Found, error) {
	code := string(path.Text())
	found, err := r.Leader.FindMarked(path.Domain, code, searched)
	if damage := r.Damage(); err == nil || damage == nil || damage.Extent != store.Incomplete {
		return found, err
	}
	var stored *pb.Link
	readErr := r.State.Read(func(view *store.View) { stored = view.Lookup(path.Domain, path) })
	if readErr != nil || stored == nil || stored.Code != code {
		return nil, err
	}
	return &pb.Found{Link: stored}, nil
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
	var stored *pb.Link
	var isExact, isOldest bool
	err := r.State.Read(func(view *store.View) {
		var segments int
		if stored, segments = r.State.Route(view, path.Domain, path); stored == nil {
			return
		}
		fillTarget(target, stored, r.State.Marks(view, stored), path, segments)
		if segments != 0 {
			return // forwarded paths are as many as visitors make up, and a change to the link could not forget them
		}
		// A link always has its own path, so only another path needs the dearer question.
		isExact = stored.Code == string(path.Text())
		isOldest = !isExact && view.OldestAlike(path.Domain, path) == stored.Position
	})
	if err != nil || stored == nil {
		return false, err
	}
	// Any other path to a younger link would miss again, and fill the cache with copies.
	if isExact || isOldest {
		cached := entry{domain: stored.Domain, code: stored.Code, anyCase: stored.AnyCase, oldest: isOldest}
		r.Cache.put(hash, generation, cached, target)
	}
	return true, nil
}

// fillTarget reuses the target's buffer for the location.
func fillTarget(target *link.Target, stored *pb.Link, marks link.Marks, path *link.Path, segments int) {
	_, preview := path.Match([]byte(stored.Code), stored.AnyCase)
	*target = link.Target{
		Location:       append(target.Location[:0], stored.LongUrl...),
		Position:       stored.Position,
		Owner:          clickrows.Owner(stored.Account),
		StartsAt:       stored.StartsAt,
		ExpiresAt:      stored.ExpiresAt,
		RedirectStatus: uint16(stored.Status()),
		Marks:          marks,
		Preview:        preview,
		Editable:       stored.Editable,
		CodeSegments:   uint8(segments),
		Rules:          routing.Compile(stored.ShownRules()),
	}
}
