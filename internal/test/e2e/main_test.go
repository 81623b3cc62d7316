package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

// binaries is the directory of the builds that the tests share.
var binaries string

func TestMain(m *testing.M) {
	var err error
	if binaries, err = os.MkdirTemp("", "skiff-e2e-"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(binaries) }()
	m.Run()
}

var racingNodes = "none"

func init() {
	flag.Func("nodes.race", "which clusters get the race detector: none (the default), some or all", func(value string) error {
		if !slices.Contains([]string{"none", "some", "all"}, value) {
			return errors.New("want none, some or all")
		}
		racingNodes = value
		return nil
	})
}

// binary returns the skiff that most tests run.
func binary(t *testing.T) string {
	t.Helper()
	if racingNodes == "all" {
		return raceBinary(t)
	}
	return build(t)
}

// raceBinary returns skiff with the race detector, if it is asked for.
func raceBinary(t *testing.T) string {
	t.Helper()
	if racingNodes != "none" {
		return build(t, "-race")
	}
	return build(t)
}

// releasedBinary returns the skiff of the last release.
func releasedBinary(t *testing.T) string {
	t.Helper()
	released, err := testbed.Release()
	if errors.Is(err, testbed.ErrNoRelease) {
		t.Skip(err)
	}
	check(t, err)
	return released
}

// build builds skiff, once for each set of flags.
func build(t *testing.T, flags ...string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("starts real processes")
	}
	path := filepath.Join(binaries, "build"+strings.Join(flags, ""), "skiff")
	if _, err := os.Stat(path); err != nil {
		check(t, testbed.Build(path, flags...))
	}
	return path
}

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// must is for steps that a test cannot go on without; it fails the test by panicking.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newCluster returns a cluster of so many voters, settled. With none, nothing is started.
func newCluster(t *testing.T, voters int, flags ...string) *testbed.Cluster {
	t.Helper()
	return newClusterOf(t, binary(t), voters, flags...)
}

// newRaceCluster is newCluster under the race detector. It is for what the tests of package node, which have
// the detector, cannot do inside one process: nodes that are killed, replaced or mended.
func newRaceCluster(t *testing.T, voters int, flags ...string) *testbed.Cluster {
	t.Helper()
	return newClusterOf(t, raceBinary(t), voters, flags...)
}

func newClusterOf(t *testing.T, binary string, voters int, flags ...string) *testbed.Cluster {
	t.Helper()
	cluster := &testbed.Cluster{Binary: binary, Dir: t.TempDir(), Flags: append([]string{"--min-free-disk", "8MiB"}, flags...)}
	t.Cleanup(func() {
		nodes := cluster.Nodes()
		testbed.CloseConnections()
		if err := cluster.Close(); err != nil {
			t.Error(err)
		}
		for _, n := range nodes {
			if log := n.Log(); strings.Contains(log, testbed.Secret) || strings.Contains(log, testbed.AdminKey) {
				t.Errorf("%s logged a secret", n.Name)
			} else if t.Failed() {
				t.Logf("the log of %s ends:\n%s", n.Name, log[max(len(log)-3000, 0):])
			}
		}
	})
	if voters > 0 {
		check(t, cluster.Form(voters))
	}
	return cluster
}

// expect runs a command, and returns its output if that has the text and the exit status is right.
func expect(t *testing.T, command *exec.Cmd, status int, text string) string {
	t.Helper()
	output, _ := command.CombinedOutput()
	if got := command.ProcessState.ExitCode(); got != status || !strings.Contains(string(output), text) {
		t.Fatalf("%v exited with %d, want %d and %q:\n%s", command.Args[1:], got, status, text, output)
	}
	return string(output)
}

// inParallel calls work for each number below count, on so many goroutines.
func inParallel(t *testing.T, goroutines, count int, work func(i int) error) {
	t.Helper()
	errs := make([]error, goroutines)
	var working sync.WaitGroup
	for g := range goroutines {
		working.Go(func() {
			for i := g; i < count && errs[g] == nil; i += goroutines {
				errs[g] = work(i)
			}
		})
	}
	working.Wait()
	check(t, errs...)
}

func shorten(n *testbed.Node, draft link.Draft) (link.Link, error) {
	api := testbed.Client(n)
	defer api.Close()
	return api.CreateLink(context.Background(), draft)
}

// followAll fails unless every link redirects on every one of the nodes.
func followAll(t *testing.T, links []link.Link, nodes ...*testbed.Node) {
	t.Helper()
	inParallel(t, 8, len(links)*len(nodes), func(i int) error {
		l := links[i/len(nodes)]
		return testbed.Follow(nodes[i%len(nodes)].URL(), l.Code, l.LongURL)
	})
}

// load creates and follows links in the background, and fails the test if any request fails.
type load struct {
	t       *testing.T
	stopped atomic.Bool
	clients sync.WaitGroup
	mu      sync.Mutex
	links   []link.Link
}

// startLoad runs clients that try the next of the nodes when one fails them.
func startLoad(t *testing.T, nodes func() []*testbed.Node) *load {
	return startLoadWith(t, nodes, func(nodes []*testbed.Node, draft link.Draft) (link.Link, error) {
		api := testbed.Client(nodes...)
		defer api.Close()
		created, err := api.CreateLink(context.Background(), draft)
		if err != nil {
			return created, err
		}
		for _, n := range slices.Backward(nodes) {
			var answer testbed.Answer
			if answer, err = testbed.Visit(n.URL(), created.Code); err == nil && answer.Location() == created.LongURL {
				return created, nil
			} else if err == nil && answer.Status != 503 {
				return created, fmt.Errorf("%s answered %d for %s", n.Name, answer.Status, created.Code)
			}
		}
		return created, errors.Join(errors.New("no node redirected"), err)
	})
}

func startLoadWith(t *testing.T, nodes func() []*testbed.Node, step func([]*testbed.Node, link.Draft) (link.Link, error)) *load {
	l := &load{t: t}
	for client := range 6 {
		l.clients.Go(func() {
			for i := 0; !l.stopped.Load(); i++ {
				all := nodes()
				first := (client + i) % len(all)
				created, err := step(slices.Concat(all[first:], all[:first]), link.Draft{LongURL: fmt.Sprint("https://example.com/", client, "/", i)})
				if err != nil {
					t.Errorf("a request failed under load: %v", err)
					return
				}
				l.mu.Lock()
				l.links = append(l.links, created)
				l.mu.Unlock()
				time.Sleep(30 * time.Millisecond)
			}
		})
	}
	t.Cleanup(func() { l.stop() })
	l.advance(20)
	return l
}

func (l *load) acknowledged() []link.Link {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.links)
}

// advance waits for so many more links.
func (l *load) advance(count int) {
	l.t.Helper()
	want := len(l.acknowledged()) + count
	check(l.t, testbed.Eventually(func() error {
		if len(l.acknowledged()) < want && !l.t.Failed() {
			return errors.New("the load makes no progress")
		}
		return nil
	}))
}

func (l *load) stop() []link.Link {
	l.stopped.Store(true)
	l.clients.Wait()
	return l.acknowledged()
}

// finish ends the load, and checks that all nodes agree and have every link.
// As each link has a destination of its own, no code was then issued twice.
func (l *load) finish(cluster *testbed.Cluster) []link.Link {
	l.t.Helper()
	l.advance(10)
	links := l.stop()
	check(l.t, cluster.Settle())
	followAll(l.t, links, cluster.Nodes()...)
	expect(l.t, cluster.Command("cluster", "verify"), 0, "Every node holds the same state")
	return links
}
