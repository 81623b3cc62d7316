package store

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2"
	"github.com/dustin/go-humanize"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/datadir"
	"github.com/skifflinks/skiff/internal/test/fault"
)

// Copy is a whole database in a directory of its own, on its way from one
// node to another. Close it in any case.
type Copy struct {
	Progress *pb.Progress
	Settings *pb.Settings

	store   *Store
	scratch string
	files   []archivedFile
}

func (s *Store) newCopy(fill func(*Copy) error) (*Copy, error) {
	scratch, err := os.MkdirTemp(s.dir, "copy-")
	if err != nil {
		return nil, err
	}
	c := &Copy{store: s, scratch: scratch}
	if err = fill(c); err == nil {
		err = c.describe()
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Copy) dir() string { return filepath.Join(c.scratch, "db") }

// describe reads the copy's own account of itself, which also proves that it opens.
func (c *Copy) describe() error {
	db, err := pebble.Open(c.dir(), c.store.pebbleOptions(true))
	if err != nil {
		return err
	}
	view := View{reader: db, admission: c.store.admission}
	c.Progress, c.Settings = view.Progress(), view.Settings()
	return errors.Join(view.close(), db.Close())
}

// Export makes a copy of the latest state from hard links, so it costs only
// what has not been flushed yet.
func (s *Store) Export() (*Copy, error) {
	db, err := s.acquire()
	if err != nil {
		return nil, err
	}
	defer db.release()
	return s.newCopy(func(c *Copy) (err error) {
		if err := db.Checkpoint(c.dir(), pebble.WithFlushedWAL()); err != nil {
			return err
		}
		c.files, err = listFiles(c.dir())
		return err
	})
}

// Size is exactly how many bytes Send writes.
func (c *Copy) Size() int64 { return archiveSize(c.files) }

// Send writes an exported copy for Receive.
func (c *Copy) Send(w io.Writer) error {
	return writeArchive(io.MultiWriter(&copyPace{admission: c.store.admission}, w), c.dir(), c.files)
}

// Receive stores what Send wrote, beside the live state. It refuses at once a
// copy that would leave less than reserve bytes free.
func (s *Store) Receive(r io.Reader, reserve uint64) (*Copy, error) {
	return s.newCopy(func(c *Copy) error {
		return readArchive(io.TeeReader(r, &copyPace{admission: s.admission}), c.dir(), func(size uint64) error {
			free, err := s.FreeSpace()
			if err == nil && (free < reserve || free-reserve < size) {
				return fmt.Errorf("the snapshot needs %s above the floor of %s, and the disk has %s free; make room",
					humanize.IBytes(size), humanize.IBytes(reserve), humanize.IBytes(free))
			}
			return err
		})
	})
}

// Install makes a received copy the live state, durably and at one stroke.
// Reads go on throughout. It must not run beside an Update.
func (c *Copy) Install() error {
	s := c.store
	old, err := s.acquire()
	if err != nil {
		return err
	}
	defer old.release()
	next := s.generationDir(old.generation + 1)
	if err := os.Rename(c.dir(), next); err != nil {
		return err
	}
	fault.Reach(fault.SnapshotSwitched)
	installed, err := s.openGeneration(old.generation+1, false)
	if err != nil {
		// A restart would take the higher generation, and miss what the old one applies from now on.
		return errors.Join(err, os.Rename(next, c.dir()))
	}
	s.fs.haltOn(datadir.Sync(s.dir))
	s.mu.Lock()
	s.live = installed
	s.mu.Unlock()
	old.superseded.Store(true)
	old.release() // the store's own hold
	return nil
}

// Close removes the copy, unless it was installed.
func (c *Copy) Close() error { return os.RemoveAll(c.scratch) }
