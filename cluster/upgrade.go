package cluster

import (
	"context"
	"math"
	"slices"

	"github.com/hashicorp/raft"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/format"
	"github.com/skifflinks/skiff/internal/version"
	"github.com/skifflinks/skiff/link"
)

// FinalizeUpgrade raises the format level to the highest that every member
// supports. There is no way back, so it first verifies that the two releases have
// left every node with the same state, and takes as long as Verify.
func (c *Cluster) FinalizeUpgrade(ctx context.Context) error {
	level, err := c.commonLevel(ctx)
	if err != nil {
		return err
	}
	if level > c.machine.Settings().GetFormatLevel() {
		verification, err := c.Verify(ctx)
		if err != nil {
			return err
		}
		if !verification.Equal {
			return notVerified(verification)
		}
	}
	bounded, cancel := context.WithTimeout(ctx, link.RequestTimeout)
	defer cancel()
	return c.manage(bounded, &pb.ManageRequest{Kind: &pb.ManageRequest_FinalizeUpgrade{FinalizeUpgrade: true}})
}

func notVerified(verification link.Verification) error {
	for _, node := range verification.Nodes {
		if node.Problem != "" {
			return link.Errorf(link.Conflict, "the upgrade was not finalized, since %s could not be verified: %s",
				node.Name, node.Problem)
		}
	}
	return link.Errorf(link.Conflict, "the upgrade was not finalized, since the nodes differ at index %d; "+
		"skiff cluster verify shows which to replace", verification.Index)
}

func (l *leaderState) finalizeUpgrade(ctx context.Context) error {
	c := l.cluster
	level, err := c.commonLevel(ctx)
	if err != nil {
		return err
	}
	command := &pb.Command{Kind: &pb.Command_RaiseLevel{RaiseLevel: &pb.RaiseLevel{Level: level}}}
	// The trail starts to name requesters with this very command.
	command.Actor = pb.RequesterOf(ctx).GetActor()
	return l.proposeAsRequested(ctx, command)
}

// commonLevel returns the format level of the members' releases, or a conflict unless all have the same.
func (c *Cluster) commonLevel(ctx context.Context) (uint32, error) {
	oldest, newest := &pb.Member{MaxFormatLevel: math.MaxUint32}, &pb.Member{}
	for _, member := range c.inspectMembers(ctx, 0) {
		if member.report == nil {
			return 0, link.Errorf(link.Conflict, "%s does not answer, so its release is unknown; start or remove it first",
				c.nameOf(member.id))
		}
		said := member.report.Member
		if said.MaxFormatLevel < oldest.MaxFormatLevel {
			oldest = said
		}
		if said.MaxFormatLevel > newest.MaxFormatLevel {
			newest = said
		}
	}
	if oldest.MaxFormatLevel < newest.MaxFormatLevel {
		return 0, link.Errorf(link.Conflict, "%s supports format level %d, but %s only %d; upgrade every node first",
			newest.Name, newest.MaxFormatLevel, oldest.Name, oldest.MaxFormatLevel)
	}
	return newest.MaxFormatLevel, nil
}

// foundingLevel returns the level at which a new cluster starts: that of the oldest
// release in sight. A founder that is out of sight may run any.
func foundingLevel(founders []raft.Server, alive []*pb.Beacon) uint32 {
	for _, founder := range founders {
		isFounder := func(beacon *pb.Beacon) bool { return beacon.Member.Id == string(founder.ID) }
		if !slices.ContainsFunc(alive, isFounder) {
			return format.First
		}
	}
	level := uint32(version.FormatLevel)
	for _, beacon := range alive {
		level = min(level, beacon.Member.MaxFormatLevel)
	}
	return level
}
