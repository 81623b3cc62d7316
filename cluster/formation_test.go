package cluster

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/internal/pb"
)

func TestDecideFormation(t *testing.T) {
	empty := func(id string, expect uint32, founding string) *pb.Beacon {
		return &pb.Beacon{Member: &pb.Member{Id: id, Name: id}, BootstrapExpect: expect, Founding: founding}
	}
	member := func(id, cluster string) *pb.Beacon { return &pb.Beacon{Member: &pb.Member{Id: id}, ClusterId: cluster} }
	decide := func(beacons ...*pb.Beacon) formation {
		return decideFormation(beacons[0].Member, int(beacons[0].BootstrapExpect), beacons)
	}
	a := empty("a", 3, "")
	abc := decide(a, empty("b", 3, ""), empty("c", 3, "")).founding
	b, c := empty("b", 3, abc), empty("c", 3, abc)

	if abc == "" {
		t.Fatal("three empty nodes propose no cluster")
	}
	agreed := decide(a, b, c, empty("replica", 0, ""))
	if agreed.clusterID != abc {
		t.Errorf("three nodes that agree take the cluster %q, want %q", agreed.clusterID, abc)
	}
	if !slices.Equal(agreed.founders, []string{"a", "b", "c"}) {
		t.Errorf("the founders are %v, want a, b and c", agreed.founders)
	}
	joining := decide(a, b, c, member("d", "old"))
	if joining.clusterID != "old" {
		t.Errorf("the node takes the cluster %q, want its peer's", joining.clusterID)
	}
	if joining.founders != nil {
		t.Errorf("a node that joins has the founders %v", joining.founders)
	}
	for reason, got := range map[string]formation{
		"has found 2":          decide(a, b),
		"stop the extra ones":  decide(a, b, c, empty("d", 3, "")),
		"confirm the members":  decide(a, b, empty("d", 3, abc)),
		"give all the same":    decide(a, b, empty("c", 5, abc)),
		"2 different clusters": decide(a, member("b", "one"), member("c", "two")),
		"no node of a cluster": decide(empty("a", 0, ""), b, c, empty("d", 3, "")),
	} {
		if got.clusterID != "" {
			t.Errorf("the node takes the cluster %q in spite of %q", got.clusterID, reason)
		}
		if !strings.Contains(fmt.Sprint(got.waiting), reason) {
			t.Errorf("got %+v, want to wait because of %q", got, reason)
		}
	}
}
