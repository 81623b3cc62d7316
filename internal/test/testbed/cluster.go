// Package testbed runs clusters of real skiff processes on loopback, for the
// tests, the fault run and the benchmarks.
package testbed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/link"
)

const (
	// Secret is that of every cluster in the testbed.
	Secret = "testbed-cluster-secret"
	// AdminKey is their first API key.
	AdminKey = "skiff_testbed_admin_key"
	// BaseURL is never requested.
	BaseURL = "https://sk.test"
	// Patience is how long anything may take before it counts as never happening.
	Patience = 60 * time.Second
)

// Build compiles skiff to path, with extra flags for go build.
func Build(path string, flags ...string) error {
	command := exec.Command("go", slices.Concat([]string{"build", "-o", path}, flags, []string{"github.com/skifflinks/skiff/cmd/skiff"})...)
	command.Env = append(os.Environ(), "CGO_ENABLED=0")
	if slices.Contains(flags, "-race") {
		command.Env = append(command.Env, "CGO_ENABLED=1")
	}
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("build skiff: %w\n%s", err, output)
	}
	return nil
}

// Eventually polls check until it returns nil, and otherwise returns its last error.
func Eventually(check func() error) error {
	for deadline := time.Now().Add(Patience); ; time.Sleep(20 * time.Millisecond) {
		if err := check(); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

// Cluster is a set of nodes under one directory.
type Cluster struct {
	Binary, Dir string
	// Flags are given to every node.
	Flags []string

	mu      sync.Mutex
	nodes   []*Node
	retired []*Node
}

// Add describes one more node, without starting it.
func (c *Cluster) Add(flags ...string) (*Node, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	name := fmt.Sprint("n", len(c.nodes)+len(c.retired)+1)
	n := &Node{Name: name, Binary: c.Binary, Dir: filepath.Join(c.Dir, name), Flags: slices.Concat(c.Flags, flags), cluster: c}
	if err := n.Move(); err != nil {
		return nil, err
	}
	c.nodes = append(c.nodes, n)
	return n, nil
}

// Form starts a new cluster and waits until it has settled.
func (c *Cluster) Form(voters int) error {
	for range voters {
		if _, err := c.Add("--bootstrap-expect", fmt.Sprint(voters)); err != nil {
			return err
		}
	}
	if err := c.StartAll(); err != nil {
		return err
	}
	return c.Settle()
}

// Grow starts one more node.
func (c *Cluster) Grow(flags ...string) (*Node, error) {
	n, err := c.Add(flags...)
	if err != nil {
		return nil, err
	}
	return n, n.Start()
}

// Retire kills a node and forgets it.
func (c *Cluster) Retire(n *Node) {
	n.Kill()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.nodes, c.retired = slices.DeleteFunc(c.nodes, func(other *Node) bool { return other == n }), append(c.retired, n)
}

// Nodes returns the nodes that are not retired, running or not.
func (c *Cluster) Nodes() []*Node {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.nodes)
}

// Others returns every node but one.
func (c *Cluster) Others(except *Node) []*Node {
	return slices.DeleteFunc(c.Nodes(), func(n *Node) bool { return n == except })
}

// StartAll starts each node that is not running.
func (c *Cluster) StartAll() error {
	nodes := slices.DeleteFunc(c.Nodes(), (*Node).Running)
	errs := make([]error, len(nodes))
	var starting sync.WaitGroup
	for i, n := range nodes {
		starting.Go(func() { errs[i] = n.Start() })
	}
	starting.Wait()
	return errors.Join(errs...)
}

// Client returns a client with the admin key that tries the given nodes in turn.
func Client(nodes ...*Node) *client.Client {
	c, err := client.New(urlsOf(nodes), AdminKey)
	if err != nil {
		panic(err) // the URLs are the testbed's own
	}
	return c
}

// urlsOf returns where the nodes serve.
func urlsOf(nodes []*Node) []string {
	urls := make([]string, len(nodes))
	for i, n := range nodes {
		urls[i] = n.URL()
	}
	return urls
}

// Status asks a running node about the cluster.
func (c *Cluster) Status() (link.Cluster, error) {
	api := Client(c.Nodes()...)
	defer api.Close()
	return api.Cluster(context.Background())
}

// Leader waits for a leader that is running.
func (c *Cluster) Leader() (leader *Node, err error) {
	err = Eventually(func() error {
		status, err := c.Status()
		nodes := c.Nodes()
		if i := slices.IndexFunc(nodes, func(n *Node) bool { return n.Name == status.Leader && n.Running() }); i >= 0 {
			leader = nodes[i]
			return nil
		}
		return errors.Join(errors.New("there is no leader"), err)
	})
	return leader, err
}

// Settle waits until exactly the cluster's nodes are members, and each is
// ready and has on disk every write that was acknowledged before the call.
func (c *Cluster) Settle() error {
	return Eventually(func() error {
		nodes := c.Nodes()
		for _, n := range nodes {
			if err := n.Ready(); err != nil {
				return err
			}
		}
		status, err := c.Status()
		unsettled := func(n link.Node) bool { return n.Status != link.Healthy || n.Role == link.RoleJoining }
		if err == nil && (status.Leader == "" || len(status.Nodes) != len(nodes) || slices.ContainsFunc(status.Nodes, unsettled)) {
			err = fmt.Errorf("the cluster has not settled: %+v", status)
		}
		return err
	})
}

// Command prepares a skiff command that talks to the cluster as its admin.
func (c *Cluster) Command(args ...string) *exec.Cmd {
	command := exec.Command(c.Binary, args...)
	command.Dir, command.Env = c.Dir, append(Environment(), "SKIFF_API_KEY="+AdminKey, "SKIFF_SERVER="+strings.Join(urlsOf(c.Nodes()), ","))
	return command
}

// Environment is this process's, without what would configure skiff.
func Environment() []string {
	return append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "SKIFF_") }), "GORACE=atexit_sleep_ms=0")
}

// Close kills every node. It returns an error if any log shows a panic or a data race.
func (c *Cluster) Close() (err error) {
	for _, n := range c.Nodes() {
		c.Retire(n)
	}
	for _, n := range c.retired {
		n.ports.Load().Release()
		log := n.Log()
		for _, sign := range []string{"WARNING: DATA RACE", "panic", "fatal error:"} {
			if at := strings.Index(log, sign); at >= 0 {
				err = errors.Join(err, fmt.Errorf("the log of %s has: %s", n.Name, log[at:min(len(log), at+4000)]))
			}
		}
	}
	return err
}
