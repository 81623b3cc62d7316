// Package linelog appends lines to a file for callers that must not wait for the disk.
package linelog

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skifflinks/skiff/internal/observe/logging"
)

const (
	// standardOutput is the path that names no file.
	standardOutput = "-"
	flushInterval  = 100 * time.Millisecond
	// MaxWaiting is how many bytes may wait for the disk. Past it, lines are dropped.
	MaxWaiting = 8 << 20
)

// File is safe for concurrent use.
type File struct {
	name, path string
	dropped    atomic.Uint64

	mu      sync.Mutex
	waiting []byte
}

// Open checks that the file can be written. Lines reach it while Run runs. The name is for warnings.
func Open(name, path string) (*File, error) {
	l := &File{name: name, path: path}
	return l, l.Reopen()
}

// Reopen makes the file if it was renamed or removed, and checks that it can be written.
func (l *File) Reopen() error { return l.write(nil) }

// Append takes a copy of one line, with its line break.
func (l *File) Append(line []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting)+len(line) > MaxWaiting {
		l.dropped.Add(1)
	} else {
		l.waiting = append(l.waiting, line...)
	}
}

// Dropped returns how many lines were lost to a slow or failing disk.
func (l *File) Dropped() uint64 { return l.dropped.Load() }

// Run writes lines until ctx ends, and then those that are left.
func (l *File) Run(ctx context.Context, log *slog.Logger) {
	log = logging.Throttled(log)
	var lines []byte
	for running := true; running; {
		select {
		case <-time.After(flushInterval):
		case <-ctx.Done():
			running = false
		}
		l.mu.Lock()
		lines, l.waiting = l.waiting, lines[:0]
		l.mu.Unlock()
		if len(lines) == 0 {
			continue
		}
		if err := l.write(lines); err != nil {
			l.dropped.Add(uint64(bytes.Count(lines, []byte("\n"))))
			log.Warn("cannot write the "+l.name+", so its lines are dropped", "error", err)
		}
	}
}

// write opens the file each time, so that rotating it needs no signal.
func (l *File) write(lines []byte) error {
	if l.path == standardOutput {
		_, err := os.Stdout.Write(lines)
		return err
	}
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(lines)
	return errors.Join(err, file.Close())
}
