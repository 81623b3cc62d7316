package main

import (
	"testing"
	"time"

	"github.com/skifflinks/skiff/internal/test/load"
)

func TestRoundsAlternateAndPairNeighbours(t *testing.T) {
	var order string
	taking := func(name string, requests ...int) side {
		return side{name, func() (turn, error) {
			order += name
			next := turn{Result: load.Result{Requests: requests[0], Elapsed: time.Second}}
			requests = requests[1:]
			return next, nil
		}}
	}
	taken, err := (&bench{}).rounds("", 3, taking("a", 10, 40, 45), taking("b", 20, 10, 50))
	if err != nil || order != "abbaab" {
		t.Fatalf("the order was %q (%v)", order, err)
	}
	// The ratio of the medians would be 2.
	got := comparePairs("", plainRate, taken[0], taken[1], 1)
	if got.ratio != "0.900× (0.50 to 4.00)" || got.verdict != "**missed**" {
		t.Errorf("got %+v", got)
	}
}

func TestCPUThatIsOwedCounts(t *testing.T) {
	owing := turn{Result: load.Result{Requests: 100}, serverCPU: time.Second, owed: time.Second}
	if got := perCPUSecond(owing); got != 50 {
		t.Errorf("got %v answers for a second of CPU, want 50", got)
	}
}
