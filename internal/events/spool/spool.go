// Package spool keeps batches of events on disk until they are delivered: a directory for each queue, and a file for
// each batch. All queues share one bound. Past it, the longest loses its oldest batches, so a receiver that is down
// takes nothing from the others.
package spool

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/skifflinks/skiff/internal/storage/datadir"
)

// blockSize is what the smallest file takes of a disk.
const blockSize = 4096

var checksums = crc32.MakeTable(crc32.Castagnoli)

// Spool is safe for concurrent use.
type Spool struct {
	dir      string
	maxBytes int64

	mu     sync.Mutex
	queues map[string]*Queue
	bytes  int64
}

// Queue holds the batches for one receiver, oldest first. One goroutine may add to it while another takes from it.
type Queue struct {
	spool *Spool
	dir   string
	// Filled has a value after an Add.
	Filled chan struct{}

	// The spool's lock guards the rest.
	files                  []file
	bytes, events, dropped int64
	last, synced           uint64
}

// file is a batch, and then four bytes of checksum.
type file struct {
	sequence     uint64
	events, size int64
	id           string
}

const nameFormat = "%016x-%d-%s"

func (f file) name() string { return fmt.Sprintf(nameFormat, f.sequence, f.events, f.id) }

func onDisk(size int64) int64 { return (size + blockSize - 1) / blockSize * blockSize }

// Batch is the events of one file.
type Batch struct {
	// ID is random, and the same each time that the batch is read.
	ID   string
	Body []byte
}

// Open goes on with what an earlier run left in a directory, which is made when it is first needed.
// If some of that cannot be listed, it also returns an error, and the Spool has the rest.
func Open(dir string, maxBytes int64) (*Spool, error) {
	s := &Spool{dir: dir, maxBytes: maxBytes, queues: map[string]*Queue{}}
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
			s.bytes -= q.bytes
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

// Add appends a batch. It survives the process at once, and the machine after the next Sync.
// If it cannot be written, its events count as dropped.
func (q *Queue) Add(body []byte, events int) error {
	content := binary.BigEndian.AppendUint32(body, crc32.Checksum(body, checksums))
	q.spool.mu.Lock()
	added := file{sequence: q.last + 1, events: int64(events), size: onDisk(int64(len(content))), id: rand.Text()}
	q.spool.mu.Unlock()
	path := filepath.Join(q.dir, added.name())
	err := os.WriteFile(path, content, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		err = cmp.Or(os.MkdirAll(q.dir, 0o700), os.WriteFile(path, content, 0o600))
	}
	if err != nil {
		q.CountDropped(int64(events))
		_ = os.Remove(path) // it may be there in part
		return err
	}
	q.push(added)
	select {
	case q.Filled <- struct{}{}:
	default:
	}
	return q.spool.trim()
}

func (q *Queue) push(added file) {
	q.spool.mu.Lock()
	defer q.spool.mu.Unlock()
	q.files = append(q.files, added)
	q.last = added.sequence
	q.events += added.events
	q.bytes += added.size
	q.spool.bytes += added.size
}

// pop needs the lock, and returns the file to remove.
func (q *Queue) pop(isLost bool) (path string) {
	first := q.files[0]
	q.files = q.files[1:]
	q.events -= first.events
	q.bytes -= first.size
	q.spool.bytes -= first.size
	if isLost {
		q.dropped += first.events
	}
	return filepath.Join(q.dir, first.name())
}

func (s *Spool) trim() (err error) {
	var paths []string
	s.mu.Lock()
	for s.bytes > s.maxBytes {
		longest := slices.MaxFunc(slices.Collect(maps.Values(s.queues)), func(a, b *Queue) int { return cmp.Compare(a.bytes, b.bytes) })
		paths = append(paths, longest.pop(true))
	}
	s.mu.Unlock()
	for _, path := range paths {
		err = errors.Join(err, os.Remove(path))
	}
	return err
}

// First returns the oldest batch, which has no ID if there is none. One that is damaged or gone counts as dropped,
// and is an error.
func (q *Queue) First() (Batch, error) {
	q.spool.mu.Lock()
	if len(q.files) == 0 {
		q.spool.mu.Unlock()
		return Batch{}, nil
	}
	first := q.files[0]
	q.spool.mu.Unlock()

	path := filepath.Join(q.dir, first.name())
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.EIO) {
		return Batch{}, err // such as a want of descriptors, which passes
	}
	end := len(content) - crc32.Size
	if err != nil || end <= 0 || crc32.Checksum(content[:end], checksums) != binary.BigEndian.Uint32(content[end:]) {
		_ = q.remove(first.id, true) // it may be gone already
		return Batch{}, fmt.Errorf("%s is damaged or gone, and its %d events are dropped", path, first.events)
	}
	return Batch{ID: first.id, Body: content[:end]}, nil
}

// Remove takes off a batch that First returned, and that has been delivered.
func (q *Queue) Remove(delivered Batch) error { return q.remove(delivered.ID, false) }

func (q *Queue) remove(id string, isLost bool) error {
	q.spool.mu.Lock()
	if len(q.files) == 0 || q.files[0].id != id {
		q.spool.mu.Unlock()
		return nil // the bound took it meanwhile
	}
	path := q.pop(isLost)
	q.spool.mu.Unlock()
	return os.Remove(path)
}

// CountDropped notes events that were lost before they reached the queue.
func (q *Queue) CountDropped(events int64) {
	q.spool.mu.Lock()
	defer q.spool.mu.Unlock()
	q.dropped += events
}

// Events counts those that wait, and those that were lost since Open.
func (q *Queue) Events() (waiting, dropped int64) {
	q.spool.mu.Lock()
	defer q.spool.mu.Unlock()
	return q.events, q.dropped
}

// Sync makes the waiting batches outlast a loss of power. Those that are delivered before it never cost a sync.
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
		q.synced = q.last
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
