package cluster

import (
	"context"
	"errors"

	"github.com/hashicorp/raft"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

var errUnconfirmed = errors.New("a majority did not confirm the leader")

// answer serves one Question. Links are looked up even if the leadership
// cannot be confirmed: a link that exists is a sound answer from any node.
func (r *reign) answer(ctx context.Context, question *pb.Question) (*pb.Answer, error) {
	ctx, cancel := within(ctx, r.ctx)
	defer cancel()
	c, answer := r.cluster, &pb.Answer{}
	if index, err := r.readIndex(ctx, question); err == nil {
		answer.Index = index
	}
	var path link.Path
	err := c.config.Store.Read(func(view *store.View) {
		for i, miss := range question.Misses {
			if path.Set(miss.Path) && c.machine.MayHaveCreated(&path, question.Applied) {
				if found := view.Lookup(miss.Domain, &path).Link; found != nil {
					answer.Found = append(answer.Found, &pb.Found{Miss: uint32(i), Link: found})
				}
			}
		}
	})
	return answer, err
}

// readIndex returns an index that this node has applied, and that covers every
// write acknowledged before the question was put. It writes nothing.
//
// A newer leader needs a majority to have moved past this term. So if a
// majority of voters is seen not to have, after the question, then no newer
// leader had committed anything before it. The library's VerifyLeader does not
// show this: it counts non-voters, and answers to earlier calls.
func (r *reign) readIndex(ctx context.Context, question *pb.Question) (uint64, error) {
	index := r.raft.CommitIndex()
	if r.raft.CurrentTerm() != r.term {
		return 0, errUnconfirmed
	}
	voters, agreeing := r.voters(), 0
	for _, voter := range voters {
		if voter == r.cluster.id || voter == question.Node && r.agrees(question.Term) {
			agreeing++
		}
	}
	if agreeing < quorum(len(voters)) {
		confirmed := make(chan bool, 1)
		if !r.confirmations.Push(confirmed, 1) {
			return 0, errBusy
		}
		select {
		case ok := <-confirmed:
			if !ok {
				return 0, errUnconfirmed
			}
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
	return index, r.cluster.machine.Await(ctx, index)
}

// agrees takes a voter's term, or zero if its Raft is stopped.
func (r *reign) agrees(term uint64) bool { return term != 0 && term <= r.term }

// confirmLeadership polls the voters once for all the questions that were waiting.
func (r *reign) confirmLeadership() {
	for waiting := r.confirmations.Take(r.ctx); waiting != nil; waiting = r.confirmations.Take(r.ctx) {
		confirmed := r.pollTerms()
		for _, result := range waiting {
			result <- confirmed
		}
	}
}

func (r *reign) pollTerms() bool {
	ctx, cancel := context.WithTimeout(r.ctx, 2*r.cluster.config.ElectionTimeout)
	defer cancel()
	voters := r.voters()
	votes := make(chan bool, len(voters))
	for _, voter := range voters {
		go func() {
			reply, err := r.cluster.peer(voter).Term(ctx, &pb.TermRequest{})
			votes <- err == nil && r.agrees(reply.Term)
		}()
	}
	missing := quorum(len(voters))
	for range voters {
		if <-votes {
			if missing--; missing == 0 {
				return true
			}
		}
	}
	return false
}

func (e *engine) voters() []string {
	var voters []string
	for _, server := range e.raft.GetConfiguration().Configuration().Servers {
		if server.Suffrage == raft.Voter {
			voters = append(voters, string(server.ID))
		}
	}
	return voters
}

func quorum(voters int) int { return voters/2 + 1 }
