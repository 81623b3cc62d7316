// Command bench measures a three-node cluster beside nginx, on loopback, and prints one table.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/skifflinks/skiff/internal/testbed"
	"github.com/skifflinks/skiff/link"
)

const (
	serverCore, loadCore = "0", "1"
	createClients        = 256
	redirectClients      = 64
)

type bench struct {
	binary   string
	links    int
	turns    int
	duration time.Duration

	dir   string
	table *tabwriter.Writer
}

func main() {
	b := bench{table: tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)}
	flag.StringVar(&b.binary, "binary", "bin/skiff", "the skiff to measure")
	flag.IntVar(&b.links, "links", 100_000, "links that the redirects spread over")
	flag.IntVar(&b.turns, "turns", 3, "turns of each measurement, of which the median is shown")
	flag.DurationVar(&b.duration, "duration", 5*time.Second, "length of a turn")
	flag.Parse()
	if err := b.run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run() (err error) {
	for _, tool := range []string{nginxPath(), "wrk", "taskset"} {
		if _, err := exec.LookPath(tool); err != nil {
			return fmt.Errorf("%s is missing; on Debian or Ubuntu: sudo apt-get install nginx-light wrk util-linux", tool)
		}
	}
	if runtime.NumCPU() < 2 || b.links < 1 || b.turns < 1 || b.duration < time.Second {
		return errors.New("this needs two cores, a link, a turn, and a second for each turn")
	}
	if b.binary, err = filepath.Abs(b.binary); err != nil {
		return err
	}
	// Not the temporary directory, which may be in memory and would make fsync free.
	if b.dir, err = os.MkdirTemp(filepath.Dir(b.binary), "bench-"); err != nil {
		return err
	}
	cluster := &testbed.Cluster{Binary: b.binary, Dir: b.dir}
	defer func() { err = errors.Join(err, cluster.Close(), os.RemoveAll(b.dir)) }()
	if err := cluster.Form(3); err != nil {
		return err
	}
	links, err := createLinks(cluster, b.links)
	if err != nil {
		return err
	}
	b.row("WORK\tSERVER\tPER SECOND\tP50\tP99\tCPU EACH\tRATE VS NGINX")
	if err := b.measureRedirects(cluster, links); err != nil {
		return err
	}
	if err := b.measureCreates(cluster); err != nil {
		return err
	}
	pauses := make([]time.Duration, 2*b.turns-1)
	for i := range pauses {
		if pauses[i], err = cluster.MeasureFailover(); err != nil {
			return err
		}
	}
	slices.Sort(pauses)
	b.row("\nCreates pause for %s when the leader is killed (median of %d; longest %s).",
		pauses[len(pauses)/2].Round(time.Millisecond), len(pauses), pauses[len(pauses)-1].Round(time.Millisecond))
	return b.table.Flush()
}

func (b *bench) row(format string, args ...any) { _, _ = fmt.Fprintf(b.table, format+"\n", args...) }

func (b *bench) report(work, server string, r result, ratio string) {
	b.row("%s\t%s\t%.0f\t%s\t%s\t%s\t%s", work, server, r.rate, r.p50, r.p99, r.cpu.Round(100*time.Nanosecond), ratio)
}

// destination is about as long as the average real link.
func destination(i int) string {
	return fmt.Sprintf("https://www.example.com/articles/%d/a-story?utm_source=%x", i, uint32(i)*2654435761)
}

func createLinks(cluster *testbed.Cluster, count int) ([]link.Link, error) {
	api := testbed.Client(cluster.Nodes()...)
	defer api.Close()
	links, errs := make([]link.Link, count), make([]error, createClients)
	var creating sync.WaitGroup
	for worker := range createClients {
		creating.Go(func() {
			for i := worker; i < count && errs[worker] == nil; i += createClients {
				links[i], errs[worker] = api.CreateLinkOnce(context.Background(), link.Draft{LongURL: destination(i)}, "")
			}
		})
	}
	creating.Wait()
	// An nginx map ignores letter case, so it cannot hold two codes that differ in nothing else.
	slices.SortFunc(links, func(a, b link.Link) int { return strings.Compare(strings.ToLower(a.Code), strings.ToLower(b.Code)) })
	return slices.CompactFunc(links, func(a, b link.Link) bool { return strings.EqualFold(a.Code, b.Code) }), cmp.Or(errs...)
}

// restart runs every node under a wrapper, and returns a follower.
func restart(cluster *testbed.Cluster, wrapper ...string) (*testbed.Node, error) {
	for _, n := range cluster.Nodes() {
		if err := n.Stop(); err != nil {
			return nil, err
		}
		n.Wrapper = wrapper
	}
	if err := cmp.Or(cluster.StartAll(), cluster.Settle()); err != nil {
		return nil, err
	}
	leader, err := cluster.Leader()
	if err != nil {
		return nil, err
	}
	return cluster.Others(leader)[0], nil
}

func processes(cluster *testbed.Cluster) (pids []int) {
	for _, n := range cluster.Nodes() {
		pids = append(pids, n.PID())
	}
	return pids
}

func (b *bench) measureRedirects(cluster *testbed.Cluster, links []link.Link) error {
	follower, err := restart(cluster, "taskset", "-c", serverCore)
	if err != nil {
		return err
	}
	peer, err := startNginx(b.dir, links)
	if err != nil {
		return err
	}
	defer peer.stop()
	// wrk checks only the status, so each destination is checked here, which also warms the cache.
	for _, l := range links {
		if err := cmp.Or(testbed.Follow(follower.URL(), l.Code, l.LongURL), testbed.Follow(peer.url, l.Code, l.LongURL)); err != nil {
			return err
		}
	}
	for _, spread := range []struct {
		work  string
		links []link.Link
	}{{"Redirects, one link", links[:1]}, {fmt.Sprintf("Redirects, %d links", len(links)), links}} {
		script := visitScript(spread.links)
		var skiff, nginx []result
		for range b.turns {
			ours, oursErr := b.load(follower.URL(), script, redirectClients, true, processes(cluster))
			theirs, theirsErr := b.load(peer.url, script, redirectClients, true, []int{peer.process.Process.Pid})
			if err := cmp.Or(oursErr, theirsErr); err != nil {
				return err
			}
			skiff, nginx = append(skiff, ours), append(nginx, theirs)
		}
		b.report(spread.work, "Skiff", median(skiff), fmt.Sprintf("%.2f×", median(skiff).rate/median(nginx).rate))
		b.report("", "nginx", median(nginx), "")
	}
	return nil
}

func (b *bench) measureCreates(cluster *testbed.Cluster) error {
	follower, err := restart(cluster)
	if err != nil {
		return err
	}
	for _, clients := range []int{createClients, 1} {
		turns := make([]result, b.turns)
		for i := range turns {
			if turns[i], err = b.load(follower.URL(), createScript(), clients, false, processes(cluster)); err != nil {
				return err
			}
		}
		b.report(fmt.Sprintf("Creates, %d at a time", clients), "Skiff", median(turns), "")
	}
	return nil
}
