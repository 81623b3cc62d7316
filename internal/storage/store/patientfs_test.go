package store

import (
	"os"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// crowdedFS has no descriptor for every other file that is opened.
type crowdedFS struct {
	vfs.FS
	calls int
}

func (fs *crowdedFS) orRefuse(open func() (vfs.File, error)) (vfs.File, error) {
	fs.calls++
	if fs.calls%2 == 1 {
		return nil, &os.PathError{Op: "open", Err: syscall.EMFILE}
	}
	return open()
}

func (fs *crowdedFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return fs.orRefuse(func() (vfs.File, error) { return fs.FS.Create(name, category) })
}

func (fs *crowdedFS) Open(name string, options ...vfs.OpenOption) (vfs.File, error) {
	return fs.orRefuse(func() (vfs.File, error) { return fs.FS.Open(name, options...) })
}

func TestALackOfDescriptorsIsWaitedOut(t *testing.T) {
	fs := &patientFS{FS: &crowdedFS{FS: vfs.NewMem()}}
	if _, err := fs.Create("table", vfs.WriteCategoryUnspecified); err != nil {
		t.Errorf("creating gave %v", err)
	}
	if _, err := fs.Open("table"); err != nil {
		t.Errorf("opening gave %v", err)
	}
}
