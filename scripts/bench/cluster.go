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

// prepare returns a follower of a quiet cluster with at least so many links.
func (b *bench) prepare(links int) (*testbed.Node, error) {
	if b.cluster == nil {
		dir, err := os.MkdirTemp(b.dir, "skiff-")
		if err != nil {
			return nil, err
		}
		b.cluster = &testbed.Cluster{Binary: b.binary, Dir: dir, Flags: strings.Fields("--unknown-code-limit 0 " + b.nodeFlags)}
		b.links = &load.Links{Destinations: b.destinations}
		if err := b.cluster.Form(3); err != nil {
			return nil, errors.Join(err, b.discardCluster())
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
	follower := b.cluster.Others(leader)[0]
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

func (b *bench) unpin() error {
	if cores, err := statusField(os.Getpid(), "Cpus_allowed_list"); err != nil || cores == b.cores.all {
		return err
	}
	running := slices.DeleteFunc(b.cluster.Nodes(), func(n *testbed.Node) bool { return !n.Running() })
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
