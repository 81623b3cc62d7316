package node_test

import (
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/skifflinks/skiff/internal/server/node"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

// startFrom starts a node that the test stops at its end, unless it has done so before.
func startFrom(t *testing.T, config node.Config) *member {
	m := &member{config: config}
	m.config.Log = slog.New(slog.NewTextHandler(&m.log, nil))
	m.Node = must(node.Start(m.config))
	m.stop = sync.OnceFunc(func() {
		testbed.CloseConnections()
		check(t, m.Stop())
	})
	t.Cleanup(m.stop)
	return m
}

// atNewAddresses returns a node's configuration with other ports.
func atNewAddresses(t *testing.T, config node.Config) node.Config {
	ports := must(testbed.ReservePorts())
	t.Cleanup(ports.Release)
	config.HTTPAddr, config.GRPCAddr = ports.Addr(0), ports.Addr(1)
	config.ClusterAddr, config.GossipAddr = ports.Addr(2), ports.Addr(3)
	return config
}

// runTwice stops a node, copies its data directory, and starts both.
func runTwice(t *testing.T, m *member) (original, copied *member) {
	m.stop()
	config := atNewAddresses(t, m.config)
	config.DataDir = t.TempDir()
	check(t, os.CopyFS(config.DataDir, os.DirFS(m.config.DataDir)))
	return startFrom(t, m.config), startFrom(t, config)
}

func (m *member) awaitWarningOf(t *testing.T, original, copied *member) {
	t.Helper()
	addresses := []string{original.config.ClusterAddr, copied.config.ClusterAddr}
	slices.Sort(addresses)
	warning := "it runs at " + strings.Join(addresses, " and at ")
	m.awaitFigures(t, map[string]float64{"duplicate_nodes": 1})
	if !strings.Contains(m.log.String(), warning) {
		t.Errorf("the log at %s lacks %q:\n%s", m.URL(), warning, m.log.String())
	}
	api := m.client(t)
	check(t, testbed.Eventually(func() error {
		status, err := api.Cluster(t.Context())
		if err != nil {
			return err
		}
		i := slices.IndexFunc(status.Nodes, func(n link.Node) bool { return n.Name == original.config.Name })
		switch listed := status.Nodes[i]; {
		case !strings.Contains(listed.Problem, warning):
			return fmt.Errorf("the status at %s gives the problem %q, want %q", m.URL(), listed.Problem, warning)
		case listed.Status == link.Healthy:
			return fmt.Errorf("the status at %s calls the node healthy", m.URL())
		}
		return nil
	}))
}

func TestEveryNodeWarnsOfACopyWhileItRuns(t *testing.T) {
	nodes := startTrio(t)
	original, copied := runTwice(t, nodes[1])
	for _, m := range []*member{original, copied, nodes[0], nodes[2]} {
		m.awaitWarningOf(t, original, copied)
	}
	copied.stop()
	for _, m := range []*member{original, nodes[0], nodes[2]} {
		m.awaitFigures(t, map[string]float64{"duplicate_nodes": 0})
	}
}

func TestBothCopiesOfAClusterOfOneWarn(t *testing.T) {
	config := atNewAddresses(t, node.DefaultConfig())
	config.DataDir, config.AdminKey = t.TempDir(), testbed.AdminKey
	config.CacheSize, config.MinFreeDisk = 32<<20, 1<<20
	alone := startFrom(t, config)
	check(t, testbed.Eventually(alone.Ready))
	original, copied := runTwice(t, alone)
	copied.awaitWarningOf(t, original, copied)
	original.awaitWarningOf(t, original, copied)
}
