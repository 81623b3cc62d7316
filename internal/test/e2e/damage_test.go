package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/internal/test/testbed/damage"
	"github.com/skifflinks/skiff/link"
)

// harm stops the nodes, damages a file of each, and starts them again.
func harm(t *testing.T, kind damage.Kind, how damage.Harm, nodes ...*testbed.Node) {
	t.Helper()
	for _, n := range nodes {
		check(t, n.Stop())
		must(damage.Inflict(n.Dir, kind, how, nil, rand.New(rand.NewPCG(1, 1))))
	}
	for _, n := range nodes {
		check(t, n.Start())
	}
}

// editState changes the state of a stopped node in a way that no checksum shows.
func editState(t *testing.T, n *testbed.Node, edit func(*store.Tx)) {
	options := store.Options{CacheBytes: 8 << 20, Log: slog.New(slog.DiscardHandler)}
	state := must(store.Open(filepath.Join(n.Dir, "state"), options))
	check(t, state.Update(func(tx *store.Tx) error {
		edit(tx)
		return nil
	}), state.Close())
}

// awaitAdvice waits until a node's log, its metrics and its refusals all show a step.
func awaitAdvice(t *testing.T, n *testbed.Node, step, advice string) {
	t.Helper()
	check(t, n.AwaitLog(advice), testbed.Eventually(func() error {
		at, err := n.Metric(`mend_step{step="` + step + `"}`)
		answer, createErr := testbed.Create(n.URL(), link.Draft{LongURL: "https://example.com/"})
		if at != 1 || !strings.Contains(answer.Refusal().Message, advice) {
			return errors.Join(err, createErr, fmt.Errorf("%s is not %s, or a create gave %s", n.Name, step, answer.Body))
		}
		return nil
	}))
	if err := checkBackup(t, n, 0); !errors.Is(err, errUnavailable) {
		t.Errorf("%s gave a backup: %v", n.Name, err)
	}
}

func TestAFlippedDestinationInTheLogGoesNowhere(t *testing.T) {
	cluster := newRaceCluster(t, 3)
	damaged, sound, behind := cluster.Nodes()[0], cluster.Nodes()[1], cluster.Nodes()[2]
	check(t, behind.Stop())
	var links []link.Link
	for _, destination := range []string{"https://example.com/poster", "https://example.org/later"} {
		links = append(links, must(shorten(damaged, link.Draft{LongURL: destination})))
	}
	must(testbed.Client(damaged).GetLink(t.Context(), links[1].Code)) // so that it has both
	sound.Kill()
	check(t, damaged.Stop())
	path := filepath.Join(damaged.Dir, "raft.db")
	wrong := bytes.ReplaceAll(must(os.ReadFile(path)), []byte("example.com/poster"), []byte("exampme.com/poster"))
	check(t, os.WriteFile(path, wrong, 0o600))

	// Only the damaged node can lead these two, and the other needs that entry.
	check(t, damaged.Start(), behind.Start(), damaged.AwaitLog("has been trimmed"), behind.AwaitLog("installed a snapshot"))
	check(t, sound.Start(), cluster.Settle())
	followAll(t, links, cluster.Nodes()...)
	expect(t, cluster.Command("cluster", "verify"), 0, "Every node holds the same state")
}

func TestAStateThatDiffersIsOutvotedAndADiskThatKeepsFailingIsGivenUp(t *testing.T) {
	cluster := newCluster(t, 3, "--check-interval", "1s", "--mend-limit", "1")
	n := cluster.Nodes()[0]
	links := []link.Link{must(shorten(n, link.Draft{LongURL: "https://example.com/"}))}
	misdirect := func() {
		check(t, cluster.Settle(), n.Stop())
		editState(t, n, func(tx *store.Tx) {
			stored := tx.Link(0, links[0].Code)
			stored.LongUrl = "https://exampme.com/"
			tx.PutLink(stored)
		})
		check(t, n.Start())
	}

	misdirect()
	check(t, n.AwaitLog("has mended itself"), cluster.Settle())
	followAll(t, links, n)
	if kept := must(filepath.Glob(filepath.Join(n.Dir, "damaged/state/MANIFEST-*"))); len(kept) == 0 {
		t.Error("the damaged state was not kept")
	}

	misdirect()
	awaitAdvice(t, n, "stuck", "replace its disk")
	// A restart does not make it believe its state again, and it still gets its answers from the leader.
	check(t, n.Stop(), n.Start())
	check(t, testbed.Eventually(func() error {
		err := promise{code: links[0].Code, destination: links[0].LongURL}.keptBy(n)
		if err != nil && !errors.Is(err, errUnavailable) {
			t.Fatal(err)
		}
		return err
	}))
	expect(t, cluster.Command("status"), 0, "its state differed from that of the majority")
	if n.Ready() == nil {
		t.Error("a node without a state of its own asks for visitors")
	}
	check(t, n.Stop())
	expect(t, cluster.Command("cluster", "recover", "--data-dir", n.Dir), 1, "Prefer another node")
}

func TestDamageToTheOnlyNode(t *testing.T) {
	w := newWatchedCluster(t, 1, "--check-interval", "1s")
	n := w.Nodes()[0]
	recoverIt := func(status int, text string) {
		check(t, n.Stop())
		expect(t, w.Command("cluster", "recover", "--data-dir", n.Dir, "--accept-loss"), status, text)
	}

	t.Log("The Raft log makes up for a write-ahead log.")
	check(t, n.Stop(), os.Remove(slices.Max(must(filepath.Glob(filepath.Join(n.Dir, string(damage.WriteAheadLog)))))))
	check(t, n.Start(), firstWrong(w.promised(), n), n.AwaitLog("rebuilt from the Raft log"))
	w.checkWhole(t)

	t.Log("Without the Raft log it redirects, and a recovery brings back the writes.")
	harm(t, damage.RaftLog, damage.Truncated, n)
	awaitAdvice(t, n, "stuck", "run skiff cluster recover")
	check(t, firstWrong(w.promised(), n))
	recoverIt(0, "only node of a new cluster")
	check(t, n.Start())
	w.write(t)
	w.checkWhole(t)

	t.Log("A state that lacks links says so, and can go on without them.")
	check(t, n.Stop())
	editState(t, n, func(tx *store.Tx) {
		progress := tx.Progress()
		progress.LastPosition += 2
		tx.PutProgress(progress)
	})
	check(t, n.Start())
	awaitAdvice(t, n, "stuck", "holds only")
	check(t, firstWrong(w.promised()[:linksPerWrite], n))
	recoverIt(0, "lacked 2 links")
	check(t, n.Start(), n.AwaitCheckSinceStart())

	t.Log("Without its state it is never wrong, and only a backup helps.")
	harm(t, damage.Manifest, damage.Deleted, n)
	awaitAdvice(t, n, "waiting", "restore a backup")
	if err := w.promised()[1].keptBy(n); !errors.Is(err, errUnavailable) {
		t.Errorf("a link gave %v, want 503", err)
	}
	tables := must(damage.Read(n.Dir, damage.Table))
	recoverIt(1, "restore a backup")
	if len(tables) == 0 || len(must(damage.Read(n.Dir, damage.Table))) != len(tables) {
		t.Error("its tables were not left alone")
	}
}

func TestDamageToTwoOfThree(t *testing.T) {
	w := newWatchedCluster(t, 3)
	sound, damaged := w.Nodes()[0], w.Nodes()[1:]

	t.Log("With their logs they need only one sound state.")
	harm(t, damage.Table, damage.Deleted, damaged...)
	w.checkWhole(t)

	t.Log("Without them nobody knows what was acknowledged.")
	harm(t, damage.RaftLog, damage.Emptied, damaged...)
	for _, n := range damaged {
		awaitAdvice(t, n, "waiting", "run skiff cluster recover")
		check(t, firstWrong(w.promised(), n))
	}
	if status := expect(t, w.Command("status"), 0, "There is no leader"); strings.Count(status, "is damaged") < 2 {
		t.Errorf("the status says:\n%s", status)
	}
	for _, n := range damaged {
		w.Retire(n)
	}
	check(t, sound.Stop())
	expect(t, w.Command("cluster", "recover", "--data-dir", sound.Dir, "--accept-loss"), 0, "only node of a new cluster")
	sound.Flags = nil
	check(t, sound.Start())
	w.checkWhole(t)
}
