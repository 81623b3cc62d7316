package cluster

import (
	"context"
	"errors"
	"testing"

	"github.com/hashicorp/raft"
	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/pb"
)

// stance is what a peer says of its term.
type stance int

const (
	sameTerm stance = iota
	olderTerm
	newerTerm
	raftStopped
	unreachable
	hung
)

func (s stance) term(leaders uint64) uint64 {
	return map[stance]uint64{sameTerm: leaders, olderTerm: leaders - 1, newerTerm: leaders + 1}[s]
}

func (s stance) calls(leaders uint64) scriptedCalls {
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
	type stances map[string]stance
	for _, c := range []struct {
		name string
		// voters are those beside the leader, as its poll finds them. The non-voter "n" always agrees.
		voters stances
		// asker sends its term with the question.
		asker     string
		askerSays stance
		confirmed bool
	}{
		{"both voters agree", stances{"b": sameTerm, "c": sameTerm}, "", 0, true},
		{"one voter is enough", stances{"b": sameTerm, "c": unreachable}, "", 0, true},
		{"a hung voter is not waited for", stances{"b": hung, "c": sameTerm}, "", 0, true},
		{"a voter in an older term agrees", stances{"b": olderTerm, "c": newerTerm}, "", 0, true},
		{"the leader's term is stale", stances{"b": newerTerm, "c": newerTerm}, "", 0, false},
		{"only the non-voter answers", stances{"b": unreachable, "c": unreachable}, "", 0, false},
		{"the non-voter is no tie-breaker", stances{"b": unreachable}, "n", sameTerm, false},
		{"the voters' Raft is stopped", stances{"b": raftStopped, "c": raftStopped}, "", 0, false},

		{"a voter's question needs no poll", stances{"b": unreachable, "c": unreachable}, "b", sameTerm, true},
		{"the asker is in a newer term", stances{"b": newerTerm, "c": unreachable}, "b", newerTerm, false},
		{"the asker's Raft is stopped", stances{"b": raftStopped, "c": unreachable}, "b", raftStopped, false},
		{"another voter stands in for a stopped asker", stances{"b": raftStopped, "c": sameTerm}, "b", raftStopped, true},
		{"the asker does not vote", stances{"b": unreachable, "c": unreachable}, "n", sameTerm, false},
		{"the leader asks itself", stances{"b": unreachable, "c": unreachable}, "a", sameTerm, false},

		{"two of four", stances{"b": sameTerm, "c": newerTerm, "d": newerTerm}, "b", sameTerm, false},
		{"three of five", stances{"b": sameTerm, "c": sameTerm, "d": newerTerm, "e": hung}, "b", sameTerm, true},
		{"two of five", stances{"b": sameTerm, "c": newerTerm, "d": raftStopped, "e": unreachable}, "b", sameTerm, false},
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

			answer, err := leading.answer(t.Context(), &pb.Question{Node: c.asker, Term: c.askerSays.term(leading.term)})
			succeed(t, err)
			var want uint64
			if c.confirmed {
				want = r.raft.LastIndex()
			}
			if answer.Index != want {
				t.Errorf("the read index is %d, want %d", answer.Index, want)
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

	_, err := leading.readIndex(t.Context(), &pb.Question{Node: "b", Term: leading.term})
	if !errors.Is(err, errUnconfirmed) {
		t.Errorf("got %v, want %v", err, errUnconfirmed)
	}
}

func TestAnswersFromBeforeAQuestionDoNotConfirmIt(t *testing.T) {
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
	// The voter's answer is on its way when it moves to a newer term, and the second question comes.
	leading.confirmations.Push(late, 1)
	terms <- leading.term
	terms <- leading.term + 1

	if !receive(t, early, "the first result") {
		t.Error("the question from before the poll is not confirmed")
	}
	if receive(t, late, "the second result") {
		t.Error("the question from during the poll is confirmed by it")
	}
}
