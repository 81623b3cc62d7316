package cluster

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/peer/batchqueue"
	"github.com/skifflinks/skiff/link"
)

const (
	// askPatience outlasts a failover, and leaves a create time for its write.
	askPatience = 3 * time.Second
	// A query weighs the bytes of its path, and queryWeight more.
	queryWeight       = 32
	maxQuestionWeight = 64 << 10
	maxWaitingWeight  = 1 << 20

	notRead = "try again, or try another node"
)

// asker sends all queries that are waiting to the leader as one Question.
type asker struct{ queue *batchqueue.Queue[*query] }

func newAsker() asker { return asker{batchqueue.NewQueue[*query](maxWaitingWeight, maxQuestionWeight)} }

// query is a miss, or with no miss a request for a read index.
type query struct {
	miss     *pb.Miss
	applied  uint64
	deadline time.Time
	done     chan struct{}
	index    uint64
	found    *pb.Link
	err      error
}

// Find asks the leader for a link that this node did not find in a state at
// least as new as applied. It returns nil only if no such link had been
// acknowledged when it was called. It gives up within a few seconds.
func (c *Cluster) Find(domain uint32, path string, applied uint64) (*pb.Link, error) {
	q := &query{miss: &pb.Miss{Domain: domain, Path: path}, applied: applied}
	if err := c.ask(context.Background(), q); err != nil {
		return nil, err
	}
	return q.found, nil
}

// Barrier returns when this node has applied every write that was acknowledged before the call.
func (c *Cluster) Barrier(ctx context.Context) error {
	if c.trouble.Load() != nil {
		return c.unavailable(errNoLeader, notRead)
	}
	index, err := c.readIndex(ctx)
	if err != nil {
		return err
	}
	if c.machine.Await(ctx, index) != nil {
		return c.unavailable(errors.New("this node is still catching up"), notRead)
	}
	return nil
}

func (c *Cluster) readIndex(ctx context.Context) (uint64, error) {
	q := &query{applied: math.MaxUint64}
	if err := c.ask(ctx, q); err != nil {
		return 0, err
	}
	return q.index, nil
}

// ask fills in q, unless it returns an error. After an error q may still be written to, and must not be read.
func (c *Cluster) ask(ctx context.Context, q *query) error {
	q.deadline = time.Now().Add(askPatience)
	q.done = make(chan struct{})
	if !c.asks.queue.Push(q, len(q.miss.GetPath())+queryWeight) {
		return link.Errorf(link.Unavailable, "this node has too many reads waiting; %s", notRead)
	}
	select {
	case <-q.done:
		return q.err
	case <-time.After(time.Until(q.deadline)):
		if c.router.get().leader == "" {
			return c.unavailable(errNoLeader, notRead)
		}
		return c.unavailable(errLeaderTimeout, notRead)
	case <-ctx.Done():
		return c.unavailable(errLeaderTimeout, notRead)
	case <-c.stopped:
		return c.unavailable(errors.New("this node is stopping"), notRead)
	}
}

// askLeader tries each batch until its last deadline. A caller whose own comes sooner stops waiting by itself.
func (c *Cluster) askLeader(ctx context.Context) {
	for queries := c.asks.queue.Take(ctx); queries != nil; queries = c.asks.queue.Take(ctx) {
		latest := slices.MaxFunc(queries, func(a, b *query) int { return a.deadline.Compare(b.deadline) })
		bounded, cancel := context.WithDeadline(ctx, latest.deadline)
		err := c.callLeader(bounded, func(ctx context.Context, leader pb.PeerClient) (err error) {
			queries, err = c.putQuestion(ctx, leader, queries)
			return err
		})
		cancel()
		if err != nil {
			err = c.unavailable(err, notRead)
		}
		for _, q := range queries {
			q.err = err
			close(q.done)
		}
	}
}

// putQuestion finishes the queries whose links the leader has, and returns the
// rest. Those are answered too if there is no error: their links are absent.
func (c *Cluster) putQuestion(ctx context.Context, leader pb.PeerClient, queries []*query) ([]*query, error) {
	question := &pb.Question{Node: c.id, Applied: math.MaxUint64}
	var missing []*query
	for _, q := range queries {
		if q.miss != nil {
			missing = append(missing, q)
			question.Misses = append(question.Misses, q.miss)
			question.Applied = min(question.Applied, q.applied)
		}
	}
	if running := c.engine.Load(); running != nil {
		question.Term = running.raft.CurrentTerm()
	}
	answer, err := leader.Ask(ctx, question)
	if err != nil {
		return queries, err
	}
	for _, found := range answer.Found {
		missing[found.Miss].found = found.Link
	}
	queries = slices.DeleteFunc(queries, func(q *query) bool {
		if q.index = answer.Index; q.found == nil {
			return false
		}
		close(q.done)
		return true
	})
	if answer.Index == 0 && len(queries) > 0 {
		return queries, errUnconfirmed
	}
	return queries, nil
}
