package cluster

import (
	"errors"
	"time"

	"github.com/hashicorp/raft"

	"github.com/skifflinks/skiff/fsm"
	"github.com/skifflinks/skiff/internal/storage/datadir"
	"github.com/skifflinks/skiff/internal/storage/store"
)

// Refound makes a stopped node the only member of a new cluster, which starts
// from the node's state. That state held every write at currentAt. The old
// cluster's nodes can never join the new one.
func Refound(dir *datadir.Dir, state *store.Store, currentAt time.Time) error {
	identity := datadir.Identity{NodeID: datadir.NewID(), ClusterID: datadir.NewID(), CaughtUp: true}
	err := fsm.Reseed(state, fsm.Rebirth{
		ClusterID: identity.ClusterID, CurrentAt: currentAt,
		Membership: raft.EncodeConfiguration(configurationOf([]string{identity.NodeID})),
	})
	if err != nil {
		return err
	}
	return dir.SaveIdentity(identity)
}

// ApplyWholeLog applies all of a stopped node's log, committed or not: with
// the majority gone, any entry may have been acknowledged. Refound must follow.
func ApplyWholeLog(dir *datadir.Dir, machine *fsm.Machine) (err error) {
	if !dir.Has(datadir.RaftFile) {
		return nil
	}
	log, err := openRaftLog(dir.Path(datadir.RaftFile))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	if _, err := log.alignWith(machine.Progress()); err != nil {
		return err
	}
	last, err := log.LastIndex()
	for index := machine.Applied() + 1; err == nil && index <= last; index++ {
		var entry raft.Log
		err = log.GetLog(index, &entry)
		if err == nil && (entry.Type == raft.LogCommand || entry.Type == raft.LogConfiguration) {
			_, err = machine.Apply([]fsm.Entry{entryOf(&entry)})
		}
	}
	return err
}
