package cluster

import (
	"context"
	"errors"
	"testing"

	"github.com/hashicorp/raft"
	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/pb"
)

// peerTerm is what a peer says of its term.
type peerTerm int

const (
	sameTerm peerTerm = iota
	olderTerm
	newerTerm
	raftStopped
	unreachable
	hung
)

func (s peerTerm) term(leaders uint64) uint64 {
	return map[peerTerm]uint64{sameTerm: leaders, olderTerm: leaders - 1, newerTerm: leaders + 1}[s]
}

func (s peerTerm) calls(leaders uint64) scriptedCalls {
	return func(ctx context.Context, _ any) (proto.Message, error) {
		switch s {
		case unreachable:
			return nil, errors.New("connection refused")
		case hung:
			<-ctx.Done()
			return nil, ctx.Err()
		default:
			return &pb.TermReply{Term: s.term(leaders)}, nil
		}
	}
}

// The peers accept every append throughout, so the library's VerifyLeader would confirm each of these.
func TestOnlyAMajorityOfVotersConfirmsTheLeader(t *testing.T) {
	type peerTerms map[string]peerTerm
	for _, c := range []struct {
		name string
		// voters are those beside the leader, as its poll finds them. The non-voter "n" always agrees.
		voters peerTerms
		// sender sends its term with the request.
		sender     string
		senderSays peerTerm
		confirmed  bool
	}{
		{"both voters agree", peerTerms{"b": sameTerm, "c": sameTerm}, "", 0, true},
		{"one voter is enough", peerTerms{"b": sameTerm, "c": unreachable}, "", 0, true},
		{"a hung voter is not waited for", peerTerms{"b": hung, "c": sameTerm}, "", 0, true},
		{"a voter in an older term agrees", peerTerms{"b": olderTerm, "c": newerTerm}, "", 0, true},
		{"the leader's term is stale", peerTerms{"b": newerTerm, "c": newerTerm}, "", 0, false},
		{"only the non-voter answers", peerTerms{"b": unreachable, "c": unreachable}, "", 0, false},
		{"the non-voter is no tie-breaker", peerTerms{"b": unreachable}, "n", sameTerm, false},
		{"the voters' Raft is stopped", peerTerms{"b": raftStopped, "c": raftStopped}, "", 0, false},

		{"a voter's request needs no poll", peerTerms{"b": unreachable, "c": unreachable}, "b", sameTerm, true},
		{"the sender is in a newer term", peerTerms{"b": newerTerm, "c": unreachable}, "b", newerTerm, false},
		{"the sender's Raft is stopped", peerTerms{"b": raftStopped, "c": unreachable}, "b", raftStopped, false},
		{"a voter stands in for a stopped sender", peerTerms{"b": raftStopped, "c": sameTerm}, "b", raftStopped, true},
		{"the sender does not vote", peerTerms{"b": unreachable, "c": unreachable}, "n", sameTerm, false},
		{"the leader asks itself", peerTerms{"b": unreachable, "c": unreachable}, "a", sameTerm, false},

		{"two of four", peerTerms{"b": sameTerm, "c": newerTerm, "d": newerTerm}, "b", sameTerm, false},
		{"three of five", peerTerms{"b": sameTerm, "c": sameTerm, "d": newerTerm, "e": hung}, "b", sameTerm, true},
		{"two of five", peerTerms{"b": sameTerm, "c": newerTerm, "d": raftStopped, "e": unreachable}, "b", sameTerm, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			var voters []string
			for id := range c.voters {
				voters = append(voters, id)
			}
			r := newRig(t, voters...)
			leading := r.elect()
			r.addNonvoter("n")
			r.cluster.peers.conns["n"] = sameTerm.calls(leading.term)
			for id, says := range c.voters {
				r.cluster.peers.conns[id] = says.calls(leading.term)
			}
			r.workers.Go(leading.confirmLeadership)

			request := &readIndexRequest{Node: c.sender, Term: c.senderSays.term(leading.term)}
			reply, err := leading.serveReadIndex(t.Context(), request)
			succeed(t, err)
			var want uint64
			if c.confirmed {
				want = r.raft.LastIndex()
			}
			if reply.Index != want {
				t.Errorf("the read index is %d, want %d", reply.Index, want)
			}
		})
	}
}

func TestALeaderThatHasSeenANewerTermConfirmsNothing(t *testing.T) {
	r := newRig(t, "b", "c")
	leading := r.elect()
	c := r.peers["c"]
	heartbeat := &raft.AppendEntriesRequest{RPCHeader: c.header(), Term: leading.term + 1}
	succeed(t, c.AppendEntries("a", "a", heartbeat, new(raft.AppendEntriesResponse)))

	_, err := leading.readIndex(t.Context(), &readIndexRequest{Node: "b", Term: leading.term})
	if !errors.Is(err, errUnconfirmed) {
		t.Errorf("got %v, want %v", err, errUnconfirmed)
	}
}

func TestRepliesFromBeforeARequestDoNotConfirmIt(t *testing.T) {
	r := newRig(t, "b")
	leading := r.elect()
	polled, terms := make(chan struct{}, 2), make(chan uint64, 2)
	r.cluster.peers.conns["b"] = scriptedCalls(func(context.Context, any) (proto.Message, error) {
		polled <- struct{}{}
		return &pb.TermReply{Term: <-terms}, nil
	})
	r.workers.Go(leading.confirmLeadership)
	early, late := make(chan bool, 1), make(chan bool, 1)

	leading.confirmations.Push(early, 1)
	receive(t, polled, "the first poll")
	// The voter's answer is on its way when it moves to a newer term, and the second request comes.
	leading.confirmations.Push(late, 1)
	terms <- leading.term
	terms <- leading.term + 1

	if !receive(t, early, "the first result") {
		t.Error("the request from before the poll is not confirmed")
	}
	if receive(t, late, "the second result") {
		t.Error("the request from during the poll is confirmed by it")
	}
}
