// Command faults runs clusters of real processes under a random workload,
// disturbs them, and checks the history against Skiff's promises.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skifflinks/skiff/internal/testbed"
)

// faultsPerCluster keeps each history small enough to check and to read.
const faultsPerCluster = 50

func main() {
	seed := flag.Uint64("seed", rand.Uint64N(1e9), "decides the faults and the operations, though not their timing")
	faults := flag.Int("faults", 300, "how many faults to inject")
	only := flag.String("only", "", "comma-separated faults to draw from (default: all)")
	kills := flag.Int("leader-kills", 50, "how many failovers to time, with a return after a minute's absence; 0 skips both")
	flooding := flag.Bool("overload", true, "also flood a cluster in several ways")
	dir := flag.String("dir", "fault-runs", "where to work; a failed run leaves its history and logs there")
	flag.Parse()
	log.SetFlags(log.Ltime)

	work := filepath.Join(*dir, fmt.Sprint("seed-", *seed))
	err := errors.Join(os.RemoveAll(work), os.MkdirAll(work, 0o700))
	if err == nil {
		work, err = filepath.Abs(work)
	}
	if err == nil {
		err = runCampaign(work, *seed, *faults, strings.FieldsFunc(*only, func(r rune) bool { return r == ',' }))
	}
	if err == nil && *kills > 0 {
		err = onThreeNodes(filepath.Join(work, "recovery"), func(c *testbed.Cluster) error { return timeRecovery(c, *kills) })
	}
	if err == nil && *flooding {
		err = onThreeNodes(filepath.Join(work, "overload"), func(c *testbed.Cluster) error { return overload(c, floods()...) })
	}
	if err == nil && *flooding {
		err = onThreeNodes(filepath.Join(work, "tenfold"), overloadTenfold, "-tags", "faults")
	}
	if err != nil {
		log.Fatalf("FAILED with seed %d; history and logs are in %s\n%v", *seed, work, err)
	}
	_ = os.RemoveAll(work)
}

// runCampaign spreads the faults over clusters of three and of five nodes.
func runCampaign(dir string, seed uint64, faults int, only []string) error {
	kinds, err := chooseFaults(only)
	if err != nil || faults == 0 {
		return err
	}
	binary := filepath.Join(dir, "skiff-faults")
	if err := testbed.Build(binary, "-tags", "faults"); err != nil {
		return err
	}
	log.Printf("seed %d", seed)
	injected, total, operations := map[string]int{}, 0, 0
	for round := uint64(0); total < faults; round++ {
		r := newRun(binary, filepath.Join(dir, fmt.Sprint("cluster-", round+1)), rand.New(rand.NewPCG(seed, round)), 3+2*int(round%2))
		if err := r.execute(kinds, min(faults-total, faultsPerCluster)); err != nil {
			return err
		}
		for _, name := range r.injected {
			injected[name]++
		}
		total, operations = total+len(r.injected), operations+len(r.history.operations)
		log.Printf("cluster %d, of %d nodes: %d faults, %d operations, no violation", round+1, r.size, len(r.injected), len(r.history.operations))
		_ = os.RemoveAll(r.cluster.Dir)
	}
	for _, name := range slices.Sorted(maps.Keys(injected)) {
		fmt.Printf("%5d  %s\n", injected[name], name)
	}
	fmt.Printf("%d faults and %d operations, with no violation.\n", total, operations)
	return nil
}
