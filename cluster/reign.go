package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/raft"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/peer/batchqueue"
	"github.com/skifflinks/skiff/internal/test/fault"
)

// entriesInFlight lets the leader store one entry while followers store the one before.
const entriesInFlight = 2

var (
	errNotLeader = status.Error(codes.FailedPrecondition, "this node is not the leader")
	errBusy      = status.Error(codes.ResourceExhausted, "the leader has too much waiting")
)

// reign is one term in which this node leads. It begins only when an entry of
// that term has been applied, and the node thus holds all that was committed before.
type reign struct {
	*engine
	term uint64
	// ctx ends with the reign.
	ctx           context.Context
	commits       *batchqueue.Queue[*commit]
	confirmations *batchqueue.Queue[chan bool]
	// managing is held during each change of membership, leader or level.
	managing sync.Mutex
}

// commit is one proposal on its way into the log.
type commit struct {
	proposal []byte
	done     chan struct{}
	outcome  *pb.Outcome
	err      error
}

func (e *engine) leadWhenElected() {
	end := func() {}
	for {
		select {
		case elected := <-e.raft.LeaderCh():
			end()
			if elected {
				ctx, cancel := context.WithCancel(e.ctx)
				var leading sync.WaitGroup
				leading.Go(func() { e.lead(ctx) })
				end = func() {
					cancel()
					leading.Wait()
				}
			}
		case <-e.ctx.Done():
			end()
			return
		}
	}
}

func (e *engine) lead(ctx context.Context) {
	first, err := e.append(ctx, nil)
	for ; err != nil; first, err = e.append(ctx, nil) {
		if !pause(ctx, retryGap) {
			return
		}
	}
	r := &reign{
		engine: e, term: first.term, ctx: ctx,
		commits:       batchqueue.NewQueue[*commit](maxQueuedWeight*8, maxBatchWeight),
		confirmations: batchqueue.NewQueue[chan bool](1<<16, 1<<16),
	}
	e.cluster.reign.Store(r)
	defer e.cluster.reign.Store(nil)
	var duties sync.WaitGroup
	for range entriesInFlight {
		duties.Go(r.packCommits)
	}
	duties.Go(r.confirmLeadership)
	duties.Go(r.tendMembers)
	duties.Wait()
}

// append puts proposals into the log as one entry, and waits until it is applied here.
func (e *engine) append(ctx context.Context, proposals [][]byte) (applied, error) {
	data, err := proto.Marshal(&pb.Entry{Time: e.cluster.config.Now().UnixMilli(), Proposals: proposals})
	if err != nil {
		return applied{}, err
	}
	apply := func() raft.ApplyFuture { return e.raft.Apply(data, 0) }
	future, err := await(ctx, e, apply)
	// A transfer ends within two election timeouts, unless the library has lost
	// track of it and would refuse writes for good (hashicorp/raft#696).
	patience := time.Now().Add(4 * e.cluster.config.ElectionTimeout)
	for ; errors.Is(err, raft.ErrLeadershipTransferInProgress) && pause(ctx, retryGap); future, err = await(ctx, e, apply) {
		if time.Now().After(patience) {
			e.fail(fmt.Errorf("%w: a transfer of leadership never ended", errRestart))
			break
		}
	}
	if err != nil {
		return applied{}, err
	}
	result, _ := future.Response().(applied)
	return result, result.err
}

// packCommits puts all proposals that are waiting into one entry, again and again.
func (r *reign) packCommits() {
	for commits := r.commits.Take(r.ctx); commits != nil; commits = r.commits.Take(r.ctx) {
		proposals := make([][]byte, len(commits))
		for i, waiting := range commits {
			proposals[i] = waiting.proposal
		}
		result, err := r.append(r.ctx, proposals)
		fault.Reach(fault.AfterCommit)
		for i, waiting := range commits {
			if waiting.err = err; err == nil {
				waiting.outcome = result.outcomes[i]
			}
			close(waiting.done)
		}
	}
}

func (r *reign) commit(ctx context.Context, proposal []byte) (*pb.Outcome, error) {
	waiting := &commit{proposal: proposal, done: make(chan struct{})}
	if !r.commits.Push(waiting, len(proposal)) {
		return nil, errBusy
	}
	select {
	case <-waiting.done:
		return waiting.outcome, waiting.err
	case <-r.ctx.Done():
		return nil, raft.ErrLeadershipLost
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
