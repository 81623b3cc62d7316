package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skifflinks/skiff/internal/test/fault"
	"github.com/skifflinks/skiff/internal/test/testbed"
)

const floodLength = 12 * time.Second

// flood is many clients that each do the same to one node.
type flood struct {
	name    string
	clients int
	// prepare, unless it is nil, stores what the clients ask for.
	prepare func(target *testbed.Node) error
	// client acts until the context ends, and returns an error for any answer that is not allowed.
	client floodClient
	// descriptors limits each node to so many, unless it is zero.
	descriptors int
	// slowLinks needs the build with faults. One machine cannot send ten times what it can store, so slow links and
	// long URLs lower what is sustainable.
	slowLinks bool
}

type floodClient func(ctx context.Context, target *testbed.Node, seen *outcomes) error

// chooseFloods returns the floods in a comma-separated list, or for "" and "all" every one. A positive number caps the
// clients of each.
func chooseFloods(list string, mostClients int) ([]flood, error) {
	var names []string
	if list != "" && list != "all" {
		names = strings.Split(list, ",")
	}
	all := floods()
	var known []string
	for i, f := range all {
		known = append(known, f.name)
		if mostClients > 0 {
			all[i].clients = min(f.clients, mostClients)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no flood %q; choose from %s", name, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(all, func(f flood) bool { return len(names) > 0 && !slices.Contains(names, f.name) }), nil
}

// overload runs floods on clusters under a directory. One that fails does not keep the rest from running.
func overload(dir string, chosen []flood) (err error) {
	var plain, slow []flood
	for _, f := range chosen {
		if f.slowLinks {
			slow = append(slow, f)
		} else {
			plain = append(plain, f)
		}
	}
	if plain != nil {
		err = onThreeNodes(filepath.Join(dir, "overload"), func(c *testbed.Cluster) error { return runFloods(c, plain) })
	}
	if slow == nil {
		return err
	}
	return errors.Join(err, onThreeNodes(filepath.Join(dir, "tenfold"), func(c *testbed.Cluster) error {
		if err := slowDownLinks(c); err != nil {
			return err
		}
		return runFloods(c, slow)
	}, "-tags", "faults"))
}

func slowDownLinks(cluster *testbed.Cluster) error {
	plan := filepath.Join(cluster.Dir, "plan")
	if err := os.WriteFile(plan, fmt.Appendf(nil, `{"Delay": %d}`, 10*time.Millisecond), 0o600); err != nil {
		return err
	}
	return restartEach(cluster, func(n *testbed.Node) { n.Env = []string{fault.PlanVariable + "=" + plan} })
}

func restartEach(cluster *testbed.Cluster, change func(*testbed.Node)) error {
	for _, n := range cluster.Nodes() {
		change(n)
		if err := cmp.Or(n.Stop(), n.Start(), cluster.Settle()); err != nil {
			return err
		}
	}
	return nil
}

// limitDescriptors lifts the limit if it is zero. It sets the hard limit too, since Go raises the soft one to that.
func limitDescriptors(cluster *testbed.Cluster, limit int) error {
	var wrapper []string
	if limit > 0 {
		wrapper = []string{"prlimit", fmt.Sprintf("--nofile=%d:%[1]d", limit)}
	}
	if slices.Equal(cluster.Nodes()[0].Wrapper, wrapper) {
		return nil
	}
	return restartEach(cluster, func(n *testbed.Node) { n.Wrapper = wrapper })
}

// runFloods aims each flood at the leader, whose trouble would be everyone's.
func runFloods(cluster *testbed.Cluster, chosen []flood) (failures error) {
	for _, f := range chosen {
		if err := limitDescriptors(cluster, f.descriptors); err != nil {
			return errors.Join(failures, err)
		}
		leader, err := cluster.Leader()
		if err != nil {
			return errors.Join(failures, err)
		}
		if err := f.run(cluster, leader); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", f.name, err))
			leader.Kill() // or the next flood would be blamed for the memory that this one left
		}
		if err := cmp.Or(cluster.StartAll(), cluster.Settle()); err != nil {
			return errors.Join(failures, fmt.Errorf("after %s: %w", f.name, err))
		}
	}
	return failures
}

func (f flood) run(cluster *testbed.Cluster, target *testbed.Node) error {
	if f.prepare != nil {
		if err := f.prepare(target); err != nil {
			return err
		}
	}
	watching, err := startWatch(cluster, target)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), floodLength)
	defer cancel()
	var seen outcomes
	var clients sync.WaitGroup
	errs := make([]error, f.clients)
	for i := range f.clients {
		clients.Go(func() {
			// Ten thousand a second keep within the kernel's backlog of connections.
			time.Sleep(time.Duration(i) * 100 * time.Microsecond)
			errs[i] = f.client(ctx, target, &seen)
		})
	}
	clients.Wait()
	health := watching.stop()
	fmt.Printf("%s, %d clients: %s%s.\n", f.name, f.clients, &seen, health)
	return errors.Join(health.check(), cmp.Or(errs...), seen.check())
}
