// Package datadir owns a node's data directory: its lock, the names of its
// files, and the identity that belongs to it.
package datadir

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/skifflinks/skiff/internal/test/fault"
)

// The names within a data directory.
const (
	StateDir     = "state"
	RaftFile     = "raft.db"
	SecretFile   = "cluster.secret"
	AdminKeyFile = "admin.key"
	// ServerFile holds the API's URL, for client commands that run beside the directory.
	ServerFile = "server.url"
	// ClicksFile holds, between a stop and the next start, the clicks that the cluster could not take.
	ClicksFile = "clicks.unsent"
	// SpoolDir holds the events that webhooks have yet to take.
	SpoolDir = "spool"
	// DamagedDir holds the files that a node replaced when it mended itself.
	DamagedDir = "damaged"

	identityFile  = "node.json"
	watermarkFile = "watermark"
	lockFile      = "lock"
	// twinSuffix names the second copy of a small file that no other node could supply.
	twinSuffix = ".twin"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Dir is a data directory that this process has locked.
type Dir struct {
	path string
	lock *os.File
}

// Open makes the directory if need be, and locks it until Close or the end of the process.
func Open(path string) (*Dir, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the data directory: %w; choose another with --data-dir", err)
	}
	lock, err := os.OpenFile(filepath.Join(path, lockFile), os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, fmt.Errorf("cannot use the data directory: %w; fix its owner, or choose another with --data-dir", err)
	}
	// InUse holds the lock for an instant, which is no reason to fail.
	for patience := time.Now().Add(200 * time.Millisecond); ; time.Sleep(10 * time.Millisecond) {
		if err = unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); !errors.Is(err, unix.EWOULDBLOCK) || time.Now().After(patience) {
			break
		}
	}
	if err != nil {
		_ = lock.Close()
		if errors.Is(err, unix.EWOULDBLOCK) {
			return nil, fmt.Errorf("the data directory %s is in use by another skiff process; stop that one, or choose another with --data-dir", path)
		}
		return nil, fmt.Errorf("cannot lock the data directory %s: %w", path, err)
	}
	// A volume that someone else owns cannot be narrowed; the secrets in it are 0600 all the same.
	_ = os.Chmod(path, 0o700) //nolint:gosec // It is a directory.
	return &Dir{path: path, lock: lock}, nil
}

// InUse reports whether a process has locked the directory.
func InUse(path string) bool {
	lock, err := os.Open(filepath.Join(path, lockFile))
	if err != nil {
		return false
	}
	defer func() { _ = lock.Close() }()
	return errors.Is(unix.Flock(int(lock.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK)
}

// Close releases the lock.
func (d *Dir) Close() error { return d.lock.Close() }

// Path returns the path of a name within the directory.
func (d *Dir) Path(name string) string { return filepath.Join(d.path, name) }

// Has reports whether a name exists within the directory, or may.
func (d *Dir) Has(name string) bool {
	_, err := os.Stat(d.Path(name))
	return !errors.Is(err, fs.ErrNotExist)
}

// Used reports whether a node has ever stored anything here.
func (d *Dir) Used() bool {
	return slices.ContainsFunc([]string{identityFile, identityFile + twinSuffix, StateDir, RaftFile}, d.Has)
}

// WriteFile replaces a file. After a crash it is whole: either old or new.
func (d *Dir) WriteFile(name string, data []byte) error {
	temporary := d.Path(name + ".new")
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		_ = os.Remove(temporary)
		return err
	}
	if err := os.Rename(temporary, d.Path(name)); err != nil {
		return err
	}
	return Sync(d.path)
}

// Sync makes the names in a directory durable.
func Sync(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// FreeSpace returns how many more bytes the file system of path will take.
func FreeSpace(path string) (uint64, error) {
	if fault.DiskFull() {
		return 0, nil
	}
	var stat unix.Statfs_t
	if err := unix.Statfs(path, &stat); err != nil {
		return 0, fmt.Errorf("measure the free space of %s: %w", path, err)
	}
	if stat.Files > 0 && stat.Ffree == 0 {
		return 0, nil
	}
	return stat.Bavail * uint64(stat.Bsize), nil
}
