package spool

import (
	"bytes"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func open(t *testing.T, dir string, blocks int64) *Spool {
	s, err := Open(dir, Bounds{Bytes: blocks * blockSize})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func add(t *testing.T, q *Queue, bodies ...string) {
	for _, body := range bodies {
		if err := q.Add([]byte(body), 10); err != nil {
			t.Fatal(err)
		}
	}
}

// drain returns the bodies, with "!" for one that could not be read.
func drain(t *testing.T, q *Queue) (bodies string) {
	for {
		switch batch, err := q.First(); {
		case err != nil:
			bodies += "!"
		case batch.ID == "":
			return bodies
		default:
			bodies += string(batch.Body)
			if err := q.Remove(batch); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestBatchesOutliveARestartInOrderAndDamageIsCounted(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "spool")
	s := open(t, dir, 100)
	add(t, s.Queue("one"), strings.Split("abcdefghijklmnopq", "")...)
	add(t, s.Queue("gone"), "x")
	before, _ := s.Queue("one").First()
	if err := s.Write(); err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob(filepath.Join(dir, "one", "*"))
	if err := errors.Join(s.Sync(), os.WriteFile(files[1], []byte("wrong sum"), 0o600), os.Truncate(files[2], 0)); err != nil {
		t.Fatal(err)
	}

	s = open(t, dir, 100)
	q := s.Queue("one")
	add(t, q, "r")
	if after, _ := q.First(); after.ID != before.ID {
		t.Errorf("the batch %s came back as %s", before.ID, after.ID)
	}
	if got := drain(t, q); got != "a!!defghijklmnopqr" {
		t.Errorf("got %s", got)
	}
	if waiting, dropped := q.Events(); waiting != 0 || dropped != 20 {
		t.Errorf("%d events wait and %d were dropped, want 0 and 20", waiting, dropped)
	}
	err := s.KeepOnly(func(name string) bool { return name == "one" })
	if left, _ := filepath.Glob(filepath.Join(dir, "*", "*")); err != nil || left != nil || s.bytes != 0 {
		t.Errorf("%v and %d bytes are left, %v", left, s.bytes, err)
	}
}

func TestTheLongestQueueLosesItsOldest(t *testing.T) {
	s := open(t, t.TempDir(), 5)
	down, busy := s.Queue("down"), s.Queue("busy")
	add(t, down, "a", "b", "c", "d", "e")
	underWay, _ := down.First()
	if err := s.Write(); err != nil {
		t.Fatal(err)
	}
	add(t, busy, "x", "y")
	add(t, down, "f")
	if err := down.Remove(underWay); err != nil {
		t.Fatal(err)
	}
	_, dropped := down.Events()
	if got := drain(t, down) + drain(t, busy); got != "defxy" || dropped != 30 {
		t.Errorf("got %s, with %d events dropped", got, dropped)
	}
}

func TestOnlyABacklogReachesTheDisk(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, 5)
	q := s.Queue("one")
	files := func(want int) {
		t.Helper()
		if got, _ := filepath.Glob(filepath.Join(dir, "*", "*")); len(got) != want {
			t.Errorf("the spool has %v, want %d files", got, want)
		}
	}
	add(t, q, "a", "b")
	drain(t, q)
	add(t, q, "c")
	files(0)
	if err := s.Write(); err != nil {
		t.Fatal(err)
	}
	add(t, q, "d")
	files(2)
}

func TestAFullDiskLosesOnlyWhatMemoryCannotHold(t *testing.T) {
	const fitting = 4
	dir := t.TempDir()
	s := open(t, dir, 2*maxUnwritten/blockSize)
	s.bounds.Reserve = math.MaxUint64
	q := s.Queue("one")
	for _, letter := range "abcdef" {
		_ = q.Add(bytes.Repeat([]byte{byte(letter)}, maxUnwritten/fitting-blockSize), 10) // Write gives the same error
		if s.Write() == nil {
			t.Fatal("the reserve was written to")
		}
	}
	if waiting, dropped := q.Events(); waiting != 10*fitting || dropped != 20 {
		t.Errorf("%d events wait and %d were dropped, want 40 and 20", waiting, dropped)
	}
	s.bounds.Reserve = 0
	if err := s.Write(); err != nil || s.unwritten != 0 {
		t.Fatalf("%d bytes are still in memory, %v", s.unwritten, err)
	}
	restarted := open(t, dir, 2*maxUnwritten/blockSize)
	if got := slices.Compact([]byte(drain(t, restarted.Queue("one")))); string(got) != "cdef" {
		t.Errorf("got %s after a restart", got)
	}
}
