package store

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/internal/pb"
)

func openAt(t *testing.T, dir string, mustExist bool) *Store {
	options := Options{CacheBytes: 256 << 20, MustExist: mustExist, Log: slog.New(slog.DiscardHandler)}
	s, err := Open(dir, options)
	check(t, err)
	return s
}

// addLinks commits a batch for each of so many links of 4 KiB. The release of format 1 did not chain its batches.
func addLinks(t *testing.T, s *Store, count int, chained bool) {
	for range count {
		check(t, s.Update(func(tx *Tx) error {
			progress := tx.Progress()
			progress.Index += 2 // not every entry of the log is applied
			progress.LastPosition++
			code := fmt.Sprint("c", progress.LastPosition)
			tx.PutLink(&pb.Link{Code: code, Position: progress.LastPosition, LongUrl: strings.Repeat(code, 1024)})
			if chained {
				tx.PutProgress(progress)
			} else {
				tx.put(progressKey(), progress)
			}
			return nil
		}))
	}
}

func filesOf(t *testing.T, dir, pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(dir, "1", pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("there is no %s: %v", pattern, err)
	}
	return paths
}

// storeWithLogs leaves tables, and after them several write-ahead logs, as Pebble starts one with each memtable.
func storeWithLogs(t *testing.T, chained bool) (dir string, logs []string) {
	dir = t.TempDir()
	s := openAt(t, dir, false)
	addLinks(t, s, 10, chained)
	check(t, s.Close())
	s = openAt(t, dir, true)
	addLinks(t, s, 900, chained)
	check(t, s.Close())
	if logs = filesOf(t, dir, "*.log"); len(logs) < 3 {
		t.Fatalf("there are only the logs %v", logs)
	}
	return dir, logs
}

func extentOf(s *Store) Extent {
	if damage := s.Damage(); damage != nil {
		return damage.Extent
	}
	return 0
}

func TestOpeningProvesThatNoBatchIsMissing(t *testing.T) {
	for _, chained := range []bool{true, false} {
		for name, c := range map[string]struct {
			harm func(logs []string) error
			want Extent
		}{
			"none":                  {func([]string) error { return nil }, 0},
			"the first is deleted":  {func(logs []string) error { return os.Remove(logs[0]) }, Incomplete},
			"the second is emptied": {func(logs []string) error { return os.Truncate(logs[1], 0) }, Incomplete},
			"the first is cut":      {func(logs []string) error { return os.Truncate(logs[0], 50_000) }, Incomplete},
			// That leaves a whole state, as a crash does. Only the watermark knows that it is an old one.
			"the last is deleted": {func(logs []string) error { return os.Remove(logs[len(logs)-1]) }, 0},
		} {
			dir, logs := storeWithLogs(t, chained)
			check(t, c.harm(logs))
			// It is found each time, since a damaged state is never opened for writing.
			for range 2 {
				s := openAt(t, dir, true)
				if got := extentOf(s); got != c.want {
					t.Errorf("%s, chained %t: the extent is %d, want %d", name, chained, got, c.want)
				}
				check(t, s.Close())
			}
		}
	}
}

func TestADamagedStateOpensAsFarAsItCanAndKeepsItsFiles(t *testing.T) {
	for pattern, want := range map[string]Extent{"*.sst": Unreadable, "MANIFEST-*": Untrue, "marker.manifest.*": Untrue} {
		dir, _ := storeWithLogs(t, true)
		lost := filesOf(t, dir, pattern)
		if pattern == "*.sst" {
			lost = lost[:1] // the links
		}
		for _, path := range lost {
			check(t, os.Remove(path))
		}
		before := filesOf(t, dir, "*")
		s := openAt(t, dir, true)
		_, exportErr := s.Export()
		if got := extentOf(s); got != want || exportErr == nil {
			t.Errorf("without %s the extent is %d, want %d; an export gave %v", pattern, got, want, exportErr)
		}
		check(t, s.Close())
		if after := filesOf(t, dir, "*"); fmt.Sprint(after) != fmt.Sprint(before) {
			t.Errorf("without %s the files went from %v to %v", pattern, before, after)
		}
	}
}

// hiddenHarms leave a state that opens, and are found only by reading all of it.
var hiddenHarms = map[string]func(t *testing.T, dir string){
	"a flipped bit": func(t *testing.T, dir string) {
		path := filesOf(t, dir, "*.sst")[0]
		table, err := os.ReadFile(path)
		table[100] ^= 1
		check(t, err, os.WriteFile(path, table, 0o600))
	},
	"a lost link": func(t *testing.T, dir string) {
		s := openAt(t, dir, true)
		check(t, s.Update(func(tx *Tx) error {
			tx.delete(append(appendLinkPrefix(nil, 0, []byte("c7")), "c7"...))
			return nil
		}), s.Close())
	},
}

func TestNoPassOverADamagedStateSucceeds(t *testing.T) {
	passes := map[string]func(*Store) error{
		"a scrub": func(s *Store) error { return s.Scrub(func() error { return nil }) },
		"a hash": func(s *Store) error {
			snapshot, err := s.Snapshot()
			check(t, err)
			defer snapshot.Close()
			_, err = snapshot.Hash(t.Context())
			return err
		},
		"a snapshot": func(s *Store) error {
			exported, err := s.Export()
			check(t, err)
			var sent bytes.Buffer
			err = exported.Send(&sent)
			if err != nil && int64(sent.Len()) == exported.Size() {
				t.Error("a damaged snapshot was sent whole")
			}
			return errors.Join(err, exported.Close())
		},
	}
	for harmName, harm := range hiddenHarms {
		for name, readAll := range passes {
			dir, _ := storeWithLogs(t, true)
			s := openAt(t, dir, true)
			check(t, readAll(s), s.Close())
			harm(t, dir)
			s = openAt(t, dir, true)
			if err := readAll(s); err == nil || s.Damage() == nil {
				t.Errorf("with %s, %s gave %v, and the damage %v", harmName, name, err, s.Damage())
			}
			check(t, s.Close())
		}
	}
}

func TestADamagedSnapshotFromASenderThatDoesNotCheckIsRefused(t *testing.T) {
	dir, logs := storeWithLogs(t, false)
	receive := func() error {
		files, err := listFiles(filepath.Join(dir, "1"))
		var archive bytes.Buffer
		check(t, err, writeArchive(&archive, filepath.Join(dir, "1"), files, func(string) error { return nil }))
		receiver := openAt(t, t.TempDir(), false)
		received, err := receiver.Receive(&archive, 0)
		if err == nil {
			check(t, received.Close())
		}
		if receiver.Damage() != nil {
			t.Error("the receiver took the damage for its own")
		}
		check(t, receiver.Close())
		return err
	}
	check(t, receive())

	hiddenHarms["a flipped bit"](t, dir)
	if receive() == nil {
		t.Error("a flipped bit passed")
	}
	hiddenHarms["a flipped bit"](t, dir) // which flips it back
	check(t, os.Remove(logs[0]))
	if receive() == nil {
		t.Error("a missing log passed")
	}
}

func TestSlicesCoverEveryRecordOnce(t *testing.T) {
	s := openAt(t, t.TempDir(), false)
	const records = sliceRecords + 5
	check(t, s.Update(func(tx *Tx) error {
		for i := range uint64(records) {
			tx.PutEntry(numbered([]byte{kindEvent}, i), nil)
		}
		return nil
	}))
	snapshot, err := s.Snapshot()
	check(t, err)
	first, next, firstErr := snapshot.HashSlice(nil)
	second, end, secondErr := snapshot.HashSlice(next)
	snapshot.Close()
	check(t, firstErr, secondErr, s.Close())
	if first.Records != sliceRecords || second.Records != 5 || end != nil {
		t.Errorf("the slices have %d and %d records, and go on at %q", first.Records, second.Records, end)
	}
}
