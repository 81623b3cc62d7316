package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"sort"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/skifflinks/skiff/internal/test/testbed"
)

// background is a skiff command that yields to the load, on its core.
type background struct {
	command *exec.Cmd
	// ended is closed once failure is set.
	ended   chan struct{}
	failure error
}

func (b *bench) startBackground(output io.Writer, args ...string) (*background, error) {
	plain := b.cluster.Command(args...)
	wrapped := slices.Concat(b.yielding(), plain.Args)
	command := exec.Command(wrapped[0], wrapped[1:]...)
	var complaints bytes.Buffer
	command.Dir, command.Env, command.SysProcAttr = plain.Dir, plain.Env, testbed.DieWithParent()
	command.Stdout, command.Stderr = output, &complaints
	if err := command.Start(); err != nil {
		return nil, err
	}
	c := &background{command: command, ended: make(chan struct{})}
	go func() {
		defer close(c.ended)
		if err := command.Wait(); err != nil {
			c.failure = fmt.Errorf("%w: %s", err, lastOf(complaints.Bytes()))
		}
	}()
	return c, nil
}

func (c *background) running() bool {
	select {
	case <-c.ended:
		return false
	default:
		return true
	}
}

func (c *background) signal(signal syscall.Signal) {
	_ = c.command.Process.Signal(signal) // fails only if it has ended
}

func (c *background) kill() {
	c.signal(syscall.SIGKILL)
	<-c.ended
}

// startPausedImport returns an import that SIGCONT resumes. It has stored its first rows, since it sends nothing
// until it has read the whole file once.
func (b *bench) startPausedImport(n *testbed.Node) (*background, error) {
	path := filepath.Join(b.dir, "links.csv")
	if err := b.writeRows(path); err != nil {
		return nil, err
	}
	importing, err := b.startBackground(nil, "import", "--server", n.URL(), path)
	if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(3 * time.Minute); ; {
		stored, err := b.hasImported(n, 0)
		switch {
		case stored:
			importing.signal(syscall.SIGSTOP)
			return importing, nil
		case !importing.running():
			return nil, errors.Join(errors.New("the import ended at once"), importing.failure)
		case err == nil && time.Now().After(deadline):
			err = errors.New("the import never began")
		case err == nil:
			err = b.pause(20 * time.Millisecond)
		}
		if err != nil {
			importing.kill()
			return nil, err
		}
	}
}

func (b *bench) hasImported(n *testbed.Node, position int) (bool, error) {
	code, destination := b.importedRow(position)
	answer, err := testbed.Send(http.MethodHead, n.URL(), "/"+code, "")
	if err != nil || answer.Status == http.StatusNotFound {
		return false, err
	}
	if answer.Location() != destination {
		return false, fmt.Errorf("the imported link %s gave %d to %q", code, answer.Status, answer.Location())
	}
	return true, nil
}

// importedRows finds by bisection where an import stands. It may be off by the few batches that were in flight.
func (b *bench) importedRows(n *testbed.Node) (rows int, failure error) {
	rows = sort.Search(b.rows, func(position int) bool {
		stored, err := b.hasImported(n, position)
		failure = errors.Join(failure, err)
		return !stored
	})
	return rows, failure
}

// exports counts the lines of one export after another.
type exports struct {
	lines atomic.Int64
	// whole counts those that ended well and failed the others, of which lastFailure tells. They are for after run.
	whole, failed int
	lastFailure   error
}

func (e *exports) Write(data []byte) (int, error) {
	e.lines.Add(int64(bytes.Count(data, []byte("\n"))))
	return len(data), nil
}

// run exports until the context ends. Each that ends well must have had the least number of links.
func (e *exports) run(ctx context.Context, b *bench, n *testbed.Node, least int) error {
	for ctx.Err() == nil {
		before := e.lines.Load()
		exporting, err := b.startBackground(e, "export", "--server", n.URL())
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			exporting.kill()
			return nil
		case <-exporting.ended:
		}
		switch lines := int(e.lines.Load() - before); {
		case exporting.failure != nil:
			e.failed++
			e.lastFailure = exporting.failure
		case lines < least:
			return fmt.Errorf("an export had %d links of at least %d", lines, least)
		default:
			e.whole++
		}
	}
	return nil
}
