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
	log.SetFlags(log.Ltime)
	actAsVisitor()
	actAsDelegate()

	seed := flag.Uint64("seed", rand.Uint64N(1e9), "decides the faults and the operations, though not their timing")
	faults := flag.Int("faults", 300, "how many faults to inject")
	packetFaults := flag.Int("packet-faults", 100, "how many faults to inject into the shipped binary, with packet drops")
	powerCuts := flag.Bool("power-cuts", true, "give each node a disk of its own, and have power cuts among the faults")
	only := flag.String("only", "", "comma-separated faults to draw from (default: all)")
	atOnce := flag.Int("clusters", 2, "how many clusters to disturb at once")
	clicks := flag.Int("clicks", 1_000_000, "how many clicks to count exactly across a change of leader; 0 skips it")
	kills := flag.Int("leader-kills", 50, "how many failovers to time, with a return after a minute's absence; 0 skips both")
	flooding := flag.Bool("overload", true, "also flood a cluster in several ways")
	floodNames := flag.String("floods", "", "comma-separated floods to run, or all, in place of every other stage")
	floodClients := flag.Int("flood-clients", 0, "the most clients in a flood; 0 leaves each its own number")
	dir := flag.String("dir", "fault-runs", "where to work; a failed run leaves its history and logs there")
	flag.Parse()

	chosenFloods, err := chooseFloods(*floodNames, *floodClients)
	if err != nil {
		log.Fatal(err)
	}
	if *floodNames != "" {
		*faults, *packetFaults, *clicks, *kills = 0, 0, 0, 0
		*flooding = true
	}

	work := filepath.Join(*dir, fmt.Sprint("seed-", *seed))
	err = errors.Join(os.RemoveAll(work), os.MkdirAll(work, 0o700))
	if err == nil {
		work, err = filepath.Abs(work)
	}
	hooks := campaign{
		Stage: hookStage, Dir: work, Seed: *seed, Faults: *faults, AtOnce: max(*atOnce, 1), PowerCuts: *powerCuts,
		Only: strings.FieldsFunc(*only, func(r rune) bool { return r == ',' }), LeastServed: leastAvailability,
	}
	packets := hooks
	packets.Stage = packetStage
	packets.Faults = *packetFaults
	if err == nil {
		err = hooks.run()
	}
	if err == nil {
		err = packets.run()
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
