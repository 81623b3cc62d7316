package cluster

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/hashicorp/raft"
	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

// Remove takes a node out for good, unless the rest would have no quorum.
// The node is named by its name or its id.
func (c *Cluster) Remove(ctx context.Context, node string) error {
	return c.manage(ctx, &pb.ManageRequest{Kind: &pb.ManageRequest_Remove{Remove: node}})
}

// TransferLeader makes a healthy voter the leader: the one named, or with "" any other.
func (c *Cluster) TransferLeader(ctx context.Context, node string) error {
	return c.manage(ctx, &pb.ManageRequest{Kind: &pb.ManageRequest_TransferLeader{TransferLeader: node}})
}

func (c *Cluster) manage(ctx context.Context, request *pb.ManageRequest) error {
	request.Requester = pb.RequesterOf(ctx)
	var reply *pb.ManageReply
	asked := c.router.get().leader
	err := c.callLeader(ctx, func(ctx context.Context, leader pb.PeerClient) (err error) {
		// "Any other node" has been achieved once another one leads.
		if transfer, ok := request.Kind.(*pb.ManageRequest_TransferLeader); ok && transfer.TransferLeader == "" && c.router.get().leader != asked {
			return nil
		}
		reply, err = leader.Manage(ctx, request)
		return err
	})
	if err != nil {
		return c.unavailable(err, "the change may have been made; see skiff status")
	}
	if refusal := reply.GetRefusal(); refusal != nil {
		return refusal.Err()
	}
	// So that the caller's next look at this node shows the change. A node that removed itself will not see it.
	bounded, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	_ = c.Barrier(bounded)
	return nil
}

// manage makes one change. Each is safe to repeat, on this leader or the next.
func (r *reign) manage(ctx context.Context, request *pb.ManageRequest) (*pb.ManageReply, error) {
	ctx, cancel := within(ctx, r.ctx)
	defer cancel()
	if request.GetAuthorize() == nil {
		r.managing.Lock()
		defer r.managing.Unlock()
	}
	reply := &pb.ManageReply{}
	// A deposed leader would judge by an old membership, and by old keys.
	_, err := r.readIndex(ctx, &pb.Question{})
	if err != nil {
		return nil, err
	}
	if request.Requester != nil {
		if err := r.cluster.machine.Authorize(request.Requester.Credential); err != nil {
			return replyTo(reply, err)
		}
		ctx = pb.WithRequester(ctx, request.Requester)
	}
	switch kind := request.Kind.(type) {
	case *pb.ManageRequest_Authorize:
		if kind.Authorize.Action != "" {
			err = r.audit(ctx, kind.Authorize)
		}
	case *pb.ManageRequest_Join:
		reply.Removed, err = r.admit(ctx, kind.Join)
	case *pb.ManageRequest_Remove:
		var node string
		if node, err = r.identify(kind.Remove); err == nil && r.isMember(node) {
			err = r.remove(ctx, node)
		}
	case *pb.ManageRequest_TransferLeader:
		err = r.transferTo(ctx, kind.TransferLeader)
	case *pb.ManageRequest_FinalizeUpgrade:
		err = r.finalizeUpgrade(ctx)
	default:
		err = link.Errorf(link.InvalidRequest, "the leader's release does not know this operation; finish the upgrade first")
	}
	return replyTo(reply, err)
}

// replyTo makes a refusal the reply. Any other error has the caller try again.
func replyTo(reply *pb.ManageReply, err error) (*pb.ManageReply, error) {
	if refused, ok := errors.AsType[*link.Error](err); ok && refused.Reason != link.Unavailable {
		return &pb.ManageReply{Refusal: pb.RefusalOf(refused)}, nil
	}
	return reply, err
}

// identify returns the id of the node with a name or an id. A name means a
// present member if there is one, and otherwise a removed one.
func (r *reign) identify(nameOrID string) (string, error) {
	var named []string
	for _, server := range r.cluster.servers() {
		if id := string(server.ID); id == nameOrID || r.cluster.nameOf(id) == nameOrID {
			named = append(named, id)
		}
	}
	if len(named) > 1 {
		return "", link.Errorf(link.Conflict, "%d nodes are named %.64q; use one of their ids: %s", len(named), nameOrID, strings.Join(named, ", "))
	}
	if len(named) == 1 {
		return named[0], nil
	}
	for _, member := range r.cluster.machine.Members() {
		if member.Removed && (member.Id == nameOrID || member.Name == nameOrID) {
			return member.Id, nil
		}
	}
	return "", link.Errorf(link.NotFound, "no node has the name or id %.64q; skiff status lists them", nameOrID)
}

// admit adds a newcomer without a vote. tendMembers does the rest when it has caught up.
func (r *reign) admit(ctx context.Context, join *pb.Join) (removed bool, err error) {
	c, member := r.cluster, join.GetMember()
	switch level := c.machine.Settings().GetFormatLevel(); {
	case r.isMember(member.GetId()):
		return false, nil
	case c.member(member.GetId()).GetRemoved():
		return true, nil
	case member.GetMaxFormatLevel() < max(level, 1):
		return false, link.Errorf(link.Conflict, "the cluster is at format level %d, and this release stops at %d; install the newer release", level, member.GetMaxFormatLevel())
	}
	member = proto.CloneOf(member)
	if join.Replace != "" {
		if member.Replaces, err = r.identify(join.Replace); err != nil {
			return false, err
		}
		if old := c.inspect(ctx, raft.Server{ID: raft.ServerID(member.Replaces)}, 0); r.isMember(old.id) && old.report != nil {
			return false, link.Errorf(link.Conflict, "node %s, which --replace names, is still running; stop it first", c.nameOf(old.id))
		}
	}
	if err := r.changeMember(ctx, member); err != nil {
		return false, err
	}
	id := member.Id
	if _, err := await(ctx, r.engine, func() raft.IndexFuture { return r.raft.AddNonvoter(raft.ServerID(id), raft.ServerAddress(id), 0, 0) }); err != nil {
		return false, err
	}
	c.log.Info("a node has joined", "member", member.Name, "id", id)
	return false, nil
}

func (r *reign) remove(ctx context.Context, node string) error {
	c := r.cluster
	switch voters, healthy := tally(c.survey(ctx, c.machine.Applied()), node); {
	case ctx.Err() != nil:
		return ctx.Err()
	case voters == 0:
		return link.Errorf(link.Conflict, "%s is the only voter; add another node first", c.nameOf(node))
	case healthy < quorum(voters):
		return link.Errorf(link.Conflict, "without %s only %d of %d voters would be healthy, which is no quorum; repair or remove the unhealthy ones first",
			c.nameOf(node), healthy, voters)
	case node == c.id:
		// The caller then asks the next leader.
		return errors.Join(r.transferTo(ctx, ""), errNotLeader)
	}
	// The mark comes first, or the node could ask to join again in between.
	marked := &pb.Member{Id: node, Name: c.nameOf(node), ClusterAddr: c.addressOf(node), Removed: true}
	if err := r.changeMember(ctx, marked); err != nil {
		return err
	}
	if _, err := await(ctx, r.engine, func() raft.IndexFuture { return r.raft.RemoveServer(raft.ServerID(node), 0, 0) }); err != nil {
		return err
	}
	c.log.Info("a node was removed", "member", c.nameOf(node), "id", node)
	return nil
}

// transferTo chooses the successor itself, since the library would as soon pick a dead one.
func (r *reign) transferTo(ctx context.Context, nameOrID string) error {
	c, wanted := r.cluster, ""
	if nameOrID != "" {
		var err error
		if wanted, err = r.identify(nameOrID); err != nil || wanted == c.id {
			return err
		}
	}
	members := c.survey(ctx, c.machine.Applied())
	i := slices.IndexFunc(members, func(m inspection) bool {
		return m.voter && m.healthy && m.id != c.id && (wanted == "" || m.id == wanted)
	})
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case i < 0 && wanted != "":
		return link.Errorf(link.Conflict, "%s is not a healthy voter, so it cannot lead; see skiff status", c.nameOf(wanted))
	case i < 0:
		return link.Errorf(link.Conflict, "there is no other healthy voter to lead; see skiff status")
	}
	id := members[i].id
	// A node that hands over because it is stopping has no requester, and no time for a write.
	if pb.RequesterOf(ctx) != nil {
		if err := r.audit(ctx, &pb.Audit{Action: "leader.transfer", Target: c.nameOf(id)}); err != nil {
			return err
		}
	}
	c.log.Info("handing over leadership", "to", c.nameOf(id))
	_, err := await(ctx, r.engine, func() raft.Future {
		return r.raft.LeadershipTransferToServer(raft.ServerID(id), raft.ServerAddress(id))
	})
	// The library reports success for any loss of leadership, so the caller has to see who leads now.
	return errors.Join(err, errNotLeader)
}

// abdicate hands over leadership if this node has it, and waits for the successor.
func (c *Cluster) abdicate() {
	leading := c.reign.Load()
	if leading == nil || len(leading.voters()) == 1 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), surveyTimeout+3*c.config.ElectionTimeout)
	defer cancel()
	if err := leading.transferTo(ctx, ""); !errors.Is(err, errNotLeader) {
		c.log.Warn("cannot hand over leadership", "error", err)
		return
	}
	// With one voter down, the successor needs this node's vote.
	for leader := leading.leader(); (leader == "" || leader == c.id) && pause(ctx, retryGap); {
		leader = leading.leader()
	}
}
