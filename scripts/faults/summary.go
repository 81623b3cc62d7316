package main

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/skifflinks/skiff/internal/test/testbed/authority"
)

// summary adds up the clusters that ended with no violation.
type summary struct {
	mu                  sync.Mutex
	injected, succeeded map[string]int
	faults, operations  int
	// clicks are the redirects whose count is known, and lost those of them that were not counted.
	clicks, lost int64
	// events are the distinct ones that a webhook got, and repeats its further deliveries of them.
	events, repeats int
	// tours are all of them, and promised those during which a majority was up.
	tours, promised share
	effects         effects
	// isBelowLevel2 excuses the features that need that level.
	isBelowLevel2 bool
	hasServers    bool
}

func (s *summary) features() map[string]evidence {
	all := maps.Clone(features)
	if !s.isBelowLevel2 {
		maps.Copy(all, level2Features)
	}
	if s.hasServers {
		maps.Copy(all, serverFeatures)
	}
	if s.hasServers && authority.CanBeTrusted {
		maps.Copy(all, authorityFeatures)
	}
	return all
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
	offered, features := offers(operations), s.features()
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

func (s *summary) addEffects(e effects) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.effects.add(e)
}

func (s *summary) addEvents(from *listener) {
	if from == nil {
		return
	}
	events, repeats, _ := from.Events() // its check has the error
	s.mu.Lock()
	defer s.mu.Unlock()
	s.events += events
	s.repeats += repeats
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
	if s.events > 0 {
		fmt.Printf("A webhook that often failed got %d events, none without a visit, and %d repeats under the same ids.\n", s.events, s.repeats)
	}
	fmt.Printf("A client that tries the next node was served %s times while a majority was up, and %s times in all.\n", s.promised, s.tours)
	s.effects.print()
}

// check holds the campaign to what no single history is large enough to show.
func (s *summary) check(leastServed float64) (err error) {
	if s.promised.tried == 0 || s.promised.ratio() < leastServed {
		err = fmt.Errorf("violated: %.2f%% of redirects succeed while a majority is up; it was %s", 100*leastServed, s.promised)
	}
	for _, name := range slices.Sorted(maps.Keys(s.features())) {
		if s.succeeded[name] == 0 {
			err = errors.Join(err, fmt.Errorf("the run proves nothing about %s: there were none", name))
		}
	}
	return err
}
