//go:build faults

package store

import (
	"sync"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/skifflinks/skiff/internal/test/fault"
)

// injectFaults makes kill -9 act as a power cut: a write stays inside the
// process until its file is synced.
func injectFaults(fs vfs.FS) vfs.FS { return volatileFS{fs} }

type volatileFS struct{ vfs.FS }

func volatile(file vfs.File, err error) (vfs.File, error) {
	if err != nil {
		return nil, err
	}
	return &volatileFile{File: file}, nil
}

func (fs volatileFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if fault.DiskFull() {
		return nil, syscall.ENOSPC
	}
	return volatile(fs.FS.Create(name, category))
}

func (fs volatileFS) ReuseForWrite(oldName, newName string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return volatile(fs.FS.ReuseForWrite(oldName, newName, category))
}

type volatileFile struct {
	vfs.File
	mu       sync.Mutex
	unsynced []byte
}

func (f *volatileFile) Write(p []byte) (int, error) {
	if fault.DiskFull() {
		return 0, syscall.ENOSPC
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.unsynced = append(f.unsynced, p...)
	return len(p), nil
}

func (f *volatileFile) flushThen(finish func() error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, err := f.File.Write(f.unsynced); err != nil {
		return err
	}
	f.unsynced = f.unsynced[:0]
	return finish()
}

func (f *volatileFile) Sync() error { return f.flushThen(f.File.Sync) }

func (f *volatileFile) SyncData() error { return f.flushThen(f.File.SyncData) }

// SyncTo promises nothing unless it reports a full sync.
func (f *volatileFile) SyncTo(int64) (bool, error) { return false, nil }

// Close flushes, because the file may be read again.
func (f *volatileFile) Close() error { return f.flushThen(f.File.Close) }
