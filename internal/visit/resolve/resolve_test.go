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
	cache, cacheErr := NewCache(MinCacheBytes)
	if err := errors.Join(err, cacheErr); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = state.Close() })
	f := &fixture{t: t, store: state, afterRead: func() {}}
	f.Resolver = Resolver{Cache: cache, State: f, Leader: f}
	return f
}

func (*fixture) Applied() uint64 { return 1 }

func (*fixture) Marks(*store.View, *pb.Link) link.Marks { return 0 }

func (f *fixture) Read(read func(*store.View)) error {
	f.reads.Add(1)
	defer f.afterRead()
	return f.store.Read(read)
}

func (f *fixture) Find(uint32, string, uint64) (*pb.Link, error) { return f.leaderHas, f.leaderErr }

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

func TestTheCacheNeverGivesAPathToAYoungerLink(t *testing.T) {
	f := newFixture(t)
	f.put(&pb.Link{Code: "a.", LongUrl: "older"}, &pb.Link{Code: "a", LongUrl: "younger", AnyCase: true})
	for range 2 {
		for _, c := range [][2]string{{"a", "younger"}, {"A.", "younger"}, {"a..", "older"}, {"a.", "older"}, {"a/", "younger"}} {
			if got := f.follow(c[0]); got != c[1] {
				t.Errorf("/%s leads to %s, want %s", c[0], got, c[1])
			}
		}
	}
}

func TestOnlyLocalLinksAreCached(t *testing.T) {
	f := newFixture(t)
	first := f.follow("menu")
	f.leaderHas = &pb.Link{Code: "menu", LongUrl: "remote"}
	second := f.follow("menu")
	f.leaderHas, f.leaderErr = nil, errors.New("no leader")
	if got := [3]string{first, second, f.follow("menu")}; got != [3]string{"absent", "remote", "unknown"} {
		t.Errorf("got %v", got)
	}
}

func TestMissesShareOneRead(t *testing.T) {
	f := newFixture(t)
	f.put(&pb.Link{Code: "menu", LongUrl: "local", AnyCase: true})
	var visitors sync.WaitGroup
	for i := range 50 {
		visitors.Go(func() {
			if got := f.follow("Menu" + strings.Repeat(".", i%3)); got != "local" {
				t.Errorf("got %s", got)
			}
		})
	}
	if visitors.Wait(); f.reads.Load() != 1 {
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
	if got := [2]string{f.follow("menu"), f.follow("menu")}; got != [2]string{"old", "new"} {
		t.Errorf("got %v", got)
	}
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
	first := f.follow("Menu")
	if changing.Wait(); first != "old" || f.follow("Menu.") != "new" {
		t.Errorf("got %s and then %s", first, f.follow("Menu."))
	}
}

func TestReadersNeverSeeAnEntryThatIsBeingOverwritten(t *testing.T) {
	const links = 600
	f := newFixture(t)
	destination := func(i int) string { return strings.Repeat(fmt.Sprintf("%04d", i), 1+i*37%2048) }
	for i := range links {
		f.put(&pb.Link{Code: fmt.Sprint("c", i), LongUrl: destination(i)})
	}
	var visitors sync.WaitGroup
	for stride := range 6 {
		visitors.Go(func() {
			for step := range 3000 {
				if i := step * (stride + 1) % links; f.follow(fmt.Sprint("c", i)) != destination(i) {
					t.Errorf("link %d led elsewhere", i)
				}
			}
		})
	}
	if visitors.Wait(); f.reads.Load() < 2*links || f.reads.Load() == 6*3000 {
		t.Errorf("%d reads of the store: the ring must have come round, and still have given hits", f.reads.Load())
	}
}

func TestTheCacheKeepsAllOfATarget(t *testing.T) {
	f := newFixture(t)
	f.put(&pb.Link{Code: "menu", LongUrl: "default"}, &pb.Link{Domain: 7, Code: "menu", LongUrl: "seventh", Account: "shop", StartsAt: 5, ExpiresAt: 1 << 50, RedirectStatus: 307})
	path := link.Path{Domain: 7}
	path.Set("menu")
	var loaded, cached link.Target
	if f.follow("menu") != "default" || f.Cached(&path, &cached) {
		t.Fatal("one domain's link must not answer for another's")
	}
	want := link.Target{Location: []byte("seventh"), Position: 2, StartsAt: 5, ExpiresAt: 1 << 50, Owner: clickrows.Owner("shop"), RedirectStatus: 307}
	if found, _ := f.Resolve(&path, &loaded); !found || !f.Cached(&path, &cached) || !reflect.DeepEqual(loaded, want) || !reflect.DeepEqual(cached, want) {
		t.Errorf("loaded %+v and cached %+v, want %+v", loaded, cached, want)
	}
}
