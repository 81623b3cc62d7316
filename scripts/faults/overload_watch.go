package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

const (
	// memoryBoundMiB is what a node with default settings must stay under, whatever it is sent.
	memoryBoundMiB = 1024
	// killAtMiB keeps a node that has already failed from taking the machine's memory.
	killAtMiB = 3 * memoryBoundMiB
	// redirectBound is the wait beyond which a node no longer counts as redirecting.
	redirectBound = time.Second
	knownURL      = "https://example.com/known"
)

// health is how a node fared under a flood.
type health struct {
	peakMiB int
	slowest time.Duration
	// leaderChanges counts each time that any node lost a leader or found one.
	leaderChanges          int
	exited                 bool
	redirectErr, memoryErr error
}

// watch follows a link on a node, and reads its memory, until it is stopped.
type watch struct {
	cluster *testbed.Cluster
	target  *testbed.Node
	visitor *visitor
	cancel  context.CancelFunc
	reading sync.WaitGroup
	// changesBefore is leaderChanges at the start.
	changesBefore int
	health        health
}

func startWatch(cluster *testbed.Cluster, target *testbed.Node) (*watch, error) {
	known, err := testbed.Create(target.URL(), link.Draft{LongURL: knownURL})
	if err := cmp.Or(err, resetPeak(target)); err != nil {
		return nil, err
	}
	visitor, err := startVisitor(target, known.Link().Code)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	w := &watch{cluster: cluster, target: target, visitor: visitor, cancel: cancel, changesBefore: leaderChanges(cluster)}
	w.reading.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
			w.readMemory()
		}
	})
	return w, nil
}

func (w *watch) readMemory() {
	size, err := peakMiB(w.target)
	w.health.peakMiB = max(w.health.peakMiB, size)
	w.health.memoryErr = cmp.Or(w.health.memoryErr, err)
	if size >= killAtMiB {
		w.target.Kill()
	}
}

func (w *watch) stop() health {
	w.cancel()
	w.reading.Wait()
	w.health.slowest, w.health.redirectErr = w.visitor.stop()
	w.readMemory()
	w.health.exited = !w.target.Running()
	w.health.leaderChanges = leaderChanges(w.cluster) - w.changesBefore
	return w.health
}

func (h health) String() string {
	return fmt.Sprintf("peak memory %d MiB, slowest redirect %s, %d signs of an election",
		h.peakMiB, h.slowest.Round(time.Millisecond), h.leaderChanges)
}

func (h health) check() (err error) {
	if h.peakMiB >= memoryBoundMiB {
		err = fmt.Errorf("the node had %d MiB, and must stay under %d", h.peakMiB, memoryBoundMiB)
	}
	if h.exited {
		return errors.Join(err, fmt.Errorf("the node exited, or was killed for having %d MiB", killAtMiB))
	}
	if h.slowest >= redirectBound {
		err = errors.Join(err, fmt.Errorf("a redirect took %s, and must take under %s", h.slowest, redirectBound))
	}
	if h.leaderChanges > 0 {
		err = errors.Join(err, errors.New("there was an election"))
	}
	return errors.Join(err, h.redirectErr, h.memoryErr)
}

func leaderChanges(cluster *testbed.Cluster) (count int) {
	for _, n := range cluster.Nodes() {
		log := n.Log()
		count += strings.Count(log, "no leader") + strings.Count(log, "new leader")
	}
	return count
}

// resetPeak lowers the kernel's mark to the present size, so that a flood answers only for its own peak.
func resetPeak(n *testbed.Node) error {
	if runtime.GOOS != "linux" {
		return nil
	}
	return os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", n.PID()), []byte("5"), 0)
}

// peakMiB returns the kernel's mark of the resident size. Other systems than Linux tell only the present size.
func peakMiB(n *testbed.Node) (int, error) {
	var text []byte
	var err error
	if runtime.GOOS == "linux" {
		text, err = os.ReadFile(fmt.Sprintf("/proc/%d/status", n.PID()))
		_, text, _ = bytes.Cut(text, []byte("VmHWM:"))
	} else {
		text, err = exec.Command("ps", "-o", "rss=", "-p", fmt.Sprint(n.PID())).Output()
	}
	var kibibytes int
	if _, scanErr := fmt.Sscan(string(text), &kibibytes); scanErr != nil {
		return 0, fmt.Errorf("read the memory of %s: %w", n.Name, cmp.Or(err, scanErr))
	}
	return kibibytes >> 10, nil
}
