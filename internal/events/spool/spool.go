// Package spool keeps batches of events on disk until they are delivered: a directory for each queue, and a file for
// each batch. All queues share one bound. Past it, the longest loses its oldest batches, so a receiver that is down
// takes nothing from the others. A queue without a backlog holds new batches in memory until the next Write, so a
// receiver that keeps up costs no disk at all.
package spool

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/skifflinks/skiff/internal/storage/datadir"
)

const (
	// blockSize is what the smallest file takes of a disk.
	blockSize = 4096
	// maxUnwritten bounds the bytes that are held in memory, between two calls of Write or while those fail.
	maxUnwritten = 16 << 20
)

var checksums = crc32.MakeTable(crc32.Castagnoli)

// Bounds say how much of its disk a Spool may take.
type Bounds struct {
	Bytes int64
	// Reserve is the free space below which nothing more is written.
	Reserve uint64
}

// Spool is safe for concurrent use, but Write and the Add of all its queues are for one goroutine.
type Spool struct {
	dir    string
	bounds Bounds

	mu     sync.Mutex
	queues map[string]*Queue
	// unwritten is the part of bytes that is in memory.
	bytes, unwritten int64
}

// Open goes on with what an earlier run left in a directory, which is made when it is first needed.
// If some of that cannot be listed, it also returns an error, and the Spool has the rest.
func Open(dir string, bounds Bounds) (*Spool, error) {
	s := &Spool{dir: dir, bounds: bounds, queues: map[string]*Queue{}}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	for _, entry := range entries {
		err = errors.Join(err, s.Queue(entry.Name()).load())
	}
	return s, err
}

func (q *Queue) load() error {
	entries, err := os.ReadDir(q.dir)
	for _, entry := range entries {
		var found file
		_, nameErr := fmt.Sscanf(entry.Name(), nameFormat, &found.sequence, &found.events, &found.id)
		info, infoErr := entry.Info()
		if nameErr != nil || infoErr != nil {
			err = errors.Join(err, fmt.Errorf("%s is not a batch of events", filepath.Join(q.dir, entry.Name())))
			continue
		}
		found.size = onDisk(info.Size())
		q.push(found)
		q.written = found.sequence
	}
	return err
}

// Queue returns the queue with a name, which must be fit for a directory. It is empty if it is new.
func (s *Spool) Queue(name string) *Queue {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.queues[name] == nil {
		s.queues[name] = &Queue{spool: s, dir: filepath.Join(s.dir, name), Filled: make(chan struct{}, 1)}
	}
	return s.queues[name]
}

// KeepOnly removes every other queue with its batches. Nothing may be using those.
func (s *Spool) KeepOnly(isWanted func(name string) bool) (err error) {
	var unwanted []string
	s.mu.Lock()
	for name, q := range s.queues {
		if !isWanted(name) {
			for _, f := range q.files {
				q.release(f, false)
			}
			unwanted = append(unwanted, q.dir)
			delete(s.queues, name)
		}
	}
	s.mu.Unlock()
	for _, dir := range unwanted {
		err = errors.Join(err, os.RemoveAll(dir))
	}
	return err
}

// Write puts the batches that still wait in memory on disk. Those that cannot be written stay there until the next call,
// as far as maxUnwritten allows, and the oldest of the rest count as dropped.
func (s *Spool) Write() (err error) {
	var queues []*Queue
	s.mu.Lock()
	if s.unwritten > 0 {
		// The longest is the first to lose its batches.
		queues = slices.SortedFunc(maps.Values(s.queues), func(a, b *Queue) int { return cmp.Compare(b.bytes, a.bytes) })
	}
	s.mu.Unlock()
	for _, q := range queues {
		err = cmp.Or(q.write(), err)
	}
	return err
}

func (s *Spool) trim() error {
	var paths []string
	s.mu.Lock()
	for s.bytes > s.bounds.Bytes {
		longest := slices.MaxFunc(slices.Collect(maps.Values(s.queues)), func(a, b *Queue) int { return cmp.Compare(a.bytes, b.bytes) })
		paths = append(paths, longest.pop(true)...)
	}
	s.mu.Unlock()
	return removeFiles(paths)
}

// Sync makes the batches that have been written outlast a loss of power.
func (s *Spool) Sync() (err error) {
	var paths []string
	s.mu.Lock()
	for _, q := range s.queues {
		before := len(paths)
		for i := len(q.files) - 1; i >= 0 && q.files[i].sequence > q.synced; i-- {
			paths = append(paths, filepath.Join(q.dir, q.files[i].name()))
		}
		if len(paths) > before {
			paths = append(paths, q.dir)
		}
		q.synced = q.written
	}
	s.mu.Unlock()
	if paths == nil {
		return nil
	}
	for _, path := range append(paths, s.dir, filepath.Dir(s.dir)) {
		if syncErr := datadir.Sync(path); !errors.Is(syncErr, fs.ErrNotExist) {
			err = cmp.Or(err, syncErr)
		}
	}
	return err
}
