package e2e

import (
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/skifflinks/skiff/cluster"
	"github.com/skifflinks/skiff/internal/auth/apikey"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/datadir"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
	"github.com/skifflinks/skiff/rangealloc"
)

// withStoreOf opens the state of a node that is not running.
func withStoreOf(t *testing.T, n *testbed.Node, change func(*store.Tx), then func(*store.Store) error) {
	options := store.Options{CacheBytes: 1 << 20, Log: slog.New(slog.DiscardHandler)}
	state := must(store.Open(filepath.Join(n.Dir, datadir.StateDir), options))
	check(t, state.Update(func(tx *store.Tx) error {
		change(tx)
		return nil
	}), then(state), state.Close())
}

// newClusterAtLevel returns three voters of this release, at a format level that may be below theirs.
func newClusterAtLevel(t *testing.T, level uint32) *testbed.Cluster {
	nodes := newCluster(t, 0)
	seed := must(nodes.Add())
	dir := must(datadir.Open(seed.Dir))
	withStoreOf(t, seed, func(tx *store.Tx) {
		tx.PutSettings(&pb.Settings{
			FormatLevel: level, BaseUrl: testbed.BaseURL,
			CodeKey: make([]byte, rangealloc.KeySize), CodeAlphabet: rangealloc.Base62, CodeLength: 7,
		})
		tx.PutAccount(&pb.Account{Name: "admin", Admin: true})
		tx.PutKey(&pb.Key{Hash: apikey.Hash(testbed.AdminKey), Account: "admin", Name: "admin"})
	}, func(state *store.Store) error { return cluster.Refound(dir, state, time.Now()) })
	check(t, dir.Close(), seed.Start())
	must(nodes.Grow())
	must(nodes.Grow())
	operate(t, nodes, "cluster", "unfreeze-aliases")
	return nodes
}

// auditTrail returns the events, oldest first. A change that had to be repeated is listed once.
func auditTrail(t *testing.T, nodes *testbed.Cluster) (events []string) {
	api := testbed.Client(nodes.Nodes()...)
	defer api.Close()
	for _, event := range slices.Backward(must(api.ListAudit(t.Context(), link.Paging{})).Events) {
		events = append(events, fmt.Sprintf("%s %s by %s", event.Action, event.Target, event.Key))
	}
	return slices.Compact(events)
}

func TestOperationsAreAuditedFromLevel2On(t *testing.T) {
	nodes := newClusterAtLevel(t, 1)
	api := testbed.Client(nodes.Nodes()...)
	defer api.Close()
	operations := func(successor string) {
		check(t, api.Backup(t.Context(), io.Discard))
		operate(t, nodes, "export", "--account", link.AllAccounts)
		operate(t, nodes, "cluster", "transfer-leader", successor)
		newcomer := must(nodes.Grow())
		operate(t, nodes, "cluster", "remove", newcomer.Name)
		nodes.Retire(newcomer)
	}
	operations("n2")
	want := []string{"aliases.unfreeze  by admin"}
	if got := auditTrail(t, nodes); !slices.Equal(got, want) {
		t.Fatalf("at level 1 the trail is %q, want %q", got, want)
	}

	operate(t, nodes, "cluster", "finalize-upgrade")
	successor := nodes.Others(must(nodes.Leader()))[0].Name
	operations(successor)
	want = append(want,
		"upgrade.finalize  by admin",
		"backup.create  by admin",
		"links.export * by admin",
		"leader.transfer "+successor+" by admin",
		"node.join n5 by cluster secret",
		"node.remove n5 by admin")
	if got := auditTrail(t, nodes); !slices.Equal(got, want) {
		t.Errorf("the trail is %q, want %q", got, want)
	}
}

func TestAnUpgradeIsNotFinalizedWhileNodesDiffer(t *testing.T) {
	nodes := newClusterAtLevel(t, 1)
	odd := nodes.Nodes()[2]
	check(t, nodes.Settle(), odd.Stop())
	withStoreOf(t, odd, func(tx *store.Tx) { tx.PutAccount(&pb.Account{Name: "stray"}) }, (*store.Store).Sync)
	check(t, odd.Start(), nodes.Settle())
	expect(t, nodes.Command("cluster", "finalize-upgrade"), 1, "the nodes differ")
	if level := must(nodes.Status()).FormatLevel; level != 1 {
		t.Errorf("the level is %d", level)
	}
}
