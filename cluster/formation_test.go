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

	if got := decide(a, b, c, empty("replica", 0, "")); abc == "" || got.clusterID != abc || !slices.Equal(got.founders, []string{"a", "b", "c"}) {
		t.Errorf("three nodes that agree gave %+v", got)
	}
	if got := decide(a, b, c, member("d", "old")); got.clusterID != "old" || got.founders != nil {
		t.Errorf("with a peer that has a cluster, got %+v", got)
	}
	for reason, got := range map[string]formation{
		"has found 2":          decide(a, b),
		"stop the extra ones":  decide(a, b, c, empty("d", 3, "")),
		"confirm the members":  decide(a, b, empty("d", 3, abc)),
		"give all the same":    decide(a, b, empty("c", 5, abc)),
		"2 different clusters": decide(a, member("b", "one"), member("c", "two")),
		"no node of a cluster": decide(empty("a", 0, ""), b, c, empty("d", 3, "")),
	} {
		if got.clusterID != "" || !strings.Contains(fmt.Sprint(got.waiting), reason) {
			t.Errorf("got %+v, want to wait because of %q", got, reason)
		}
	}
}
