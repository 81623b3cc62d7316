package service

import (
	"context"
	"slices"

	"github.com/skifflinks/skiff/link"
)

// remove takes a node out, and returns the rest of the cluster as it was just before. A leader hands over first,
// because a node can learn of the next leader only while it is a member.
func (s *Service) remove(ctx context.Context, node string) (link.Cluster, error) {
	before := s.config.Cluster.Status(ctx)
	rest, found := without(before, node)
	leads := before.Leader != "" && rest.Leader == ""
	// Without a quorum the removal is refused, and the leader stays.
	if found && leads && spareVoters(rest) >= 0 {
		if err := s.config.Cluster.TransferLeader(ctx, ""); err != nil {
			return link.Cluster{}, err
		}
		// Each look at the cluster waits a second for a node that hangs, so the handover may have used the deadline.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), link.RequestTimeout)
		defer cancel()
		rest, _ = without(s.config.Cluster.Status(ctx), node)
	}
	return rest, s.config.Cluster.Remove(ctx, node)
}

// without leaves a node out of a description. It reports false, and changes nothing, unless exactly one node has
// that name or id.
func without(cluster link.Cluster, nameOrID string) (link.Cluster, bool) {
	isNamed := func(node link.Node) bool { return node.Name == nameOrID || node.ID == nameOrID }
	rest := slices.DeleteFunc(slices.Clone(cluster.Nodes), isNamed)
	if len(rest) != len(cluster.Nodes)-1 {
		return cluster, false
	}
	cluster.Nodes = rest
	cluster.FailureTolerance = max(spareVoters(cluster), 0)
	if !slices.ContainsFunc(rest, func(node link.Node) bool { return node.Leader }) {
		cluster.Leader = ""
	}
	return cluster, true
}

// spareVoters is how many healthy voters there are beyond a quorum. It is negative without one.
func spareVoters(cluster link.Cluster) int {
	voters, healthy := 0, 0
	for _, node := range cluster.Nodes {
		if node.Role != link.RoleVoter {
			continue
		}
		voters++
		if node.Status == link.Healthy {
			healthy++
		}
	}
	return healthy - (voters/2 + 1)
}
