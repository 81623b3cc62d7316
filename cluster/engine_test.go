package cluster

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/hashicorp/raft"

	"github.com/skifflinks/skiff/fsm"
)

// installSnapshot has "b" send a state that ends at an index and a term, as the leader of term 3.
func (r *rig) installSnapshot(index, term uint64) {
	t, b := r.t, r.peers["b"]
	membership := raft.EncodeConfiguration(configurationOf([]string{"a", "b"}))
	state, machine := emptyState(t)
	_, err := machine.Apply([]fsm.Entry{{Index: index, Term: term, Data: membership, Membership: true}})
	succeed(t, err)
	exported, err := state.Export()
	succeed(t, err)
	var archive bytes.Buffer
	succeed(t, errors.Join(exported.Send(&archive), exported.Close()))

	var reply raft.InstallSnapshotResponse
	succeed(t, b.InstallSnapshot("a", "a", &raft.InstallSnapshotRequest{
		RPCHeader: b.header(), SnapshotVersion: raft.SnapshotVersionMax, Term: 3, LastLogIndex: index, LastLogTerm: term,
		Configuration: membership, ConfigurationIndex: index, Size: int64(archive.Len()),
	}, &reply, &archive))
	if !reply.Success {
		t.Fatal("the snapshot was refused")
	}
}

func TestASnapshotOverrulesALogThatDoesNotContinueIt(t *testing.T) {
	// The log holds the entries up to 20, of term 2 and not committed.
	for _, c := range []struct {
		name        string
		index, term uint64
		wantLast    uint64
		wantRestart bool
	}{
		{"the log continues it", 10, 2, 20, false},
		{"the log conflicts with it", 10, 3, 0, true},
		{"the log ends before it", 30, 3, 0, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, "b")
			b := r.peers["b"]
			request := &raft.AppendEntriesRequest{RPCHeader: b.header(), Term: 2, PrevLogEntry: 1, PrevLogTerm: 1}
			for index := uint64(2); index <= 20; index++ {
				request.Entries = append(request.Entries, &raft.Log{Index: index, Term: 2, Type: raft.LogNoop})
			}
			succeed(t, b.AppendEntries("a", "a", request, new(raft.AppendEntriesResponse)))

			r.installSnapshot(c.index, c.term)

			last, err := r.log.LastIndex()
			succeed(t, err)
			if last != c.wantLast {
				t.Errorf("the log ends at %d, want %d", last, c.wantLast)
			}
			var reason error
			if len(r.failed) > 0 {
				reason = <-r.failed
			}
			if errors.Is(reason, errRestart) != c.wantRestart {
				t.Errorf("the engine failed with %v; want a restart: %t", reason, c.wantRestart)
			}
		})
	}
}

func TestATransferThatNeverEndsRestartsRaft(t *testing.T) {
	r := newRig(t, "b")
	r.elect()
	begun := make(chan struct{}, 1)
	r.peers["b"].play(func(call raft.RPC) bool {
		_, isTransfer := call.Command.(*raft.TimeoutNowRequest)
		if isTransfer {
			begun <- struct{}{}
		}
		return isTransfer
	})
	r.raft.LeadershipTransferToServer("b", "b")
	receive(t, begun, "the transfer")
	// The library keeps its long timeout, so by the node's own the transfer is soon overdue.
	r.cluster.config.ElectionTimeout = time.Millisecond

	r.workers.Go(func() { _, _ = r.append(r.ctx, nil) })

	if reason := receive(t, r.failed, "the engine to give up"); !errors.Is(reason, errRestart) {
		t.Errorf("the engine failed with %v, want a restart", reason)
	}
}
