package cluster

import (
	"context"
	"slices"

	"github.com/hashicorp/raft"
	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

// tendMembers is the leader's standing work: it initialises a new cluster,
// records what members say of themselves, and finishes joins and removals,
// including those that an earlier leader began.
func (r *reign) tendMembers() {
	defer r.cluster.failures.forget(taskMembers)
	for {
		r.tendOnce()
		if !pause(r.ctx, untilTick()) {
			return
		}
	}
}

// tendOnce gives each step its own time, so that one member's failure holds up no other.
func (r *reign) tendOnce() {
	c := r.cluster
	var failed []failure
	try := func(what string, step func(context.Context) error) {
		ctx, cancel := context.WithTimeout(r.ctx, link.RequestTimeout)
		defer cancel()
		if err := step(ctx); err != nil {
			failed = append(failed, failure{what, err})
		}
	}
	try("initialise the cluster", r.initialize)
	if len(failed) == 0 {
		for _, server := range c.servers() {
			id := string(server.ID)
			try("record the addresses of "+c.nameOf(id), func(ctx context.Context) error { return r.record(ctx, id) })
		}
		for _, server := range c.servers() {
			what := "finish the join or removal of " + c.nameOf(string(server.ID))
			try(what, func(ctx context.Context) error { return r.advance(ctx, server) })
		}
	}
	if r.ctx.Err() == nil {
		c.noteRound(taskMembers, failed...)
	}
}

func (r *reign) initialize(ctx context.Context) error {
	c := r.cluster
	if c.machine.Settings() != nil {
		return nil
	}
	seed := proto.CloneOf(c.config.Seed)
	seed.Settings.ClusterId, seed.Settings.FormatLevel = c.clusterID(), foundingLevel(c.servers(), c.gossip.Alive())
	_, err := c.propose(ctx, &pb.Command{Kind: &pb.Command_Initialize{Initialize: seed}})
	return err
}

// record stores a member's name, addresses and version, so that they are known while it is down.
func (r *reign) record(ctx context.Context, node string) error {
	beacons, stored := r.cluster.gossip.Alive(), r.cluster.member(node)
	i := slices.IndexFunc(beacons, func(b *pb.Beacon) bool { return b.Member.Id == node })
	if i < 0 || stored.GetRemoved() {
		return nil
	}
	current := proto.CloneOf(beacons[i].Member)
	if current.Replaces = stored.GetReplaces(); proto.Equal(current, stored) {
		return nil
	}
	return r.putMember(ctx, current)
}

func (r *reign) putMember(ctx context.Context, member *pb.Member) error {
	_, err := r.cluster.propose(ctx, &pb.Command{Kind: &pb.Command_PutMember{PutMember: member}})
	return err
}

// advance takes the next step for a member that is on its way in or out.
func (r *reign) advance(ctx context.Context, server raft.Server) error {
	c, member := r.cluster, r.cluster.member(string(server.ID))
	if member == nil {
		return nil
	}
	awaitsVote := server.Suffrage != raft.Voter && !member.Replica
	replaces := r.isMember(member.Replaces)
	if !member.Removed && (!awaitsVote && !replaces || !c.inspect(ctx, server, c.machine.Applied()).healthy) {
		return nil
	}
	r.managing.Lock()
	defer r.managing.Unlock()
	switch {
	case !r.isMember(member.Id):
		return nil
	case c.member(member.Id).Removed:
		return r.remove(ctx, member.Id)
	case awaitsVote:
		_, err := await(ctx, r.engine, func() raft.IndexFuture { return r.raft.AddVoter(server.ID, server.Address, 0, 0) })
		if err == nil {
			c.log.Info("a node has caught up and now votes", "member", member.Name)
		}
		return err
	default:
		return r.remove(ctx, member.Replaces)
	}
}

func (r *reign) isMember(node string) bool {
	return slices.ContainsFunc(r.cluster.servers(), func(s raft.Server) bool { return string(s.ID) == node })
}
