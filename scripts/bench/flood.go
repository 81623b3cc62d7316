package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/skifflinks/skiff/internal/test/load"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

const (
	floodShare = 0.7
	// leadIn lets queues fill before a measurement begins, under the same load.
	leadIn = time.Second
)

// floodTotals adds up what happened to batches while redirects were being measured.
type floodTotals struct {
	links, shed int
	elapsed     time.Duration
	// backlog is the most CPU time that the nodes needed after a turn, which shows work that was only put off.
	backlog time.Duration
}

func (b *bench) measureFlood() error {
	const work = "Redirects under a flood of batches; "
	err := b.onNewCluster(1, fewLinks, func(only *testbed.Node) error {
		return b.flood("flood", work+"one node on one core", only, only)
	})
	if err != nil {
		return err
	}
	return b.onNewCluster(3, fewLinks, func(follower *testbed.Node) error {
		leader, err := b.cluster.Leader()
		if err != nil {
			return err
		}
		return b.flood("flood-follower", work+"a follower on its own core, the batches sent to the leader", follower, leader)
	})
}

func (b *bench) flood(name, work string, visited, written *testbed.Node) error {
	if err := b.isolate(visited); err != nil {
		return err
	}
	var totals floodTotals
	taken, err := b.rounds(name, b.turns,
		side{"quiet", func() (turn, error) {
			return b.charged(func() (turn, error) {
				return b.pressAlone("", visited, b.links.Visits(load.Hot), load.Plan{Clients: redirectClients, Duration: b.duration})
			})
		}},
		side{"flooded", func() (turn, error) { return b.flooded(name, visited, written, &totals) }},
	)
	target := "≥ " + times(floodShare) + ", with links made"
	if err != nil {
		return unanswered(work, target, err)
	}
	quiet, flooded := taken[0], taken[1]
	r := pairRow(work, plainRate, flooded, quiet)
	r.skiff += fmt.Sprintf(", p99 %s, with %s links made and %s batches refused; up to %s of CPU was left to do%s",
		short(time.Duration(flooded.median(p99))), perSecond(float64(totals.links)/totals.elapsed.Seconds()),
		grouped(totals.shed), short(totals.backlog), b.roleNote(visited))
	r.against(target, middle(ratiosOf(plainRate, flooded, quiet)) >= floodShare && totals.links > 0).print()
	return nil
}

// flooded is a turn of redirects beside batches. It is twice as long as others, so that throttled batches end in it.
func (b *bench) flooded(name string, visited, written *testbed.Node, totals *floodTotals) (turn, error) {
	clicks, err := b.hotClicks()
	if err != nil {
		return turn{}, err
	}
	firstNew, visits := b.links.Len(), b.links.Visits(load.Hot)
	batches, err := b.startWriters(written, link.MaxBatchLinks, load.Plan{Clients: batchClients})
	if err != nil {
		return turn{}, err
	}
	early, err := load.Run(b.ctx, visited.URL(), visits, load.Plan{Clients: redirectClients, Duration: leadIn})
	if err != nil {
		return turn{}, cmp.Or(err, batches.stop())
	}
	before, began := batches.since(writes{}), time.Now()
	t, err := b.pressAlone(name, visited, visits, load.Plan{Clients: redirectClients, Duration: 2 * b.duration})
	during := batches.since(before)
	totals.elapsed += time.Since(began)
	totals.links += during.made * link.MaxBatchLinks
	totals.shed += during.shed

	pids := pidsOf(b.cluster.Nodes()...)
	atEnd, atEndErr := cpuTime(pids...)
	if err := cmp.Or(err, batches.stop(), atEndErr); err != nil {
		return turn{}, err
	}
	if err := b.settleHotClicks(clicks + int64(early.Requests+t.Requests)); err != nil {
		return turn{}, err
	}
	atRest, err := cpuTime(pids...)
	totals.backlog = max(totals.backlog, atRest-atEnd)
	return t, cmp.Or(err, b.checkLinksFrom(firstNew, visited))
}
