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

// serveReadIndex answers one ReadIndex request. Links are looked up even if the leadership
// cannot be confirmed: a link that exists is a sound answer from any node.
func (l *leaderState) serveReadIndex(ctx context.Context, request *readIndexRequest) (*readIndexReply, error) {
	ctx, cancel := withCancelFrom(ctx, l.ctx)
	defer cancel()
	c := l.cluster
	reply := &readIndexReply{}
	if index, err := l.readIndex(ctx, request); err == nil {
		reply.Index = index
	}
	if request.WantsSettings {
		reply.Settings = c.machine.Settings()
	}
	var path link.Path
	err := c.config.Store.Read(func(view *store.View) {
		for i, miss := range request.Misses {
			if path.Set(miss.Path) && c.machine.MayHaveCreated(&path, request.Applied) {
				if found, segments := c.machine.Route(view, miss.Domain, &path); found != nil {
					marks := uint32(c.machine.Marks(view, found))
					reply.Found = append(reply.Found, &pb.Found{Miss: uint32(i), Link: found, Marks: &marks, Segments: uint32(segments)})
				}
			}
		}
	})
	return reply, err
}

// readIndex returns an index that this node has applied, and that covers every
// write acknowledged before the request was sent. It writes nothing.
//
// This is Raft's ReadIndex, with a poll of terms in place of a round of
// heartbeats. A newer leader needs a majority to have moved past this term. So
// if a majority of voters is seen not to have, after the request was sent, then
// no newer leader had committed anything before it.
//
// Say A leads term 7, among the voters A, B and C. B's request carries B's own
// term, 7. That makes two of three, so A answers without calling anyone. With
// five voters, or a request from a non-voter or from A itself, the count falls
// short and A polls the voters. If B and C say 8, A has been deposed, and fails.
//
// The library's VerifyLeader does not show this: it counts non-voters, and
// replies to earlier calls.
func (l *leaderState) readIndex(ctx context.Context, request *readIndexRequest) (uint64, error) {
	index := l.raft.CommitIndex()
	if l.raft.CurrentTerm() != l.term {
		return 0, errUnconfirmed
	}
	voters := l.voters()
	agreeing := 0
	for _, voter := range voters {
		isAgreeingSender := voter == request.Node && l.agrees(request.Term)
		if voter == l.cluster.id() || isAgreeingSender {
			agreeing++
		}
	}
	if agreeing < quorum(len(voters)) {
		confirmed := make(chan bool, 1)
		if !l.confirmations.Push(confirmed, 1) {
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
	return index, l.cluster.machine.Await(ctx, index)
}

// agrees takes a voter's term, or zero if its Raft is stopped.
func (l *leaderState) agrees(term uint64) bool { return term != 0 && term <= l.term }

// confirmLeadership polls the voters once for all the requests that were waiting. One that arrives
// during a poll waits for the next, since a voter may have replied before it was sent.
func (l *leaderState) confirmLeadership() {
	for waiting := l.confirmations.Take(l.ctx); waiting != nil; waiting = l.confirmations.Take(l.ctx) {
		confirmed := l.pollTerms()
		for _, result := range waiting {
			result <- confirmed
		}
	}
}

func (l *leaderState) pollTerms() bool {
	ctx, cancel := context.WithTimeout(l.ctx, 2*l.cluster.config.ElectionTimeout)
	defer cancel()
	voters := l.voters()
	votes := make(chan bool, len(voters))
	for _, voter := range voters {
		go func() {
			reply, err := l.cluster.peer(voter).Term(ctx, &pb.TermRequest{})
			votes <- err == nil && l.agrees(reply.Term)
		}()
	}
	missing := quorum(len(voters))
	for range voters {
		if agrees := <-votes; agrees {
			missing--
		}
		if missing == 0 {
			return true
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
