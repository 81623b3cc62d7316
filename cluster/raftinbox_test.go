package cluster

import (
	"testing"

	"github.com/hashicorp/raft"
)

// offer has "b", as the leader of a term, send the entries of that term after prev up to last, and commit up to an index.
func (r *rig) offer(term, prev, last, commit uint64) (accepted bool) {
	b := r.peers["b"]
	request := &raft.AppendEntriesRequest{RPCHeader: b.header(), Term: term, PrevLogEntry: prev, PrevLogTerm: 3, LeaderCommitIndex: commit}
	for index := prev + 1; index <= last; index++ {
		request.Entries = append(request.Entries, &raft.Log{Index: index, Term: term, Type: raft.LogNoop})
	}
	var reply raft.AppendEntriesResponse
	succeed(r.t, b.AppendEntries("a", "a", request, &reply))
	return reply.Success
}

func TestAnAppendMayReachBackIntoWhatWasTrimmed(t *testing.T) {
	// The state ends at 10. The log holds 11 and 12, of term 3 and not committed, or nothing.
	for _, c := range []struct {
		name                           string
		hasLog                         bool
		term, prev, last               uint64
		wantAccepted                   bool
		wantLast, wantTerm, wantCommit uint64
	}{
		{"from the start", true, 3, 0, 15, true, 15, 3, 15},
		{"from within, to an empty log", false, 3, 5, 15, true, 15, 3, 15},
		{"from the state's end, over a conflict", true, 4, 10, 11, true, 11, 4, 11},
		{"only what was trimmed, which commits nothing after it", true, 4, 2, 8, true, 12, 3, 8},
		{"from a deposed leader", true, 2, 5, 15, false, 12, 3, 0},
		{"past a gap", true, 3, 13, 15, false, 12, 3, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, "b")
			r.installSnapshot(10, 3)
			if c.hasLog && !r.offer(3, 10, 12, 0) {
				t.Fatal("the entries after the snapshot were refused")
			}

			if accepted := r.offer(c.term, c.prev, c.last, 20); accepted != c.wantAccepted {
				t.Errorf("accepted: %t, want %t", accepted, c.wantAccepted)
			}

			first, last := r.log.bounds()
			entry, err := r.log.read(last)
			succeed(t, err)
			if first != 11 || last != c.wantLast || entry.Term != c.wantTerm {
				t.Errorf("the log holds %d to %d and ends in term %d, want 11 to %d and term %d", first, last, entry.Term, c.wantLast, c.wantTerm)
			}
			if commit := r.raft.CommitIndex(); commit != c.wantCommit {
				t.Errorf("the commit index is %d, want %d", commit, c.wantCommit)
			}
		})
	}
}

// A node that has mended itself may hold a state of a later term than it has heard of.
func TestALeaderOlderThanTheStateCannotAppendToIt(t *testing.T) {
	r := newRig(t, "b")
	r.installSnapshot(10, 5)
	if r.offer(3, 5, 15, 0) {
		t.Error("entries of term 3 were put after a state of term 5")
	}
}
