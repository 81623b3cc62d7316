package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/skifflinks/skiff/internal/test/load"
	"github.com/skifflinks/skiff/internal/test/testbed"
)

func (b *bench) measureHot() error {
	follower, err := b.prepare(fewLinks)
	if err != nil {
		return err
	}
	peer, _, err := b.startNginx(fewLinks, nil)
	if err != nil {
		return err
	}
	defer peer.stop()
	if err := b.separate(b.cluster.Nodes()...); err != nil {
		return err
	}
	plan := load.Plan{Clients: redirectClients, Duration: b.duration}
	taken, err := b.rounds("hot", b.hotTurns,
		side{"nginx", func() (turn, error) {
			return b.meter(peer.pids(), func() (load.Result, error) {
				return load.Run(b.ctx, "http://"+peer.ports.Addr(0), b.links.Visits(load.Hot), plan)
			})
		}},
		side{"Skiff", func() (turn, error) {
			return b.charged(func() (turn, error) { return b.press("hot", follower, b.links.Visits(load.Hot), plan) })
		}},
		side{"counting off", func() (turn, error) { return b.uncounted("hot-uncounted", follower, load.Hot, b.duration) }},
	)
	if err != nil {
		return err
	}
	nginx, on, off := taken[0], taken[1], taken[2]
	comparePairs("One hot link, by CPU", perCPUSecond, on, nginx, 1).print()
	pairRow("One hot link, by rate", plainRate, on, nginx).print()
	compareP99s("One hot link, p99", on, nginx, 1.5).print()
	comparePairs("One hot link, cost of counting, by CPU", perCPUSecond, on, off, 0.95).print()
	return nil
}

// charged runs a turn of visits to the hot link. The turn owes all the CPU time of all nodes, idle or not, until its
// clicks are stored, and whatever keeps them busy after that.
func (b *bench) charged(visit func() (turn, error)) (turn, error) {
	pids := pidsOf(b.cluster.Nodes()...)
	clicks, err := b.hotClicks()
	if err != nil {
		return turn{}, err
	}
	before, err := cpuTime(pids...)
	if err != nil {
		return turn{}, err
	}
	t, err := visit()
	if err != nil {
		return t, err
	}
	want := clicks + int64(t.Requests)
	if err := b.awaitHotClicks(want); err != nil {
		return t, err
	}
	stored, storedErr := cpuTime(pids...)
	busy, err := b.awaitQuiet(nil)
	t.owed = stored - before - t.serverCPU + busy
	return t, cmp.Or(storedErr, err, b.checkHotClicks(want))
}

func (b *bench) hotClicks() (int64, error) {
	code, _ := b.links.At(load.Hot())
	return b.clicksOf(code)
}

// awaitHotClicks waits until the hot link has so many clicks, or until they must be lost.
func (b *bench) awaitHotClicks(want int64) error {
	for deadline := time.Now().Add(testbed.Patience); time.Now().Before(deadline); {
		if got, err := b.hotClicks(); err == nil && got >= want {
			break
		}
		if err := b.pause(100 * time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}

// checkHotClicks notes a miscount.
func (b *bench) checkHotClicks(want int64) error {
	got, err := b.hotClicks()
	if err == nil && got != want {
		b.miscounts = errors.Join(b.miscounts, fmt.Errorf("the hot link has %d clicks, and should have %d", got, want))
	}
	return err
}

// settleHotClicks waits for the clicks and for quiet, and notes a miscount.
func (b *bench) settleHotClicks(want int64) error {
	if err := b.awaitHotClicks(want); err != nil {
		return err
	}
	if _, err := b.awaitQuiet(nil); err != nil {
		return err
	}
	return b.checkHotClicks(want)
}
