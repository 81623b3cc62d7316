package main

import (
	"errors"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skifflinks/skiff/internal/test/testbed"
)

const (
	// faultsPerCluster keeps each history small enough to check and to read, however long the campaign is.
	faultsPerCluster = 50
	// slowEvery says which clusters get the slow faults. It is odd, so both sizes do.
	slowEvery = 5
	// leastAvailability is the share of tours that must succeed while a majority is up.
	leastAvailability = 0.9999
)

// runCampaign spreads the faults over clusters of three and of five nodes. A
// cluster mostly waits, for a fault to bite or for an election, so several run at once.
func runCampaign(dir string, seed uint64, faults, atOnce int, only []string, leastServed float64) error {
	kinds, err := chooseFaults(only)
	if err != nil || faults == 0 {
		return err
	}
	binary := filepath.Join(dir, "skiff-faults")
	if err := testbed.Build(binary, "-tags", "faults"); err != nil {
		return err
	}
	log.Printf("seed %d", seed)
	began, total := time.Now(), summary{injected: map[string]int{}, succeeded: map[string]int{}}
	perCluster := min(faultsPerCluster, (faults+atOnce-1)/atOnce)
	errs, slots := make([]error, (faults+perCluster-1)/perCluster), make(chan struct{}, atOnce)
	var failed atomic.Bool
	var running sync.WaitGroup
	for round := range errs {
		if slots <- struct{}{}; failed.Load() {
			break
		}
		running.Go(func() {
			defer func() { <-slots }()
			r := newRun(binary, filepath.Join(dir, fmt.Sprint("cluster-", round+1)), rand.New(rand.NewPCG(seed, uint64(round))), 3+2*(round%2))
			dealt := kinds
			if round%slowEvery != 0 {
				dealt = quick(kinds)
			}
			if err := r.execute(dealt, min(faults-round*perCluster, perCluster), &failed); err != nil {
				errs[round] = fmt.Errorf("%s: %w", r.name, err)
				failed.Store(true)
				return
			}
			total.add(r.injected, r.history.operations)
			log.Printf("%s, of %d nodes: %d faults, no violation", r.name, r.size, len(r.injected))
			_ = os.RemoveAll(r.cluster.Dir)
		})
	}
	running.Wait()
	if err := errors.Join(errs...); err != nil {
		return err
	}
	total.print(time.Since(began))
	return total.check(leastServed)
}

// summary adds up the clusters that ended with no violation.
type summary struct {
	mu                  sync.Mutex
	injected, succeeded map[string]int
	faults, operations  int
	// clicks are the redirects whose count is known, and lost those of them that were not counted.
	clicks, lost int64
	// tours are all of them, and promised those during which a majority was up.
	tours, promised share
}

type share struct{ tried, succeeded int }

func (s *share) add(succeeded bool) {
	if s.tried++; succeeded {
		s.succeeded++
	}
}

func (s share) ratio() float64 { return float64(s.succeeded) / float64(s.tried) }

func (s share) String() string {
	return fmt.Sprintf("%d of %d (%.4f%%)", s.succeeded, s.tried, 100*s.ratio())
}

func (s *summary) add(injected []string, operations []operation) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults += len(injected)
	for _, name := range injected {
		s.injected[name]++
	}
	offered := offers(operations)
	for _, op := range operations {
		if op.Kind == kindTour {
			if s.tours.add(op.Status == http.StatusOK); op.Majority {
				s.promised.add(op.Status == http.StatusOK)
			}
		} else if op.Kind != kindLife && !op.Unsent {
			s.operations++
		}
		for name, shows := range features {
			if shows(op, offered[op.Code]) {
				s.succeeded[name]++
			}
		}
	}
	for _, t := range tallies(operations) {
		s.clicks, s.lost = s.clicks+t.served, s.lost+max(t.served-t.counted, 0)
	}
}

func (s *summary) print(took time.Duration) {
	for _, counts := range []map[string]int{s.injected, s.succeeded} {
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			fmt.Printf("%7d  %s\n", counts[name], name)
		}
		fmt.Println()
	}
	fmt.Printf("%d faults and %d operations in %s, with no violation.\n", s.faults, s.operations, took.Round(time.Second))
	fmt.Printf("Of %d clicks, none was counted twice, and %d were lost with a process that was killed.\n", s.clicks, s.lost)
	fmt.Printf("A client that tries the next node was served %s times while a majority was up, and %s times in all.\n", s.promised, s.tours)
}

// check holds the campaign to what no single history is large enough to show.
func (s *summary) check(leastServed float64) (err error) {
	if s.promised.tried == 0 || s.promised.ratio() < leastServed {
		err = fmt.Errorf("violated: %.2f%% of redirects succeed while a majority is up; it was %s", 100*leastServed, s.promised)
	}
	for _, name := range slices.Sorted(maps.Keys(features)) {
		if s.succeeded[name] == 0 {
			err = errors.Join(err, fmt.Errorf("the run proves nothing about %s: there were none", name))
		}
	}
	return err
}
