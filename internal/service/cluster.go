package service

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

// GetCluster describes every member. It needs no leader.
func (s *Service) GetCluster(ctx context.Context, caller Caller) (link.Cluster, error) {
	if err := caller.requireAdmin(); err != nil {
		return link.Cluster{}, err
	}
	return s.config.Cluster.Status(ctx), nil
}

// changeCluster makes a change for an admin, and describes the cluster after it.
func (s *Service) changeCluster(ctx context.Context, caller Caller, change func() error) (link.Cluster, error) {
	if err := cmp.Or(caller.requireAdmin(), caller.requireWriter()); err != nil {
		return link.Cluster{}, err
	}
	if err := change(); err != nil {
		return link.Cluster{}, err
	}
	// Status bounds itself. A deadline that the change has used up would show every node as unreachable.
	return s.config.Cluster.Status(context.WithoutCancel(ctx)), nil
}

// RemoveNode takes a node out for good, unless that would lose the quorum. It describes the cluster that
// remains, with its leader, even if the node that leaves is this one.
func (s *Service) RemoveNode(ctx context.Context, caller Caller, node string) (link.Cluster, error) {
	var expected link.Cluster
	seen, err := s.changeCluster(ctx, caller, func() (err error) {
		expected, err = s.remove(ctx, node)
		return err
	})
	// A node that has removed itself hears from no leader again, and may still list itself.
	_, stillListed := without(seen, node)
	if err == nil && expected.Leader != "" && (seen.Leader == "" || stillListed) {
		return expected, nil
	}
	return seen, err
}

// TransferLeader makes the named node the leader, or with "" any other healthy voter.
func (s *Service) TransferLeader(ctx context.Context, caller Caller, node string) (link.Cluster, error) {
	return s.changeCluster(ctx, caller, func() error { return s.config.Cluster.TransferLeader(ctx, node) })
}

// FinalizeUpgrade raises the format level to the highest that every member supports.
func (s *Service) FinalizeUpgrade(ctx context.Context, caller Caller) (link.Cluster, error) {
	return s.changeCluster(ctx, caller, func() error { return s.config.Cluster.FinalizeUpgrade(ctx) })
}

// UnfreezeAliases accepts that a restore or recovery may have lost aliases.
func (s *Service) UnfreezeAliases(ctx context.Context, caller Caller) (link.Cluster, error) {
	return s.changeCluster(ctx, caller, func() error {
		_, _, err := s.change(ctx, caller, &pb.Command{Kind: &pb.Command_UnfreezeAliases{UnfreezeAliases: &pb.UnfreezeAliases{}}})
		return err
	})
}

// VerifyCluster compares the state of all nodes. It takes as long as reading that state does.
func (s *Service) VerifyCluster(ctx context.Context, caller Caller) (link.Verification, error) {
	if err := caller.requireAdmin(); err != nil {
		return link.Verification{}, err
	}
	return s.config.Cluster.Verify(ctx)
}

// Backup returns a function that writes a backup file. If there is a leader,
// the file holds every write that was acknowledged before this call.
func (s *Service) Backup(ctx context.Context, caller Caller) (func(io.Writer) error, error) {
	if err := caller.requireAdmin(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, link.RequestTimeout)
	defer cancel()
	confirmedAt := s.config.Now()
	if s.config.Cluster.Barrier(ctx) != nil {
		confirmedAt = time.Time{}
	}
	return func(w io.Writer) error { return s.config.Backup(w, confirmedAt) }, nil
}
