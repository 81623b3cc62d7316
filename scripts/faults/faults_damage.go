package main

import (
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/skifflinks/skiff/internal/test/testbed/damage"
)

// checksOften has nodes check their files and compare their states all through the other faults.
// It is in variables, which the last release ignores.
var checksOften = []string{"SKIFF_CHECK_INTERVAL=1s", "SKIFF_MEND_LIMIT=1000"}

// damageFaults each harm one file of one node, which must then mend itself.
func damageFaults() (kinds []faultKind) {
	for _, target := range []struct {
		name  string
		kinds []damage.Kind
	}{
		{"log", []damage.Kind{damage.RaftLog}},
		{"state", []damage.Kind{damage.Table, damage.WriteAheadLog, damage.Manifest, damage.ManifestMarker}},
		{"any", damage.Kinds},
	} {
		inject := func(r *run) error { return r.damage(target.kinds[r.random.IntN(len(target.kinds))]) }
		kinds = append(kinds, faultKind{name: "damage-" + target.name, shipped: true, inject: inject})
	}
	return kinds
}

// damage harms a running or a killed node. While that is likely to be mending, it or another is killed.
func (r *run) damage(kind damage.Kind) error {
	m, harm := r.victim(), damage.Harms[r.random.IntN(len(damage.Harms))]
	isRunning, interrupted, delay := r.random.IntN(2) == 0, r.victim(), r.between(time.Millisecond, time.Second)
	// Where the damage falls depends on the files, so drawing that from r.random would change the faults that follow.
	random := rand.New(rand.NewPCG(r.random.Uint64(), 0))
	earlier, err := damage.Read(m.Dir, kind)
	if err != nil {
		return err
	}
	time.Sleep(300 * time.Millisecond) // so that what is put back is old
	m.excuse()
	m.change(func(c *condition) { c.heldBefore = 0 })
	if !isRunning {
		m.Kill()
	}
	what, err := damage.Inflict(m.Dir, kind, harm, earlier, random)
	if errors.Is(err, damage.ErrNoEffect) {
		return errMissed
	}
	log.Printf("%s %9s (%s, running %t: %s)", r.name, "", m.Name, isRunning, what)
	if err == nil && !isRunning {
		err = m.start()
	}
	if err != nil {
		return err
	}
	time.Sleep(delay)
	if !m.Running() {
		return fmt.Errorf("violated: damage does not end a node: %s", tail(m.Log()))
	}
	interrupted.kill()
	return r.awaitMend(m)
}

// awaitMend leaves no damage behind for the next fault to meet. Some is found only at a start, and some only by a check.
func (r *run) awaitMend(m *member) error {
	if err := revive(r.except(m)); err != nil {
		return err
	}
	m.Kill()
	if err := m.start(); err != nil {
		return err
	}
	if err := errors.Join(m.AwaitCheckSinceStart(), r.heal()); err != nil {
		return fmt.Errorf("violated: a damaged node mends itself: %w", err)
	}
	if m.readAlarm() != "" {
		r.effects.mends++
	}
	r.effects.damages++
	return nil
}

// readAlarm returns the first report of damage in what the node has logged since the last call, or "".
func (m *member) readAlarm() string {
	unread := m.Log()[m.logRead:]
	m.logRead += len(unread)
	for line := range strings.Lines(unread) {
		if strings.Contains(line, "this node takes no writes: its data is damaged") || strings.Contains(line, "; check the disk") {
			return line
		}
	}
	return ""
}

// checkNoAlarm keeps mending from hiding a fault of the node's own, such as a write that it did not sync.
func (r *run) checkNoAlarm() error {
	for _, m := range r.members {
		if alarm := m.readAlarm(); alarm != "" {
			return fmt.Errorf("violated: only a damaged node finds damage: %s", alarm)
		}
	}
	return nil
}
