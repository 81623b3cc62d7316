package cluster

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"github.com/skifflinks/skiff/internal/pb"
)

const (
	pooledConns = 3
	redialGap   = 50 * time.Millisecond
	// announceDelay lets the next append carry the commit index, if one is coming anyway.
	announceDelay = 2 * time.Millisecond
)

// raftTransport is the library's transport with its known faults worked around.
// It embeds the concrete type, since the library turns pre-vote off if a
// wrapper hides that method.
type raftTransport struct {
	*raft.NetworkTransport
	engine *engine
	raft   atomic.Pointer[raft.Raft]

	inbox      chan raft.RPC
	closeInbox context.CancelFunc

	announcers sync.WaitGroup
	mu         sync.Mutex
	followers  map[raft.ServerID]*follower
}

// follower is what a peer is known to hold.
type follower struct {
	// matched is an append without entries that the peer will accept, with the commit index it was last told.
	matched    raft.AppendEntriesRequest
	appending  bool
	announcing bool
}

func newRaftTransport(e *engine, logger hclog.Logger) *raftTransport {
	stream := raftStream{
		Endpoint: e.cluster.port.Open(pb.Hello_CHANNEL_RAFT),
		timeout:  max(2*time.Second, 6*e.cluster.config.ElectionTimeout),
	}
	// Not the engine's context, since Raft goes on answering calls for a while after that has ended.
	open, closeInbox := context.WithCancel(context.Background())
	t := &raftTransport{
		engine: e, followers: map[raft.ServerID]*follower{},
		inbox: make(chan raft.RPC), closeInbox: closeInbox,
		NetworkTransport: raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
			Stream: stream, Logger: logger, MaxPool: pooledConns, MsgpackUseNewTimeFormat: true,
			// The library's pipeline deadlocks after a rejected append (hashicorp/raft#612).
			MaxRPCsInFlight: 1,
		}),
	}
	go t.passCalls(open.Done())
	return t
}

// SetHeartbeatHandler does nothing, so heartbeats queue like any other call.
// The library's shortcut changes the term off its main goroutine, and logs can
// diverge (hashicorp/raft#695).
func (*raftTransport) SetHeartbeatHandler(func(raft.RPC)) {}

// redial repeats a call that failed on a pooled connection to a peer which has
// since restarted. Losing a vote that way would cost a whole election round.
func redial(call func() error) error {
	err := call()
	for range pooledConns {
		_, unreachable := errors.AsType[dialError](err)
		if err == nil || unreachable || errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
		err = call()
	}
	return err
}

// call is redial for a node that is sound. Any other asks for no vote, and sends no heartbeat.
func (t *raftTransport) call(call func() error) error {
	if err := t.engine.unsound(); err != nil {
		return err
	}
	return redial(call)
}

func (t *raftTransport) RequestPreVote(
	id raft.ServerID, to raft.ServerAddress, request *raft.RequestPreVoteRequest, reply *raft.RequestPreVoteResponse,
) error {
	return t.call(func() error { return t.NetworkTransport.RequestPreVote(id, to, request, reply) })
}

func (t *raftTransport) RequestVote(
	id raft.ServerID, to raft.ServerAddress, request *raft.RequestVoteRequest, reply *raft.RequestVoteResponse,
) error {
	return t.call(func() error { return t.NetworkTransport.RequestVote(id, to, request, reply) })
}

func (t *raftTransport) TimeoutNow(
	id raft.ServerID, to raft.ServerAddress, request *raft.TimeoutNowRequest, reply *raft.TimeoutNowResponse,
) error {
	return t.call(func() error { return t.NetworkTransport.TimeoutNow(id, to, request, reply) })
}

// AppendEntries keeps trying an unreachable peer itself. After a few failures
// the library would wait ten seconds between tries, even once the peer is back.
func (t *raftTransport) AppendEntries(
	id raft.ServerID, to raft.ServerAddress, request *raft.AppendEntriesRequest, reply *raft.AppendEntriesResponse,
) error {
	send := func() error { return t.NetworkTransport.AppendEntries(id, to, request, reply) }
	if isHeartbeat := request.PrevLogEntry == 0 && len(request.Entries) == 0; isHeartbeat {
		return t.call(send)
	}
	if err := t.engine.checkOutgoing(request.Entries); err != nil {
		return err
	}
	matched := raft.AppendEntriesRequest{
		RPCHeader: request.RPCHeader, Term: request.Term,
		PrevLogEntry: request.PrevLogEntry, PrevLogTerm: request.PrevLogTerm,
	}
	if n := len(request.Entries); n > 0 {
		matched.PrevLogEntry, matched.PrevLogTerm = request.Entries[n-1].Index, request.Entries[n-1].Term
	}
	// A follower commits up to the end of its log, even the part that this append does not vouch for.
	request.LeaderCommitIndex = min(request.LeaderCommitIndex, matched.PrevLogEntry)
	matched.LeaderCommitIndex = request.LeaderCommitIndex

	t.update(id, func(f *follower) { f.appending = true })
	err := redial(send)
	for err != nil && t.replicates(id, request.Term) && pause(t.engine.ctx, redialGap) {
		err = redial(send)
	}
	t.update(id, func(f *follower) {
		f.appending = false
		if err == nil && reply.Success {
			f.matched = matched
			t.announceTo(id, f)
		}
	})
	return err
}

func (t *raftTransport) update(id raft.ServerID, change func(*follower)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.followers[id] == nil {
		t.followers[id] = &follower{}
	}
	change(t.followers[id])
}

// replicates reports whether this node is still the leader of a term, and the peer a member.
func (t *raftTransport) replicates(id raft.ServerID, term uint64) bool {
	r := t.raft.Load()
	if r == nil || r.State() != raft.Leader || r.CurrentTerm() != term {
		return false
	}
	servers := r.GetConfiguration().Configuration().Servers
	return slices.ContainsFunc(servers, func(s raft.Server) bool { return s.ID == id })
}

// announceCommit tells followers of a new commit index. The library sends it
// only with the next entry or on a timer, so a read on a follower would wait
// for that timer, and a short timer would keep an idle cluster busy.
func (t *raftTransport) announceCommit() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for id, f := range t.followers {
		t.announceTo(id, f)
	}
}

// commitUpdate returns the append that would tell a follower more than it knows, if there is one.
func (t *raftTransport) commitUpdate(id raft.ServerID, f *follower) (raft.AppendEntriesRequest, bool) {
	r, request := t.raft.Load(), f.matched
	if r == nil || f.appending {
		return request, false
	}
	request.LeaderCommitIndex = min(r.CommitIndex(), request.PrevLogEntry)
	// The term is checked after the index is read: a later term's index would vouch for other entries.
	return request, request.LeaderCommitIndex > f.matched.LeaderCommitIndex && t.replicates(id, request.Term)
}

// announceTo needs t.mu.
func (t *raftTransport) announceTo(id raft.ServerID, f *follower) {
	if _, due := t.commitUpdate(id, f); f.announcing || !due {
		return
	}
	f.announcing = true
	t.announcers.Go(func() {
		for due := true; due; {
			time.Sleep(announceDelay)
			var request raft.AppendEntriesRequest
			t.update(id, func(f *follower) {
				request, due = t.commitUpdate(id, f)
				if due {
					f.matched = request
				}
				f.announcing = due
			})
			if due {
				// The library's timer makes up for a loss.
				_ = t.NetworkTransport.AppendEntries(id, raft.ServerAddress(id), &request, new(raft.AppendEntriesResponse))
			}
		}
	})
}
