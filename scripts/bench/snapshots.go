package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skifflinks/skiff/internal/test/testbed"
)

// snapshotPatience is the time within which a new node should catch up with ten times the links, on a quiet cluster.
const snapshotPatience = time.Minute

// snapshots is how long each took, from the start of its receiver.
type snapshots struct {
	took []time.Duration
	// stuck says that one more did not arrive within snapshotPatience.
	stuck bool
}

func installedSnapshot(n *testbed.Node) bool {
	return strings.Contains(n.Log(), "installed a snapshot")
}

// sendSnapshots has one new read replica after another join, until one has its snapshot after the least time. Each is
// killed then and stays a member, so this is for onNewCluster.
func (b *bench) sendSnapshots(least time.Duration) (sent snapshots, err error) {
	for began := time.Now(); time.Since(began) < least; {
		receiver, took, err := b.addNode(b.yielding(), []string{"--read-replica"}, snapshotPatience, func(added *testbed.Node) error {
			if installedSnapshot(added) {
				return nil
			}
			return added.Ready()
		})
		if receiver == nil {
			return sent, err
		}
		b.cluster.Retire(receiver)
		switch {
		case b.ctx.Err() != nil:
			return sent, context.Cause(b.ctx)
		case errors.Is(err, testbed.ErrExited):
			return sent, err
		case err != nil:
			sent.stuck = true
			return sent, nil
		case !installedSnapshot(receiver):
			return sent, errors.New("the new node needed no snapshot; give more -links, or a smaller --raft-log-size in -node-flags")
		}
		sent.took = append(sent.took, took)
	}
	return sent, nil
}

func (s snapshots) String() string {
	switch {
	case s.stuck:
		return fmt.Sprintf("snapshot %d did not end in %s", len(s.took)+1, short(snapshotPatience))
	case len(s.took) == 1:
		return "the snapshot took " + short(s.took[0])
	default:
		return fmt.Sprintf("%d snapshots took %s to %s", len(s.took), short(slices.Min(s.took)), short(slices.Max(s.took)))
	}
}
