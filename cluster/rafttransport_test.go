package cluster

import (
	"errors"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/raft"
)

// farIndex marks an append as the test's own, since the rig's log never gets that long.
const farIndex = 1000

func ownAppend(call raft.RPC) (*raft.AppendEntriesRequest, bool) {
	request, isAppend := call.Command.(*raft.AppendEntriesRequest)
	return request, isAppend && request.PrevLogEntry == farIndex
}

func TestHeartbeatsQueueLikeAnyOtherCall(t *testing.T) {
	r := newRig(t, "b")
	var tookShortcut atomic.Bool
	r.transport.SetHeartbeatHandler(func(call raft.RPC) {
		tookShortcut.Store(true)
		call.Respond(new(raft.AppendEntriesResponse), nil)
	})
	b := r.peers["b"]
	heartbeat := &raft.AppendEntriesRequest{RPCHeader: b.header(), Term: 5}
	succeed(t, b.AppendEntries("a", "a", heartbeat, new(raft.AppendEntriesResponse)))
	if tookShortcut.Load() {
		t.Error("the heartbeat was handled off Raft's main goroutine")
	}
	if term := r.raft.CurrentTerm(); term != heartbeat.Term {
		t.Errorf("the term is %d, want the heartbeat's", term)
	}
}

func TestAppendsAreNotPipelined(t *testing.T) {
	_, err := newRig(t, "b").transport.AppendEntriesPipeline("b", "b")
	if !errors.Is(err, raft.ErrPipelineReplicationNotSupported) {
		t.Errorf("asking for a pipeline gave %v, want it refused", err)
	}
}

func TestAFailingAppendIsRepeatedBelowTheLibrary(t *testing.T) {
	// More than redial alone would put up with.
	const failures = 3 * (pooledConns + 1)
	for _, c := range []struct {
		name      string
		to        raft.ServerID
		termsAgo  uint64
		delivered bool
	}{
		{"until the peer is back", "b", 0, true},
		{"but not for a term that is over", "b", 1, false},
		{"nor to a node that is no member", "removed", 0, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, "b")
			r.addPeer("removed")
			leading := r.elect()
			attempts := 0
			r.peers[string(c.to)].play(func(call raft.RPC) bool {
				if _, isOwn := ownAppend(call); !isOwn || attempts == failures {
					return false
				}
				attempts++
				call.Respond(new(raft.AppendEntriesResponse), errors.New("out of order"))
				return true
			})
			request := &raft.AppendEntriesRequest{Term: leading.term - c.termsAgo, PrevLogEntry: farIndex}
			err := r.transport.AppendEntries(c.to, raft.ServerAddress(c.to), request, new(raft.AppendEntriesResponse))
			if delivered := err == nil; delivered != c.delivered {
				t.Errorf("the library got %v; want the append delivered: %t", err, c.delivered)
			}
		})
	}
}

func TestAVoteIsNotLostOnAConnectionFromBeforeARestart(t *testing.T) {
	for name, ask := range map[string]func(*raftTransport) error{
		"pre-vote": func(via *raftTransport) error {
			return via.RequestPreVote("b", "b", new(raft.RequestPreVoteRequest), new(raft.RequestPreVoteResponse))
		},
		"vote": func(via *raftTransport) error {
			return via.RequestVote("b", "b", new(raft.RequestVoteRequest), new(raft.RequestVoteResponse))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "b")
			succeed(t, ask(r.transport))
			succeed(t, r.peers["b"].Close())
			r.addPeer("b")
			if err := ask(r.transport); err != nil {
				t.Errorf("after the peer's restart: %v", err)
			}
		})
	}
}

func TestAFollowerIsToldOfACommitWithoutTheLibrarysTimer(t *testing.T) {
	r := newRig(t, "b")
	r.elect()
	appends := make(chan *raft.AppendEntriesRequest, 1000)
	r.peers["b"].play(func(call raft.RPC) bool {
		if request, isAppend := call.Command.(*raft.AppendEntriesRequest); isAppend {
			appends <- request
		}
		return false
	})
	// On a machine that stalls, the timer may come first now and then.
	for range 5 {
		r.commit()
		told := receive(t, appends, "the entry")
		for told.LeaderCommitIndex < r.raft.LastIndex() {
			told = receive(t, appends, "the commit index")
		}
		if isAnnouncement := told.Leader == nil; isAnnouncement { //nolint:staticcheck // Only the library sets it.
			return
		}
	}
	t.Error("the follower heard of each commit from the library")
}

func TestAnAppendCommitsNoMoreThanItVouchesFor(t *testing.T) {
	r := newRig(t, "b")
	told := make(chan uint64, 1)
	r.peers["b"].play(func(call raft.RPC) bool {
		if request, isOwn := ownAppend(call); isOwn {
			told <- request.LeaderCommitIndex
		}
		return false
	})
	two := []*raft.Log{{Index: farIndex + 1, Term: 1}, {Index: farIndex + 2, Term: 1}}
	for _, c := range []struct {
		entries         []*raft.Log
		committed, want uint64
	}{
		{nil, farIndex + 9, farIndex},
		{two, farIndex + 9, farIndex + 2},
		{two, farIndex + 1, farIndex + 1},
	} {
		request := &raft.AppendEntriesRequest{
			Term: 1, PrevLogEntry: farIndex, Entries: c.entries, LeaderCommitIndex: c.committed,
		}
		succeed(t, r.transport.AppendEntries("b", "b", request, new(raft.AppendEntriesResponse)))
		if got := <-told; got != c.want {
			t.Errorf("with %d entries and %d committed, the follower was told %d, want %d",
				len(c.entries), c.committed, got, c.want)
		}
	}
}
