package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/skifflinks/skiff/internal/test/load"
	"github.com/skifflinks/skiff/internal/test/testbed"
)

const (
	crowdRate = 6000
	// crowdPatience outlasts one repeated SYN, and lets the visitors of a hung node fit in 20,000 descriptors.
	crowdPatience  = 3 * time.Second
	crowdP99       = 20 * time.Millisecond
	crowdMemory    = 512 << 20
	fewDescriptors = 1024
)

// crowdOutcome has no memory if the node exited.
type crowdOutcome struct {
	load.CrowdResult
	turn     turn
	visitors int
	exited   bool
	memory   int64
	// cutShort is nil unless the node left so many waiting that the generator ran out of descriptors.
	cutShort error
}

func (b *bench) measureCrowd() error {
	work := fmt.Sprintf("A crowd of %s for %s who keep their connections", perSecond(crowdRate), short(b.crowd))
	err := b.onNewCluster(3, fewLinks, func(follower *testbed.Node) error {
		got, err := b.sendCrowd("crowd", follower)
		if err != nil {
			return err
		}
		got.refusedRow(work + ", refused").print()
		fast := got.whole() && got.P99 < crowdP99
		row{work: "The crowd, p99", skiff: short(got.P99)}.against("< "+short(crowdP99), fast).print()
		fits := got.whole() && got.memory < crowdMemory
		row{work: "The crowd, most memory", skiff: got.memoryText()}.against("< "+mebibytes(crowdMemory), fits).print()
		return nil
	})
	if err != nil {
		return err
	}
	return b.onNewCluster(3, fewLinks, func(follower *testbed.Node) error {
		// The hard limit too, since Go raises the soft one to it.
		follower.Wrapper = []string{"prlimit", fmt.Sprintf("--nofile=%d:%[1]d", fewDescriptors)}
		if err := restart(follower); err != nil {
			return err
		}
		if err := b.cluster.Settle(); err != nil {
			return err
		}
		got, err := b.sendCrowd("crowd-limited", follower)
		if err != nil {
			return err
		}
		work := "The crowd with " + grouped(fewDescriptors) + " descriptors, "
		got.refusedRow(work + "refused").print()
		row{work: work + "p99", skiff: short(got.P99)}.print()
		row{work: work + "most memory", skiff: got.memoryText()}.print()
		return nil
	})
}

func (b *bench) sendCrowd(name string, n *testbed.Node) (got crowdOutcome, err error) {
	if err := b.separate(b.cluster.Nodes()...); err != nil {
		return got, err
	}
	got.visitors = int(crowdRate * b.crowd.Seconds())
	plan := load.CrowdPlan{Visitors: got.visitors, Rate: crowdRate, Patience: crowdPatience}
	awaitProfile := b.profile(name, n, b.crowd)
	var crowdErr error
	got.turn, err = b.meter(pidsOf(b.cluster.Nodes()...), func() (load.Result, error) {
		got.CrowdResult, crowdErr = load.Crowd(b.ctx, n.URL(), b.links.Visits(load.Hot), plan)
		if errors.Is(crowdErr, load.ErrGeneratorShort) && got.hopeless() {
			got.cutShort, crowdErr = crowdErr, nil
		}
		return got.Result, crowdErr
	})
	awaitProfile()
	// A node that has exited has no CPU clock, which is the one error of meter that is a result.
	if got.exited = n.AwaitExit(window); got.exited {
		return got, crowdErr
	}
	if err != nil {
		return got, err
	}
	b.describe(name, got.turn)
	// A visitor who gave up may have been counted or not.
	if got.allServed() {
		if err := b.settleHotClicks(int64(got.visitors)); err != nil {
			return got, err
		}
	}
	got.memory, err = mostMemory(memoryPeak, n.PID())
	return got, err
}

// hopeless reports that the visitors who are waiting make p99 a miss, however the rest of the crowd would have fared.
func (o crowdOutcome) hopeless() bool {
	mayBeInTime := int(crowdRate * crowdP99.Seconds())
	return o.Waiting-mayBeInTime > o.visitors/100
}

func (o crowdOutcome) allServed() bool { return o.Refused() == 0 && o.whole() }

func (o crowdOutcome) whole() bool { return !o.exited && o.cutShort == nil }

func (o crowdOutcome) refusedRow(work string) row {
	parts := []string{fmt.Sprintf("%s of %s, with up to %s connections open",
		grouped(o.Refused()), grouped(o.visitors), grouped(o.MostOpen))}
	for _, how := range slices.Sorted(maps.Keys(o.Refusals)) {
		parts = append(parts, grouped(o.Refusals[how])+" "+string(how))
	}
	if o.FirstRefusal != nil {
		parts = append(parts, fmt.Sprintf("first, %.100s", o.FirstRefusal))
	}
	if o.cutShort != nil {
		parts = append(parts, "ended early, as "+o.cutShort.Error())
	}
	r := row{work: work}
	if o.exited {
		parts = append(parts, "the node exited")
	} else {
		r.cpu, r.busy = short(o.turn.cpuEach()), o.turn.busy()
	}
	r.skiff = strings.Join(parts, "; ")
	return r.against("0", o.allServed())
}

func (o crowdOutcome) memoryText() string {
	if o.exited {
		return "the node exited"
	}
	return mebibytes(o.memory)
}
