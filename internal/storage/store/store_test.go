package store

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"pgregory.net/rapid"

	"github.com/skifflinks/skiff/internal/blocklist"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

func check(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func testOptions() Options { return Options{CacheBytes: 1 << 20, Log: slog.New(slog.DiscardHandler)} }

func openTest(t testing.TB, fs vfs.FS, dir string, options Options) *Store {
	s, err := openOn(fs, dir, options)
	check(t, err)
	return s
}

func newStore(t testing.TB) *Store {
	s := openTest(t, vfs.Default, t.TempDir(), testOptions())
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func putLink(s *Store, code string) error {
	return s.Update(func(tx *Tx) error {
		tx.PutLink(&pb.Link{Code: code, Position: 1, LongUrl: "https://a.test/" + code})
		return nil
	})
}

func holds(t testing.TB, s *Store, code string) (found bool) {
	var path link.Path
	path.Set(code)
	check(t, s.Read(func(view *View) { found = view.Lookup(0, &path).GetLongUrl() == "https://a.test/"+code }))
	return found
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened:", what)
		}
	}
}

func TestCommitsSurviveAPowerCut(t *testing.T) {
	disk, dir := vfs.NewCrashableMem(), t.TempDir()
	s := openTest(t, disk, dir, testOptions())
	defer func() { check(t, s.Close()) }()
	survives := func(code string) bool {
		after := openTest(t, disk.CrashClone(vfs.CrashCloneCfg{}), dir, testOptions())
		defer func() { check(t, after.Close()) }()
		return holds(t, after, code)
	}
	check(t, putLink(s, "background"))
	eventually(t, "a commit reaches the disk by itself", func() bool { return survives("background") })

	s.stopSync()
	s.syncer.Wait()
	check(t, putLink(s, "explicit"))
	if survives("explicit") {
		t.Fatal("the simulated power cut loses nothing, so this test shows nothing")
	}
	if check(t, s.Sync()); !survives("explicit") {
		t.Error("a synced commit was lost")
	}
}

func TestARewoundStoreCanBeExported(t *testing.T) {
	dir, options := t.TempDir(), testOptions()
	s := openTest(t, vfs.Default, dir, options)
	check(t, putLink(s, "menu"), s.live.Flush(), s.Close())
	options.ReadOnly = true
	s = openTest(t, vfs.Default, dir, options)
	defer func() { check(t, s.Close()) }()
	check(t, s.Rewind(func(*pb.Progress) (string, error) { return t.TempDir() + "/logs", nil }))
	exported, err := s.Export()
	check(t, err)
	check(t, exported.Close())
}

func TestLinksAreFoundThroughBloomFilters(t *testing.T) {
	check(t, pebble.CheckComparer(newComparer(), [][]byte{appendLinkPrefix(nil, 0, []byte("a")), appendLinkPrefix(nil, 0, []byte("ab")), appendLinkPrefix(nil, 256, []byte("a"))}, [][]byte{[]byte("A"), []byte("a.")}))
	s := newStore(t)
	for i := range 500 {
		check(t, putLink(s, fmt.Sprint("Code", i)))
	}
	check(t, s.live.Flush())
	s.live.names = nil // as in a store with too many
	for i := range 500 {
		if !holds(t, s, fmt.Sprint("Code", i)) || holds(t, s, fmt.Sprint("Code", i, "x")) {
			t.Fatalf("link %d was not found, or its neighbour was", i)
		}
	}
	if ruledOut := s.live.Metrics().Filter.Hits; ruledOut < 450 {
		t.Errorf("the filters ruled out %d of 500 unknown codes", ruledOut)
	}
}

func TestWritesWaitOutAFullDiskWhileReadsGoOn(t *testing.T) {
	for _, failure := range []syscall.Errno{syscall.ENOSPC, syscall.EIO} {
		var failing atomic.Bool
		disk := errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
			if failing.Load() && op.Kind == errorfs.OpFileWrite {
				return failure
			}
			return nil
		}))
		s := openTest(t, disk, t.TempDir(), testOptions())
		check(t, putLink(s, "before"))
		failing.Store(true)
		synced := make(chan error, 1)
		go func() { synced <- errors.Join(putLink(s, "during"), s.Sync()) }()
		eventually(t, "the store reports its trouble", func() bool { return errors.Is(s.DiskError(), failure) })
		if !holds(t, s, "before") || len(synced) > 0 {
			t.Errorf("%v: reads must go on, and the sync must not return", failure)
		}
		if failing.Store(false); failure == syscall.ENOSPC {
			check(t, <-synced)
		}
		if err := s.Close(); (err == nil) != (failure == syscall.ENOSPC) {
			t.Errorf("%v: Close gave %v; only a full disk heals by itself", failure, err)
		}
	}
}

func TestAReadOnlyStoreServesAndThenBecomesWritable(t *testing.T) {
	dir, options := t.TempDir(), testOptions()
	s := openTest(t, vfs.Default, dir, options)
	check(t, errors.Join(putLink(s, "old"), s.Close()))
	options.ReadOnly = true
	s = openTest(t, vfs.Default, dir, options)
	if !holds(t, s, "old") || putLink(s, "new") == nil {
		t.Error("a read-only store must serve, and refuse writes")
	}
	snapshot, err := s.Snapshot()
	if check(t, err); s.MakeWritable() == nil {
		t.Error("the store was reopened under a snapshot")
	}
	snapshot.Close()
	check(t, errors.Join(s.MakeWritable(), putLink(s, "new"), s.Close()))
}

func exportBytes(t testing.TB, code string) []byte {
	s := newStore(t)
	check(t, putLink(s, code))
	exported, err := s.Export()
	check(t, err)
	var wire bytes.Buffer
	if check(t, errors.Join(exported.Send(&wire), exported.Close())); int64(wire.Len()) != exported.Size() {
		t.Fatalf("announced %d bytes and sent %d", exported.Size(), wire.Len())
	}
	return wire.Bytes()
}

func TestInstallSwapsTheStateUnderItsReaders(t *testing.T) {
	s, wire := newStore(t), exportBytes(t, "theirs")
	check(t, putLink(s, "ours"))
	if _, err := s.Receive(bytes.NewReader(wire), 1<<62); err == nil || !strings.Contains(err.Error(), "make room") {
		t.Errorf("got %v for a snapshot that does not fit", err)
	}
	reader, err := s.Snapshot()
	check(t, err)
	before, err := reader.Hash(t.Context())
	check(t, err)
	received, err := s.Receive(bytes.NewReader(wire), 0)
	if check(t, err); !holds(t, s, "ours") {
		t.Error("the old state must be served until the new one is installed")
	}
	if check(t, errors.Join(received.Install(), received.Close())); !holds(t, s, "theirs") || holds(t, s, "ours") {
		t.Error("the state was not replaced")
	}
	if after, err := reader.Hash(t.Context()); err != nil || !bytes.Equal(after.Sha256, before.Sha256) {
		t.Errorf("a reader of the old state was disturbed: %v", err)
	}
	reader.Close()
	eventually(t, "the old generation is removed", func() bool {
		entries, _ := os.ReadDir(s.dir)
		return len(entries) == 1
	})
}

func TestADamagedSnapshotIsRefused(t *testing.T) {
	s, wire := newStore(t), exportBytes(t, "theirs")
	for at := 0; at < len(wire); at += 1 + at/8 {
		damaged := bytes.Clone(wire)
		damaged[at] ^= 1
		for _, input := range [][]byte{damaged, wire[:at]} {
			if _, err := s.Receive(bytes.NewReader(input), 0); err == nil {
				t.Errorf("a snapshot that is damaged or cut at byte %d was accepted", at)
			}
		}
	}
	if entries, _ := os.ReadDir(s.dir); len(entries) != 1 {
		t.Errorf("left behind: %v", entries)
	}
}

func FuzzArchive(f *testing.F) {
	f.Add(exportBytes(f, "seed"))
	f.Add([]byte(archiveMagic + "\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x25\x04\x00\x00\x00\x00\x00\x00\x00\x00../a\x00\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, archive []byte) {
		outer := t.TempDir()
		dir := filepath.Join(outer, "db")
		err := readArchive(bytes.NewReader(archive), dir, func(uint64) error { return nil }, func(string) error { return nil })
		if entries, _ := os.ReadDir(outer); len(entries) > 1 {
			t.Fatalf("the archive wrote outside its directory: %v", entries)
		}
		if files, _ := listFiles(dir); err == nil && archiveSize(files) > int64(len(archive)) {
			t.Fatal("an archive was accepted that holds less than it unpacked")
		}
	})
}

func TestTheBlocklistFindsAnyStartOfAPath(t *testing.T) {
	s, paths := newStore(t), rapid.StringMatching(`/[ab]{0,4}`)
	host := 0
	rapid.Check(t, func(t *rapid.T) {
		host++
		name, entries, path := fmt.Sprint(host, ".test"), rapid.SliceOfN(paths, 0, 6).Draw(t, "entries"), paths.Draw(t, "path")
		_ = s.Update(func(tx *Tx) error {
			var listed []string
			for _, entry := range entries {
				listed = append(listed, name+entry)
				tx.PutSources(name+entry, pb.ByHand)
			}
			want := slices.ContainsFunc(entries, func(entry string) bool { return strings.HasPrefix(path, entry) })
			if got := tx.BlockedBy(name, path); (got != "") != want || !strings.HasPrefix(name+path, got) || tx.BlockedBy("www."+name, path) != "" {
				t.Fatalf("blocked by %q", got)
			}
			// A dry run must foretell what the stored list will do.
			if got := blocklist.NewSet(listed).BlockedBy("https://" + name + path); (got != "") != want {
				t.Fatalf("a set in memory is blocked by %q", got)
			}
			return nil
		})
	})
}
