package resolve

import (
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// fixture is a Resolver over a real store, and counts what gets past the cache.
type fixture struct {
	Resolver
	t         testing.TB
	store     *store.Store
	position  uint64
	reads     atomic.Int64
	afterRead func()
	leaderHas *pb.Link
	leaderErr error
}

func newFixture(t testing.TB) *fixture {
	state, err := store.Open(t.TempDir(), store.Options{CacheBytes: 8 << 20, Log: slog.New(slog.DiscardHandler)})
	cache, cacheErr := NewCache(minCacheBytes)
	if err := errors.Join(err, cacheErr); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = state.Close() })
	f := &fixture{t: t, store: state, afterRead: func() {}}
	f.Resolver = Resolver{Cache: cache, State: f, Leader: f, Damage: state.Damage}
	return f
}

func (*fixture) Applied() uint64 { return 1 }

func (*fixture) Marks(*store.View, *pb.Link) link.Marks { return 0 }

func (*fixture) Route(view *store.View, domain uint32, path *link.Path) (*pb.Link, int) {
	return view.Lookup(domain, path), 0
}

func (f *fixture) Read(read func(*store.View)) error {
	f.reads.Add(1)
	defer f.afterRead()
	return f.store.Read(read)
}

func (f *fixture) FindMarked(uint32, string, uint64) (*pb.Found, error) {
	if f.leaderHas == nil {
		return nil, f.leaderErr
	}
	return &pb.Found{Link: f.leaderHas}, nil
}

func (f *fixture) put(links ...*pb.Link) {
	err := f.store.Update(func(tx *store.Tx) error {
		for _, stored := range links {
			f.position++
			stored.Position = f.position
			tx.PutLink(stored)
		}
		return nil
	})
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) follow(text string) string {
	var path link.Path
	var target link.Target
	path.Set(text)
	switch found, err := f.Resolve(&path, &target); {
	case err != nil:
		return "unknown"
	case !found:
		return "absent"
	default:
		return string(target.Location)
	}
}

func (f *fixture) expect(path, want string) {
	f.t.Helper()
	if got := f.follow(path); got != want {
		f.t.Errorf("/%s leads to %s, want %s", path, got, want)
	}
}

func TestTheCacheNeverGivesAPathToAYoungerLink(t *testing.T) {
	f := newFixture(t)
	f.put(&pb.Link{Code: "a.", LongUrl: "older"}, &pb.Link{Code: "a", LongUrl: "younger", AnyCase: true})
	cases := []struct{ path, want string }{
		{"a", "younger"}, {"A.", "younger"}, {"a..", "older"}, {"a.", "older"}, {"a/", "younger"},
	}
	for range 2 {
		for _, c := range cases {
			f.expect(c.path, c.want)
		}
	}
}

func TestOnlyLocalLinksAreCached(t *testing.T) {
	f := newFixture(t)
	f.expect("menu", "absent")

	f.leaderHas = &pb.Link{Code: "menu", LongUrl: "remote"}
	f.expect("menu", "remote")

	f.leaderHas = nil
	f.leaderErr = errors.New("no leader")
	f.expect("menu", "unknown")
}

func TestADamagedStateIsBelievedOnlyAsFarAsItCanBe(t *testing.T) {
	for _, c := range []struct {
		extent                  store.Extent
		withLeader, exact, like string
	}{
		{store.Unreadable, "local", "local", "local"},
		{store.Incomplete, "remote", "local", "unknown"},
		{store.Untrue, "remote", "unknown", "unknown"},
	} {
		f := newFixture(t)
		f.put(&pb.Link{Code: "menu", LongUrl: "local", AnyCase: true})
		f.expect("menu", "local") // which caches it
		f.store.ReportDamage(&store.Damage{Extent: c.extent, Cause: errors.New("damage")})
		var path link.Path
		path.Set("menu")
		if cached := f.Cached(&path, new(link.Target)); cached != (c.extent == store.Unreadable) {
			t.Errorf("at extent %d the cache answers: %t", c.extent, cached)
		}

		f.leaderHas = &pb.Link{Code: "menu", LongUrl: "remote"}
		f.expect("menu", c.withLeader)

		f.leaderHas, f.leaderErr = nil, errors.New("no leader")
		f.expect("menu", c.exact)
		f.expect("Menu", c.like)
		f.expect("other", "unknown")
	}
}

func TestMissesShareOneRead(t *testing.T) {
	f := newFixture(t)
	f.put(&pb.Link{Code: "menu", LongUrl: "local", AnyCase: true})
	var visitors sync.WaitGroup
	for i := range 50 {
		visitors.Go(func() { f.expect("Menu"+strings.Repeat(".", i%3), "local") })
	}
	visitors.Wait()
	if f.reads.Load() != 1 {
		t.Errorf("the store was read %d times", f.reads.Load())
	}
}

func TestALoadThatRacesWithAResetDoesNotPutTheOldValueBack(t *testing.T) {
	f := newFixture(t)
	f.put(&pb.Link{Code: "menu", LongUrl: "old"})
	f.afterRead = sync.OnceFunc(func() {
		f.put(&pb.Link{Code: "menu", LongUrl: "new"})
		f.Cache.Reset()
	})
	f.expect("menu", "old")
	f.expect("menu", "new")
}

func TestALoadThatRacesWithAChangeDoesNotPutTheOldValueBack(t *testing.T) {
	f := newFixture(t)
	f.put(&pb.Link{Code: "Menu", LongUrl: "old"})
	var changing sync.WaitGroup
	f.afterRead = sync.OnceFunc(func() {
		f.put(&pb.Link{Code: "Menu", LongUrl: "new"})
		changing.Go(func() { f.Cache.Forget([]byte("menu")) })
		runtime.Gosched()
	})
	f.expect("Menu", "old")
	changing.Wait()
	f.expect("Menu.", "new")
}

func TestReadersNeverSeeAnEntryThatIsBeingOverwritten(t *testing.T) {
	const links, readers, steps = 600, 6, 3000
	f := newFixture(t)
	destination := func(i int) string { return strings.Repeat(fmt.Sprintf("%04d", i), 1+i*37%2048) }
	for i := range links {
		f.put(&pb.Link{Code: fmt.Sprint("c", i), LongUrl: destination(i)})
	}
	var visitors sync.WaitGroup
	for stride := range readers {
		visitors.Go(func() {
			for step := range steps {
				i := step * (stride + 1) % links
				if f.follow(fmt.Sprint("c", i)) != destination(i) {
					t.Errorf("link %d led elsewhere", i)
				}
			}
		})
	}
	visitors.Wait()
	reads := f.reads.Load()
	if reads < 2*links {
		t.Errorf("only %d reads of the store: the ring has not come round", reads)
	}
	if reads == readers*steps {
		t.Error("the cache gave no hit")
	}
}

func TestTheCacheKeepsAllOfATarget(t *testing.T) {
	f := newFixture(t)
	f.put(&pb.Link{Code: "menu", LongUrl: "default"}, &pb.Link{
		Domain: 7, Code: "menu", LongUrl: "seventh", Account: "shop",
		StartsAt: 5, ExpiresAt: 1 << 50, RedirectStatus: 307,
	})
	path := link.Path{Domain: 7}
	path.Set("menu")
	var loaded, cached link.Target
	f.expect("menu", "default")
	if f.Cached(&path, &cached) {
		t.Fatal("one domain's link must not answer for another's")
	}

	want := link.Target{
		Location: []byte("seventh"), Position: 2, Owner: clickrows.Owner("shop"),
		StartsAt: 5, ExpiresAt: 1 << 50, RedirectStatus: 307,
	}
	if found, err := f.Resolve(&path, &loaded); !found {
		t.Fatalf("the link was not found: %v", err)
	}
	if !reflect.DeepEqual(loaded, want) {
		t.Errorf("loaded %+v, want %+v", loaded, want)
	}
	if !f.Cached(&path, &cached) {
		t.Fatal("the link was not cached")
	}
	if !reflect.DeepEqual(cached, want) {
		t.Errorf("cached %+v, want %+v", cached, want)
	}
}
