package e2e

import (
	"slices"
	"testing"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

func TestANodeThatRemovesItselfDescribesTheRest(t *testing.T) {
	cluster := newCluster(t, 4)
	for _, step := range []struct {
		leads     bool
		tolerance int
	}{{true, 1}, {false, 0}, {true, 0}} {
		leaving := must(cluster.Leader())
		if !step.leads {
			leaving = cluster.Others(leaving)[0]
		}
		api := testbed.Client(leaving)
		rest := must(api.RemoveNode(t.Context(), leaving.Name))
		api.Close()
		cluster.Retire(leaving)
		if rest.Leader == "" || rest.Leader == leaving.Name {
			t.Errorf("after %s left, the leader is %q", leaving.Name, rest.Leader)
		}
		if slices.ContainsFunc(rest.Nodes, func(n link.Node) bool { return n.Name == leaving.Name }) {
			t.Errorf("%s is still listed", leaving.Name)
		}
		if rest.FailureTolerance != step.tolerance {
			t.Errorf("%d voters tolerate %d failures", len(rest.Nodes), rest.FailureTolerance)
		}
		check(t, cluster.Settle())
	}
}
