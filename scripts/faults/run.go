package main

import (
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skifflinks/skiff/internal/test/fault"
	"github.com/skifflinks/skiff/internal/test/testbed"
)

// mostMisses ends a run whose faults never come about.
const mostMisses = 20

// run is the life of one cluster.
type run struct {
	cluster *testbed.Cluster
	size    int
	// name tells its log lines and its secret from those of the clusters that run beside it.
	name   string
	random *rand.Rand
	// exempt is what each member starts as.
	exempt bool
	means  means
	// network is nil if the nodes are on loopback.
	network *network
	// wantsServers starts the listener and the workload's servers. Nodes in namespaces cannot reach those,
	// and the last release calls none.
	wantsServers bool
	listener     *listener

	history  history
	workload workload
	clients  sync.WaitGroup
	members  []*member
	// leader is who led when the cluster last settled.
	leader   *member
	injected []string
	effects  effects
}

func newRun(binary, dir string, random *rand.Rand, size int) *run {
	// A short log makes trimming constant, and any absence a snapshot.
	flags := []string{"--raft-log-size", "4KiB", "--cache-size", "8MiB", "--min-free-disk", "8MiB"}
	r := &run{cluster: &testbed.Cluster{Binary: binary, Dir: dir, Flags: flags}, size: size, name: filepath.Base(dir), random: random}
	r.history.began, r.workload.history = time.Now(), &r.history
	return r
}

// execute injects at least count faults, unless it is called off, and then checks all that happened.
func (r *run) execute(kinds []faultKind, count int, calledOff *atomic.Bool) error {
	return r.underWorkload(func() error {
		misses := 0
		// Each kind is dealt once before any comes again.
		for deck := shuffled(r.random, kinds); len(r.injected) < count && !calledOff.Load(); deck = deck[1:] {
			if len(deck) == 0 {
				deck = shuffled(r.random, quick(kinds))
			}
			before := len(r.injected)
			if err := r.strike(deck[0], kinds); err != nil {
				return err
			}
			if len(r.injected) > before {
				misses = 0
			} else if misses++; misses == mostMisses {
				return fmt.Errorf("the run proves nothing: %d faults in a row did not come about", misses)
			}
		}
		return nil
	})
}

// underWorkload forms the cluster, runs the workload while disturb does its work, and then checks all that happened.
func (r *run) underWorkload(disturb func() error) error {
	err := r.form()
	if err == nil {
		err = disturb()
	}
	for _, m := range r.members {
		m.retired.Store(true)
	}
	r.workload.ended.Store(true)
	if err != nil {
		_ = kill(r.members...) // or clients would wait for a paused node
	}
	r.clients.Wait()
	if err == nil {
		err = r.conclude()
	}
	err = errors.Join(err, r.cluster.Close())
	if err == nil && r.workload.isAtLevel2.Load() {
		err = r.checkBackups()
	}
	err = errors.Join(err, r.dismantle(), check(r.history.operations))
	r.listener.close()
	r.workload.servers.close()
	if err = errors.Join(err, r.listener.check(r.history.operations)); err != nil {
		return errors.Join(err, r.history.save(filepath.Join(r.cluster.Dir, "history.jsonl")))
	}
	return nil
}

// conclude reads back from the healed cluster all that the checkers need.
func (r *run) conclude() error {
	for _, s := range scenarios() {
		s.play(&r.workload, r.random)
	}
	r.workload.readEverything(r.members)
	if r.listener != nil {
		r.listener.stopFailing()
	}
	// A node that stops gracefully hands over every click that it holds.
	for _, m := range r.members {
		life := operation{Kind: kindLife, Node: m.Name, Start: m.condition.Load().started.Sub(r.history.began), End: r.history.now()}
		m.excuse()
		if err := m.Stop(); err != nil {
			return err
		}
		r.history.record(life)
		if err := r.heal(); err != nil {
			return err
		}
	}
	if err := testbed.Eventually(func() error { return r.workload.export(r.leader, "") }); err != nil {
		return err
	}
	if err := testbed.Eventually(func() error { return r.workload.listKeys(r.leader) }); err != nil {
		return err
	}
	if err := r.awaitEvents(); err != nil {
		return err
	}
	if output, err := r.cluster.Command("cluster", "verify").CombinedOutput(); err != nil {
		return fmt.Errorf("violated: all nodes end with equal state\n%s", output)
	}
	return r.checkNoAlarm()
}

func (r *run) awaitEvents() error {
	if r.listener == nil {
		return nil
	}
	api := testbed.Client(r.cluster.Nodes()...)
	defer api.Close()
	return awaitDelivery(api, r.listener.webhook.ID)
}

// quick leaves out the slow kinds, unless there are no others.
func quick(kinds []faultKind) []faultKind {
	if rest := slices.DeleteFunc(slices.Clone(kinds), func(k faultKind) bool { return k.slow }); len(rest) > 0 {
		return rest
	}
	return kinds
}

func shuffled[T any](random *rand.Rand, items []T) []T {
	items = slices.Clone(items)
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

// strike injects a fault, at times with a second on top, and heals the cluster.
func (r *run) strike(first faultKind, kinds []faultKind) error {
	blows := []faultKind{first}
	if second := kinds[r.random.IntN(len(kinds))]; first.stacks && second.stacks && r.random.IntN(2) == 0 {
		blows = append(blows, second)
	}
	for _, blow := range blows {
		log.Printf("%s %8.3fs %s", r.name, r.history.now().Seconds(), blow.name)
		if err := blow.inject(r); errors.Is(err, errMissed) {
			log.Printf("%s %9s (%v)", r.name, "", err)
		} else if err != nil {
			return fmt.Errorf("%s: %w", blow.name, err)
		} else {
			r.injected = append(r.injected, blow.name)
		}
		time.Sleep(r.between(100*time.Millisecond, 1500*time.Millisecond))
	}
	if err := r.heal(); err != nil {
		return fmt.Errorf("violated: the cluster recovers by itself, after %s: %w", first.name, err)
	}
	return r.checkNoAlarm()
}

// heal lifts every fault, and waits until each node holds every link.
func (r *run) heal() error {
	for _, m := range r.members {
		m.change(func(c *condition) { c.lossPercent = 0 })
		if err := m.impose(func(p *fault.Plan) { *p = fault.Plan{} }); err != nil {
			return err
		}
	}
	if err := r.enforceDrops(); err != nil {
		return err
	}
	if err := revive(r.members); err != nil {
		return err
	}
	began := r.history.now()
	if err := r.cluster.Settle(); err != nil {
		return err
	}
	for _, m := range r.members {
		m.change(func(c *condition) { c.heldBefore = began })
	}
	return testbed.Eventually(func() error {
		status, err := r.cluster.Status()
		if status.FormatLevel > 1 {
			r.workload.isAtLevel2.Store(true)
		}
		r.leader = nil
		for _, node := range status.Nodes {
			if i := slices.IndexFunc(r.members, func(m *member) bool { return m.Name == node.Name }); i >= 0 {
				if r.members[i].change(func(c *condition) { c.id = node.ID }); node.Leader {
					r.leader = r.members[i]
				}
			}
		}
		if r.leader == nil {
			return errors.Join(errors.New("there is no leader"), err)
		}
		return nil
	})
}

func revive(members []*member) error {
	errs := make([]error, len(members))
	var reviving sync.WaitGroup
	for i, m := range members {
		reviving.Go(func() { errs[i] = m.revive() })
	}
	reviving.Wait()
	return errors.Join(errs...)
}

func (r *run) between(least, most time.Duration) time.Duration {
	return least + time.Duration(r.random.Int64N(int64(most-least)))
}

// victim returns the leader half of the time.
func (r *run) victim() *member {
	if r.random.IntN(2) == 0 {
		return r.leader
	}
	return r.follower()
}

func (r *run) follower() *member { return shuffled(r.random, r.except(r.leader))[0] }

func (r *run) except(m *member) []*member {
	return slices.DeleteFunc(slices.Clone(r.members), func(other *member) bool { return other == m })
}

// command runs skiff as an operator would: again, if the cluster was busy electing.
func (r *run) command(args ...string) error {
	return testbed.Eventually(func() error {
		if output, err := r.cluster.Command(args...).CombinedOutput(); err != nil {
			return fmt.Errorf("skiff %v: %w: %s", args, err, output)
		}
		return nil
	})
}
