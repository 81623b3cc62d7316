package cluster

import (
	"slices"

	"github.com/hashicorp/raft"
)

// Consumer gives Raft the calls of its peers, as passCalls has prepared them.
func (t *raftTransport) Consumer() <-chan raft.RPC { return t.inbox }

// Close may be called more than once.
func (t *raftTransport) Close() error {
	t.closeInbox()
	return t.NetworkTransport.Close()
}

// passCalls ends once closed is. The library's own handlers then give up on any call that is left unanswered.
func (t *raftTransport) passCalls(closed <-chan struct{}) {
	for {
		var call raft.RPC
		select {
		case call = <-t.NetworkTransport.Consumer():
		case <-closed:
			return
		}
		if request, isAppend := call.Command.(*raft.AppendEntriesRequest); isAppend {
			skipTrimmed(request, t.trimmedUpTo(request.Term))
		}
		select {
		case t.inbox <- call:
		case <-closed:
			return
		}
	}
}

// trimmedUpTo returns the index up to which entries are no longer in the log, and are committed, so that the leader of a term
// has the same. That is not known of a leader who is older than the state.
func (t *raftTransport) trimmedUpTo(term uint64) uint64 {
	r := t.raft.Load()
	if r == nil || term < t.engine.cluster.machine.Progress().Term {
		return 0
	}
	applied := r.AppliedIndex()
	if first, _ := t.engine.log.bounds(); first > 0 {
		return min(applied, first-1)
	}
	return applied
}

// skipTrimmed takes out of an append what the library would look up in vain. It would reject the append, and the leader
// would go further back: entry by entry to the start of its log, and for ever if that is entry 1.
func skipTrimmed(request *raft.AppendEntriesRequest, trimmed uint64) {
	if request.PrevLogEntry > trimmed {
		return
	}
	vouched := request.PrevLogEntry + uint64(len(request.Entries))
	request.LeaderCommitIndex = min(request.LeaderCommitIndex, vouched)
	request.Entries = slices.DeleteFunc(request.Entries, func(entry *raft.Log) bool { return entry.Index <= trimmed })
	// The library compares no previous entry at index 0.
	request.PrevLogEntry = 0
	request.PrevLogTerm = 0
}
