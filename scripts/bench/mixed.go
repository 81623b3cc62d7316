package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/skifflinks/skiff/internal/test/load"
	"github.com/skifflinks/skiff/internal/test/testbed"
)

// measureMixed runs twice, since three nodes on one core do a cluster's work on one node's hardware.
func (b *bench) measureMixed() error {
	follower, err := b.prepare(b.someLinks)
	if err != nil {
		return err
	}
	return errors.Join(b.mix("mixed", "three nodes on the core", follower, b.cluster.Nodes()), b.mix("mixed-alone", "the other nodes on the load's core", follower, []*testbed.Node{follower}))
}

func installedSnapshot(n *testbed.Node) bool {
	return strings.Contains(n.Log(), "installed a snapshot")
}

func (b *bench) mix(name, layout string, n *testbed.Node, onServerCore []*testbed.Node) error {
	const createRate, limit, keptUp = 5000, 20 * time.Millisecond, 0.95
	if err := b.separate(onServerCore...); err != nil {
		return err
	}
	full, err := b.counted("", n, load.Hot, b.duration)
	if err != nil {
		return err
	}
	finishVisits := b.pressAside(name, n, b.links.Visits(load.Hot), load.Plan{Clients: redirectClients, Rate: full.rate() / 2})
	finishCreates := b.pressAside("", n, b.links.Creates(load.Order{Key: testbed.AdminKey}), load.Plan{Clients: createClients, Rate: createRate})
	// The receiver would have a machine of its own, so it yields to the load, whose core it shares.
	wrapper := []string{"nice", "-n", "5", "taskset", "-c", b.cores.load}
	receiver, took, err := b.addNode(wrapper, []string{"--read-replica"}, time.Minute, func(added *testbed.Node) error {
		if installedSnapshot(added) {
			return nil
		}
		return added.Ready()
	})
	if err == nil && !installedSnapshot(receiver) {
		err = errors.New("the new node needed no snapshot; give more -links, or a smaller --raft-log-size in -node-flags")
	}
	err = cmp.Or(err, b.pause(2*b.duration-took))
	visits, visitsErr := finishVisits()
	creates, createsErr := finishCreates()
	if err := cmp.Or(err, visitsErr, createsErr, b.removeNode(receiver)); err != nil {
		return err
	}
	row{
		work:  "Redirect p99 at half rate, during creates and a snapshot; " + layout,
		skiff: fmt.Sprintf("%s at %s, with %s creates, for %s", short(visits.P99), perSecond(visits.rate()), perSecond(creates.rate()), short(visits.Elapsed)),
	}.against(fmt.Sprintf("< %s, with %s creates", short(limit), perSecond(createRate)), visits.P99 < limit && creates.rate() >= keptUp*createRate).print()
	_, err = b.awaitFlush(n)
	return err
}
