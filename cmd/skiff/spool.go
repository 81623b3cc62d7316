package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
)

// openInput opens a file, or for - returns standard input.
func openInput(path string) (*os.File, error) {
	if path == standardStream {
		return os.Stdin, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, errors.Unwrap(err))
	}
	return file, nil
}

// spool is a private file for the copy of an input that must be read twice and can be read only once.
type spool struct{ *os.File }

// newSpool uses the temporary directory, or failing that dataDir, which is all that a container may write to.
func newSpool(dataDir string) (spool, error) {
	const pattern = "skiff-input-*"
	file, err := os.CreateTemp("", pattern)
	if err != nil && dataDir != "" {
		if err = os.MkdirAll(dataDir, 0o700); err == nil {
			file, err = os.CreateTemp(dataDir, pattern)
		}
	}
	if err != nil {
		return spool{}, fmt.Errorf("cannot keep a copy of the input; set TMPDIR, or name a file: %w", err)
	}
	return spool{file}, nil
}

// fill copies all of input, and returns its size.
func (s spool) fill(ctx context.Context, input io.Reader) (int64, error) {
	var size int64
	copied := make(chan error, 1)
	// A read of standard input cannot be cancelled, so after an interrupt this ends with the process.
	go func() {
		var err error
		size, err = io.Copy(s.File, struct{ io.Reader }{input})
		copied <- err
	}()
	select {
	case err := <-copied:
		return size, err
	case <-ctx.Done():
		return 0, errors.New("interrupted")
	}
}

func (s spool) discard() {
	_ = s.Close()
	_ = os.Remove(s.Name())
}
