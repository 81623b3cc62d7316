package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/skifflinks/skiff/internal/test/load"
	"github.com/skifflinks/skiff/internal/test/testbed"
)

const (
	mixedWork    = "Redirect p99 at half rate, under twice the creates that can be stored, an import, an export and a snapshot"
	mixedP99     = 20 * time.Millisecond
	mixedCreates = 500
	// mixedVisitors are enough connections for 10 ms of redirects. With fewer, the generator would hold back those that are due.
	mixedVisitors = 512
	// mixedTurns is the least length of the measurement, in turns.
	mixedTurns = 5
	// offeredShare of the planned creates must have been sent, or the node had less to bear than the row says.
	offeredShare = 0.95
)

// mixture is what happened while the redirects were measured.
type mixture struct {
	visits    turn
	creates   writes
	elapsed   time.Duration
	snapshots snapshots
	exports   exports
	imported  int
	// importFailure is why the import gave up, if it did.
	importFailure error
}

func (b *bench) measureMixed() error {
	target := fmt.Sprintf("< %s, with %s creates", short(mixedP99), perSecond(mixedCreates))
	return b.onNewCluster(3, b.someLinks, func(follower *testbed.Node) error {
		if err := b.isolate(follower); err != nil {
			return err
		}
		taken, err := b.rounds("mixed", b.turns, side{"quiet", func() (turn, error) {
			return b.charged(func() (turn, error) {
				return b.pressAlone("", follower, b.links.Visits(load.Hot), load.Plan{Clients: redirectClients, Duration: b.duration})
			})
		}})
		if err != nil {
			return err
		}
		halfRate := taken[0].median(plainRate) / 2
		stored, err := b.creating("", follower, createClients).take()
		if err != nil {
			return err
		}
		b.describe("mixed, creates alone", stored)
		alone, err := b.charged(func() (turn, error) {
			plan := load.Plan{Clients: mixedVisitors, Rate: halfRate, Duration: mixedTurns * b.duration}
			return b.pressAlone("", follower, b.links.Visits(load.Hot), plan)
		})
		if err != nil {
			return err
		}
		b.describe("mixed, redirects alone", alone)
		m, err := b.mix(follower, halfRate, 2*stored.Rate())
		if err != nil {
			return unanswered(mixedWork, target, err)
		}
		b.describe("mixed", m.visits)
		memory, err := mostMemory(memoryPeak, follower.PID())
		if err != nil {
			return err
		}
		made := float64(m.creates.made) / m.elapsed.Seconds()
		r := row{work: mixedWork, peer: "with no other load: " + short(alone.P99), busy: m.visits.busy()}
		r.skiff = fmt.Sprintf("%s at %s for %s, with %s creates, in %s%s", short(m.visits.P99), perSecond(m.visits.Rate()),
			short(m.elapsed), perSecond(made), mebibytes(memory), b.roleNote(follower))
		r.against(target, m.visits.P99 < mixedP99 && made >= mixedCreates).print()
		m.offeredRow(stored.Rate(), b.writers).print()
		m.bulkRow().print()
		return nil
	})
}

// mix runs all the loads, and then checks what they left.
func (b *bench) mix(n *testbed.Node, visitRate, createRate float64) (*mixture, error) {
	importing, err := b.startPausedImport(n)
	if err != nil {
		return nil, err
	}
	defer importing.kill()
	if _, err := b.awaitQuiet(nil); err != nil {
		return nil, err
	}
	importedBefore, importedErr := b.importedRows(n)
	clicks, err := b.hotClicks()
	if err := cmp.Or(importedErr, err); err != nil {
		return nil, err
	}
	firstNew := b.links.Len()
	m, err := b.pressMixture(n, importing, visitRate, createRate)
	if err != nil {
		return nil, err
	}
	if err := b.settleHotClicks(clicks + int64(m.visits.Requests)); err != nil {
		return nil, err
	}
	importedAfter, err := b.importedRows(n)
	m.imported = importedAfter - importedBefore
	return m, cmp.Or(err, b.checkLinksFrom(firstNew, n))
}

// pressMixture measures redirects for as long as snapshots are being sent. It ends the import.
func (b *bench) pressMixture(n *testbed.Node, importing *background, visitRate, createRate float64) (*mixture, error) {
	visits, links := b.links.Visits(load.Hot), b.links.Len()
	creates, err := b.startWriters(n, 0, load.Plan{Clients: b.writers, Rate: createRate})
	if err != nil {
		return nil, err
	}
	if err := b.pause(leadIn); err != nil {
		return nil, errors.Join(err, creates.stop())
	}
	m := &mixture{}
	finishVisits := b.pressAside("mixed", n, visits, load.Plan{Clients: mixedVisitors, Rate: visitRate, Warmup: b.warmup})
	before, began := creates.since(writes{}), time.Now()
	importing.signal(syscall.SIGCONT)
	exporting, stopExports := context.WithCancel(b.ctx)
	exported := make(chan error)
	go func() { exported <- m.exports.run(exporting, b, n, links) }()

	m.snapshots, err = b.sendSnapshots(b.warmup + mixedTurns*b.duration)

	m.creates, m.elapsed = creates.since(before), time.Since(began)
	if !importing.running() {
		m.importFailure = importing.failure
		if importing.failure == nil {
			err = cmp.Or(err, errors.New("the import ended before the measurement; give more -rows"))
		}
	}
	stopExports()
	importing.signal(syscall.SIGKILL)
	var visitsErr error
	m.visits, visitsErr = finishVisits()
	return m, cmp.Or(err, <-exported, visitsErr, creates.stop())
}

func (m *mixture) offeredRow(stored float64, clients int) row {
	offered := float64(m.creates.sent) / m.elapsed.Seconds()
	shed := float64(m.creates.shed) / m.elapsed.Seconds()
	return row{
		work:  "Meanwhile, creates offered on " + grouped(clients) + " connections",
		skiff: fmt.Sprintf("%s, of which %s got 503", perSecond(offered), perSecond(shed)),
		peer:  "stored with no other load: " + perSecond(stored),
		ratio: times(offered / stored),
	}.against("≥ "+times(2*offeredShare), offered >= 2*offeredShare*stored)
}

func (m *mixture) bulkRow() row {
	exported := int(m.exports.lines.Load())
	text := fmt.Sprintf("%s; about %s rows imported; %s links exported, with %d exports complete",
		m.snapshots, grouped(m.imported), grouped(exported), m.exports.whole)
	if m.importFailure != nil {
		text += fmt.Sprintf("; the import gave up: %s", m.importFailure)
	}
	if m.exports.failed > 0 {
		text += fmt.Sprintf("; %d exports gave up: %s", m.exports.failed, m.exports.lastFailure)
	}
	advanced := !m.snapshots.stuck && m.imported > 0 && exported > 0
	gaveUp := m.importFailure != nil || m.exports.failed > 0
	return row{work: "Meanwhile, bulk work", skiff: text}.against("all advances, none gives up", advanced && !gaveUp)
}
