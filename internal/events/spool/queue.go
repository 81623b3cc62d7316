package spool

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/skifflinks/skiff/internal/storage/datadir"
)

// Queue holds the batches for one receiver, oldest first.
type Queue struct {
	spool *Spool
	dir   string
	// Filled has a value after an Add.
	Filled chan struct{}

	// The spool's lock guards the rest.
	files                  []file
	bytes, events, dropped int64
	// These are sequence numbers.
	last, written, synced uint64
}

// file is a batch, and then four bytes of checksum.
type file struct {
	sequence     uint64
	events, size int64
	id           string
	// body is nil once the file has been written.
	body []byte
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

// Add appends a batch, and keeps its body. It survives the process after the next Write, and the machine after the
// Sync that follows. Its error is that of a Write.
func (q *Queue) Add(body []byte, events int) error {
	s := q.spool
	s.mu.Lock()
	hasBacklog := len(q.files) > 0 && q.files[0].body == nil
	added := file{sequence: q.last + 1, events: int64(events), size: onDisk(int64(len(body) + crc32.Size)), id: rand.Text(), body: body}
	s.unwritten += added.size
	isMemoryFull := s.unwritten > maxUnwritten
	s.mu.Unlock()
	q.push(added)
	select {
	case q.Filled <- struct{}{}:
	default:
	}
	err := s.trim()
	if isMemoryFull {
		return errors.Join(err, s.Write())
	}
	if hasBacklog {
		return errors.Join(err, q.write())
	}
	return err
}

func (q *Queue) write() (err error) {
	q.spool.mu.Lock()
	first := len(q.files)
	for first > 0 && q.files[first-1].body != nil {
		first--
	}
	unwritten := slices.Clone(q.files[first:])
	q.spool.mu.Unlock()
	for _, f := range unwritten {
		path := filepath.Join(q.dir, f.name())
		writeErr := q.writeFile(path, f.body)
		err = cmp.Or(err, writeErr)
		isWaiting := q.settle(f.sequence, writeErr == nil)
		if !isWaiting || writeErr != nil {
			_ = os.Remove(path) // if it is there at all
		}
		if isWaiting && writeErr != nil {
			break // so that the batches in memory are always the last
		}
	}
	return err
}

func (q *Queue) writeFile(path string, body []byte) error {
	if err := os.MkdirAll(q.dir, 0o700); err != nil {
		return err
	}
	if free, err := datadir.FreeSpace(q.dir); err == nil && free < q.spool.bounds.Reserve {
		return errors.New("what is left of the disk is kept for links")
	}
	return os.WriteFile(path, binary.BigEndian.AppendUint32(slices.Clip(body), crc32.Checksum(body, checksums)), 0o600)
}

// settle notes how the writing of a batch went, and reports whether it still waits. It may have been delivered meanwhile.
func (q *Queue) settle(sequence uint64, isWritten bool) (isWaiting bool) {
	q.spool.mu.Lock()
	defer q.spool.mu.Unlock()
	place, isWaiting := slices.BinarySearchFunc(q.files, sequence, func(f file, wanted uint64) int { return cmp.Compare(f.sequence, wanted) })
	switch {
	case isWaiting && isWritten:
		q.files[place].body = nil
		q.spool.unwritten -= q.files[place].size
		q.written = sequence
	case isWaiting && q.spool.unwritten > maxUnwritten:
		q.release(q.files[place], true)
		q.files = slices.Delete(q.files, place, place+1)
		return false
	}
	return isWaiting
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

// release needs the lock.
func (q *Queue) release(f file, isLost bool) {
	q.events -= f.events
	q.bytes -= f.size
	q.spool.bytes -= f.size
	if f.body != nil {
		q.spool.unwritten -= f.size
	}
	if isLost {
		q.dropped += f.events
	}
}

// pop needs the lock, and returns the file to remove, if there is one.
func (q *Queue) pop(isLost bool) (paths []string) {
	first := q.files[0]
	q.files[0] = file{}
	q.files = q.files[1:]
	q.release(first, isLost)
	if first.body != nil {
		return nil
	}
	return []string{filepath.Join(q.dir, first.name())}
}

func removeFiles(paths []string) (err error) {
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
	if first.body != nil {
		return Batch{ID: first.id, Body: first.body}, nil
	}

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
	paths := q.pop(isLost)
	q.spool.mu.Unlock()
	return removeFiles(paths)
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
