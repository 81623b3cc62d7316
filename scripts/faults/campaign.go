package main

import (
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skifflinks/skiff/internal/test/testbed"
)

const (
	// faultsPerCluster keeps each history small enough to check and to read, however long the campaign is.
	faultsPerCluster = 50
	// slowEvery says which clusters get the slow faults. It is odd, so both sizes do.
	slowEvery = 5
	// leastAvailability is the share of tours that must succeed while a majority is up.
	leastAvailability = 0.9999
)

// stage says how a campaign disturbs the traffic between nodes.
type stage string

const (
	// hookStage runs the build with fault hooks, on loopback.
	hookStage stage = "hooks"
	// packetStage runs the shipped build, each node in a network namespace, and drops real packets.
	packetStage stage = "packets"
)

// campaign is a number of faults, spread over clusters of three and of five nodes.
type campaign struct {
	Stage  stage
	Dir    string
	Seed   uint64
	Faults int
	// AtOnce is how many clusters run together. Each mostly waits, for a fault to bite or for an election.
	AtOnce int
	// Only names the faults to draw from, unless it is empty. Those that the stage does not have are left out.
	Only      []string
	PowerCuts bool
	// LeastServed is the share of tours that must succeed while a majority is up.
	LeastServed float64
}

// run carries out the campaign, in a sandbox if it needs one. It goes without what the machine does not allow.
func (c campaign) run() error {
	kinds, err := c.kinds(means{disks: c.PowerCuts, tracing: c.PowerCuts, network: c.Stage == packetStage})
	if err != nil || len(kinds) == 0 || c.Faults == 0 {
		return err
	}
	// The build comes before the sandbox, from which no module could be downloaded.
	if c.Stage == packetStage {
		if !available("packet drops", c.sandbox().probe()) {
			return nil
		}
		if err := testbed.Build(c.binary()); err != nil {
			return err
		}
		return c.delegate()
	}
	if err := testbed.Build(c.binary(), "-tags", "faults"); err != nil {
		return err
	}
	if c.PowerCuts && available("power cuts", c.sandbox().probe()) {
		return c.delegate()
	}
	return c.carryOut(means{})
}

func (c campaign) binary() string { return filepath.Join(c.Dir, "skiff-"+string(c.Stage)) }

// kinds returns the faults that the campaign draws from, given the means.
func (c campaign) kinds(found means) ([]faultKind, error) {
	kinds, err := chooseFaults(c.Only)
	return slices.DeleteFunc(kinds, func(k faultKind) bool {
		inStage := c.Stage == hookStage || k.shipped && found.network
		return !inStage || !found.cover(k.needs)
	}), err
}

// newRun prepares the campaign's cluster of a round.
func (c campaign) newRun(round int, found means) (r *run, err error) {
	dir := filepath.Join(c.Dir, fmt.Sprint(c.Stage, "-", round+1))
	r = newRun(c.binary(), dir, rand.New(rand.NewPCG(c.Seed, uint64(round))), 3+2*(round%2))
	r.means = found
	if found.network {
		r.network, err = newNetwork(round + 1)
	} else {
		r.wantsServers = true
		r.cluster.Flags = append(r.cluster.Flags, reachLoopback...)
	}
	return r, err
}

// carryOut injects the faults from this process, and prints the report.
func (c campaign) carryOut(found means) error {
	kinds, err := c.kinds(found)
	if err != nil || len(kinds) == 0 {
		return err
	}
	log.Printf("the %s stage, with seed %d", c.Stage, c.Seed)
	began, total := time.Now(), summary{injected: map[string]int{}, succeeded: map[string]int{}, hasServers: !found.network}
	perCluster := min(faultsPerCluster, (c.Faults+c.AtOnce-1)/c.AtOnce)
	errs, slots := make([]error, (c.Faults+perCluster-1)/perCluster), make(chan struct{}, c.AtOnce)
	var failed atomic.Bool
	var running sync.WaitGroup
	for round := range errs {
		if slots <- struct{}{}; failed.Load() {
			break
		}
		running.Go(func() {
			defer func() { <-slots }()
			dealt := kinds
			if round%slowEvery != 0 {
				dealt = quick(kinds)
			}
			r, err := c.newRun(round, found)
			if err == nil {
				err = r.execute(dealt, min(c.Faults-round*perCluster, perCluster), &failed)
			}
			if err != nil {
				errs[round] = fmt.Errorf("%s: %w", r.name, err)
				failed.Store(true)
				return
			}
			total.add(r.injected, r.history.operations)
			total.addEffects(r.effects)
			total.addEvents(r.listener)
			log.Printf("%s, of %d nodes: %d faults, no violation", r.name, r.size, len(r.injected))
			_ = os.RemoveAll(r.cluster.Dir)
		})
	}
	running.Wait()
	if err := errors.Join(errs...); err != nil {
		return err
	}
	total.print(time.Since(began))
	return errors.Join(total.check(c.LeastServed), total.effects.check())
}
