//go:build !faults

package store

import "github.com/cockroachdb/pebble/v2/vfs"

func injectFaults(fs vfs.FS) vfs.FS { return fs }
