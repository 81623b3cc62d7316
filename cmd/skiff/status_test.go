package main

import (
	"strings"
	"testing"

	"github.com/skifflinks/skiff/link"
)

func TestRecoveryIsSuggestedOnlyWithoutAQuorum(t *testing.T) {
	up := link.Node{Role: link.RoleVoter, Status: link.Healthy}
	down := link.Node{Role: link.RoleVoter, Status: link.Unreachable}
	if got := describeTolerance(link.Cluster{Nodes: []link.Node{up, down, down}}); !strings.Contains(got, "recover") {
		t.Errorf("without a quorum: %s", got)
	}
	if got := describeTolerance(link.Cluster{Nodes: []link.Node{up, up, down}}); strings.Contains(got, "recover") {
		t.Errorf("with a quorum: %s", got)
	}
}
