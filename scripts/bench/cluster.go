package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/skifflinks/skiff/internal/test/load"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

const (
	// affinityDelay is how long a Go program may take to notice that its cores have changed.
	affinityDelay = 1500 * time.Millisecond
	// A cluster is quiet when it uses under quietShare of a core in each of quietWindows windows on end.
	quietShare, quietWindows, window = 0.1, 3, 250 * time.Millisecond
	// sampleSize is how many of the links that a load made are followed afterwards.
	sampleSize = 1000
)

func pidsOf(nodes ...*testbed.Node) (pids []int) {
	for _, n := range nodes {
		pids = append(pids, n.PID())
	}
	return pids
}

func (b *bench) form(voters int) error {
	dir, err := os.MkdirTemp(b.dir, "skiff-")
	if err != nil {
		return err
	}
	b.cluster = &testbed.Cluster{Binary: b.binary, Dir: dir, Flags: strings.Fields("--unknown-code-limit 0 " + b.nodeFlags)}
	b.links = &load.Links{Destinations: b.destinations}
	if err := b.cluster.Form(voters); err != nil {
		return errors.Join(err, b.discardCluster())
	}
	return nil
}

// onNewCluster gives what prepare returns to a measurement that needs a cluster to itself, or leaves it unfit for others.
func (b *bench) onNewCluster(voters, links int, measure func(*testbed.Node) error) (err error) {
	if err := cmp.Or(b.discardCluster(), b.unpin()); err != nil {
		return err
	}
	if err := b.form(voters); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.discardCluster()) }()
	n, err := b.prepare(links)
	if err != nil {
		return err
	}
	return measure(n)
}

// restart applies a node's changed fields.
func restart(n *testbed.Node) error {
	if err := n.Stop(); err != nil {
		return err
	}
	return n.Start()
}

// prepare returns a follower, or the only node, of a quiet cluster with at least so many links.
func (b *bench) prepare(links int) (*testbed.Node, error) {
	if b.cluster == nil {
		if err := b.form(3); err != nil {
			return nil, err
		}
	}
	// A stage that failed may have left a node down.
	if err := b.cluster.StartAll(); err != nil {
		return nil, err
	}
	leader, err := b.cluster.Leader()
	if err != nil {
		return nil, err
	}
	follower := leader
	// The last, so that the first node stays as it is for clicksOf, whatever a stage does to this one.
	for _, n := range b.cluster.Nodes()[1:] {
		if n != leader {
			follower = n
		}
	}
	if missing := links - b.links.Len(); missing > 0 {
		if _, err := b.fill("", follower, missing); err != nil {
			return nil, err
		}
	}
	_, err = b.awaitQuiet(nil)
	return follower, err
}

func (b *bench) discardCluster() error {
	cluster := b.cluster
	if b.cluster = nil; cluster == nil {
		return nil
	}
	return errors.Join(cluster.Close(), os.RemoveAll(cluster.Dir))
}

// fill makes links in batches. The turn counts links, and not requests.
func (b *bench) fill(name string, n *testbed.Node, count int) (turn, error) {
	before := b.links.Len()
	work := b.links.Creates(load.Order{Key: testbed.AdminKey, Batch: link.MaxBatchLinks, Limit: count})
	t, err := b.press(name, n, work, load.Plan{Clients: batchClients})
	if t.Requests = b.links.Len() - before; err != nil {
		return t, err
	}
	return t, b.checkLinksFrom(before, n)
}

// checkLinksFrom follows a sample of the links from a position on.
func (b *bench) checkLinksFrom(first int, n *testbed.Node) error {
	for i := first; i < b.links.Len(); i += max((b.links.Len()-first)/sampleSize, 1) {
		code, destination := b.links.At(i)
		// HEAD is not a click, so it leaves no flush for a later turn.
		answer, err := testbed.Send(http.MethodHead, n.URL(), "/"+code, "")
		if err != nil {
			return err
		}
		if answer.Location() != destination {
			return fmt.Errorf("the new link %s gave %d to %q, and should lead to %q", code, answer.Status, answer.Location(), destination)
		}
	}
	return nil
}

func (b *bench) setCounting(on bool) error {
	api := testbed.Client(b.cluster.Nodes()...)
	defer api.Close()
	settings, _, err := api.UpdateSettings(b.ctx, link.SettingsPatch{CountClicks: link.To(on)})
	if err == nil && settings.CountClicks != on {
		err = fmt.Errorf("count_clicks did not become %t", on)
	}
	return err
}

// awaitQuiet waits until pending, if there is one, returns nil, and then until
// the cluster is quiet. It returns the CPU time of the windows that were not.
func (b *bench) awaitQuiet(pending func() error) (busy time.Duration, err error) {
	pids := pidsOf(b.cluster.Nodes()...)
	last, err := cpuTime(pids...)
	if err != nil {
		return 0, err
	}
	for quiet, deadline := 0, time.Now().Add(3*time.Minute); quiet < quietWindows; {
		pauseErr := b.pause(window)
		now, err := cpuTime(pids...)
		if err := cmp.Or(pauseErr, err); err != nil {
			return 0, err
		}
		if quiet++; (now - last).Seconds() > quietShare*window.Seconds() {
			busy, quiet = busy+now-last, 0
		}
		last = now
		obstacle := errors.New("the nodes stay busy without load")
		if pending != nil {
			if quiet, obstacle = 0, pending(); obstacle == nil {
				pending = nil
			}
		}
		if obstacle != nil && time.Now().After(deadline) {
			return 0, obstacle
		}
	}
	return busy, nil
}

// separate pins some nodes to the server's core, and the rest to the load's, with this process.
func (b *bench) separate(servers ...*testbed.Node) error {
	rest := slices.DeleteFunc(b.cluster.Nodes(), func(n *testbed.Node) bool { return slices.Contains(servers, n) })
	return cmp.Or(pin(b.cores.server, pidsOf(servers...)...), pin(b.cores.load, append(pidsOf(rest...), os.Getpid())...), b.pause(affinityDelay))
}

// isolate gives a node the server's core. The others would have machines of their own, so they yield to the load,
// whose core they share. Only root could undo that, so it is for onNewCluster.
func (b *bench) isolate(n *testbed.Node) error {
	return cmp.Or(renice(b.niceness, pidsOf(b.cluster.Others(n)...)...), b.separate(n))
}

// yielding is a wrapper that runs a command as isolate runs the other nodes.
func (b *bench) yielding() []string {
	return []string{"nice", "-n", fmt.Sprint(b.niceness), "taskset", "-c", b.cores.load}
}

// roleNote tells if a node that was loaded as a follower has become the leader.
func (b *bench) roleNote(n *testbed.Node) string {
	if leader, _ := b.cluster.Leader(); leader == n && len(b.cluster.Nodes()) > 1 {
		return "; the follower became the leader"
	}
	return ""
}

func (b *bench) unpin() error {
	if cores, err := statusField(os.Getpid(), "Cpus_allowed_list"); err != nil || cores == b.cores.all {
		return err
	}
	var running []*testbed.Node
	if b.cluster != nil {
		running = slices.DeleteFunc(b.cluster.Nodes(), func(n *testbed.Node) bool { return !n.Running() })
	}
	return cmp.Or(pin(b.cores.all, append(pidsOf(running...), os.Getpid())...), b.pause(affinityDelay))
}

// addNode starts an empty node, and returns how long it took until done accepted
// it. The node is for removeNode, also after an error.
func (b *bench) addNode(wrapper, flags []string, patience time.Duration, done func(*testbed.Node) error) (*testbed.Node, time.Duration, error) {
	added, err := b.cluster.Add(flags...)
	if err != nil {
		return nil, 0, err
	}
	added.Wrapper = wrapper
	began := time.Now()
	for err = added.Start(); err == nil; err = b.pause(100 * time.Millisecond) {
		if err = done(added); err == nil || time.Since(began) > patience {
			break
		}
	}
	return added, time.Since(began), err
}

func (b *bench) removeNode(n *testbed.Node) error {
	if n == nil {
		return nil
	}
	api := testbed.Client(b.cluster.Others(n)...)
	defer api.Close()
	_, err := api.RemoveNode(b.ctx, n.Name)
	b.cluster.Retire(n)
	return errors.Join(err, os.RemoveAll(n.Dir))
}
