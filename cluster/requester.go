package cluster

import (
	"cmp"
	"context"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/format"
)

// Authorize has the leader check the credential of the requester in ctx, and
// audit the operation if that has an action. Unlike Barrier, it works on a node
// that is behind or out of Raft. A leader of format 1 answers invalid_request.
func (c *Cluster) Authorize(ctx context.Context, operation *pb.Audit) error {
	request := &pb.ManageRequest{
		Kind: &pb.ManageRequest_Authorize{Authorize: operation}, Requester: pb.RequesterOf(ctx),
	}
	var reply *pb.ManageReply
	err := c.callLeader(ctx, func(ctx context.Context, leader pb.PeerClient) (err error) {
		reply, err = leader.Manage(ctx, request)
		return err
	})
	if err != nil {
		return c.unavailable(err, notRead)
	}
	return reply.Refusal.Err()
}

// proposeAsRequested proposes a command in the name of the requester in ctx, from
// the level on that has such names. Without one, a node acts by the cluster's secret.
func (l *leaderState) proposeAsRequested(ctx context.Context, command *pb.Command) error {
	settings, requester := l.cluster.machine.Settings(), pb.RequesterOf(ctx)
	if format.OperationsAudited.In(settings) {
		command.Actor = cmp.Or(requester.GetActor(), &pb.Actor{Key: "cluster secret"})
	}
	if format.CredentialsInLog.In(settings) {
		command.Credential = requester.GetCredential()
	}
	_, err := l.cluster.propose(ctx, command)
	return err
}

// changeMember is putMember for a node that joins or is removed.
func (l *leaderState) changeMember(ctx context.Context, member *pb.Member) error {
	return l.proposeAsRequested(ctx, &pb.Command{Kind: &pb.Command_PutMember{PutMember: member}})
}

// audit does nothing at a level whose trail has no operations.
func (l *leaderState) audit(ctx context.Context, operation *pb.Audit) error {
	if !format.OperationsAudited.In(l.cluster.machine.Settings()) {
		return nil
	}
	return l.proposeAsRequested(ctx, &pb.Command{Kind: &pb.Command_Audit{Audit: operation}})
}
