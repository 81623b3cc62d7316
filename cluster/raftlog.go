package cluster

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/test/fault"
)

const (
	// entryOverhead is about what the file spends on an entry beyond its data.
	entryOverhead = 96
	// sizeSamples is how many entries are read to estimate the size of an existing log.
	sizeSamples = 64
	// milestoneGap bounds the number of milestones, and so how exactly the log is trimmed.
	milestoneGap = 4 << 10
)

// raftLog is the Raft file. It also knows about how many bytes follow each
// index, since entries differ in size a thousandfold.
type raftLog struct {
	*raftboltdb.BoltStore
	// cache is the view that Raft reads through, once there is one.
	cache raft.LogStore
	// onFailure hears of each write that failed under Raft.
	onFailure func(error)

	mu         sync.Mutex
	written    uint64
	milestones []milestone
}

// milestone says how many bytes had been written when the log reached an index.
type milestone struct{ index, written uint64 }

func openRaftLog(path string) (*raftLog, error) {
	bolt, err := raftboltdb.New(raftboltdb.Options{
		Path:                    path,
		MsgpackUseNewTimeFormat: true,
		// Trimming makes the free list long, and each commit would otherwise rewrite it.
		BoltOptions: &bbolt.Options{Timeout: time.Second, NoFreelistSync: true, FreelistType: bbolt.FreelistMapType},
	})
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	l := &raftLog{BoltStore: bolt, cache: bolt}
	first, last, err := l.bounds()
	stride := (last-first)/sizeSamples + 1
	for index := first; err == nil && last > 0 && index <= last; index += stride {
		var sample raft.Log
		err = l.GetLog(index, &sample)
		l.count(min(index+stride-1, last), stride*uint64(len(sample.Data)+entryOverhead))
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("read %s: %w", path, err), bolt.Close())
	}
	return l, nil
}

func (l *raftLog) bounds() (first, last uint64, err error) {
	first, firstErr := l.FirstIndex()
	last, lastErr := l.LastIndex()
	return first, last, errors.Join(firstErr, lastErr)
}

func (l *raftLog) count(index, size uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.written += size
	if n := len(l.milestones); n == 0 || l.written-l.milestones[n-1].written >= milestoneGap {
		l.milestones = append(l.milestones, milestone{index, l.written})
	}
}

// trimIndex returns the highest index that has at least keep bytes after it, or zero.
func (l *raftLog) trimIndex(keep uint64) uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	needed := slices.IndexFunc(l.milestones, func(m milestone) bool { return l.written-m.written < keep })
	if needed <= 0 {
		return 0
	}
	return l.milestones[needed-1].index
}

func (l *raftLog) StoreLogs(entries []*raft.Log) error {
	var err error = syscall.ENOSPC
	if !fault.DiskFull() {
		err = l.BoltStore.StoreLogs(entries)
	}
	if err != nil {
		l.onFailure(err)
		return err
	}
	for _, entry := range entries {
		l.count(entry.Index, uint64(len(entry.Data)+entryOverhead))
	}
	return nil
}

func (l *raftLog) DeleteRange(first, last uint64) error {
	if err := l.BoltStore.DeleteRange(first, last); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.milestones = slices.DeleteFunc(l.milestones, func(m milestone) bool { return first <= m.index && m.index <= last })
	return nil
}

// SetUint64 waits out a disk error, because Raft panics if it cannot store its term.
func (l *raftLog) SetUint64(key []byte, value uint64) error {
	for err := l.BoltStore.SetUint64(key, value); err != nil; err = l.BoltStore.SetUint64(key, value) {
		l.onFailure(err)
		time.Sleep(checkInterval)
	}
	return nil
}

func (l *raftLog) bootstrap(founders []string) error {
	config := raft.DefaultConfig()
	config.LocalID = raft.ServerID(founders[0])
	return raft.BootstrapCluster(config, l.BoltStore, l.BoltStore,
		raft.NewDiscardSnapshotStore(), nil, configurationOf(founders))
}

// alignWith empties the log unless it continues the state, as the Raft paper
// requires after a snapshot. The library keeps such entries, although they may
// never have been committed, and could later send them to other nodes.
func (l *raftLog) alignWith(state *pb.Progress) (discardedUpTo uint64, err error) {
	first, last, err := l.bounds()
	switch {
	case err != nil || last == 0 || first == state.Index+1:
		return 0, err
	case first > state.Index:
		return 0, fmt.Errorf("its state ends at index %d but its log starts at %d, so files were lost; "+
			"empty the data directory and start the node with --replace", state.Index, first)
	case last >= state.Index:
		var entry raft.Log
		if err := l.GetLog(state.Index, &entry); err != nil || entry.Term == state.Term {
			return 0, err
		}
	}
	return last, l.cache.DeleteRange(first, last)
}

// configurationOf makes a membership of voters. A node's Raft address is its
// id, so that nodes can move, and can take over each other's places.
func configurationOf(voters []string) raft.Configuration {
	var configuration raft.Configuration
	for _, id := range voters {
		configuration.Servers = append(configuration.Servers, raft.Server{
			Suffrage: raft.Voter, ID: raft.ServerID(id), Address: raft.ServerAddress(id),
		})
	}
	return configuration
}

func membershipOf(state *pb.Progress) raft.Configuration {
	if len(state.Membership) == 0 {
		return raft.Configuration{}
	}
	return raft.DecodeConfiguration(state.Membership)
}
