// Command faults runs clusters of real processes under a random workload,
// disturbs them, and checks the history against Skiff's promises.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/skifflinks/skiff/internal/test/testbed"
)

func main() {
	seed := flag.Uint64("seed", rand.Uint64N(1e9), "decides the faults and the operations, though not their timing")
	faults := flag.Int("faults", 300, "how many faults to inject")
	only := flag.String("only", "", "comma-separated faults to draw from (default: all)")
	atOnce := flag.Int("clusters", 2, "how many clusters to disturb at once")
	clicks := flag.Int("clicks", 1_000_000, "how many clicks to count exactly across a change of leader; 0 skips it")
	kills := flag.Int("leader-kills", 50, "how many failovers to time, with a return after a minute's absence; 0 skips both")
	flooding := flag.Bool("overload", true, "also flood a cluster in several ways")
	floodNames := flag.String("floods", "", "comma-separated floods to run, or all, in place of every other stage")
	floodClients := flag.Int("flood-clients", 0, "the most clients in a flood; 0 leaves each its own number")
	dir := flag.String("dir", "fault-runs", "where to work; a failed run leaves its history and logs there")
	flag.Parse()
	log.SetFlags(log.Ltime)

	chosenFloods, err := chooseFloods(*floodNames, *floodClients)
	if err != nil {
		log.Fatal(err)
	}
	onlyFloods := *floodNames != ""
	if onlyFloods {
		*clicks, *kills, *flooding = 0, 0, true
	}

	work := filepath.Join(*dir, fmt.Sprint("seed-", *seed))
	err = errors.Join(os.RemoveAll(work), os.MkdirAll(work, 0o700))
	if err == nil {
		work, err = filepath.Abs(work)
	}
	if err == nil && !onlyFloods {
		err = runCampaign(work, *seed, *faults, max(*atOnce, 1), strings.FieldsFunc(*only, func(r rune) bool { return r == ',' }), leastAvailability)
	}
	if err == nil && *clicks > 0 {
		err = onThreeNodes(filepath.Join(work, "clicks"), func(c *testbed.Cluster) error { return countClicks(c, *clicks) })
	}
	if err == nil && *kills > 0 {
		err = onThreeNodes(filepath.Join(work, "recovery"), func(c *testbed.Cluster) error { return timeRecovery(c, *kills) })
	}
	if err == nil && *flooding {
		err = overload(work, chosenFloods)
	}
	if err != nil {
		log.Fatalf("FAILED with seed %d; history and logs are in %s\n%v", *seed, work, err)
	}
	_ = os.RemoveAll(work)
}
