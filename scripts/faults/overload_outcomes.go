package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// outcome is what a request of a flood came to, such as an HTTP status or a gRPC code.
type outcome string

// These are allowed of a node that is short of something, but not for a whole flood.
const (
	shedByHTTP  outcome = "503"
	shedByGRPC  outcome = "Unavailable"
	closedEarly outcome = "closed early"
)

// outcomes collects the waits of all the clients of a flood.
type outcomes struct {
	mu    sync.Mutex
	waits map[outcome][]time.Duration
}

func (o *outcomes) add(result outcome, waited time.Duration) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.waits == nil {
		o.waits = map[outcome][]time.Duration{}
	}
	o.waits[result] = append(o.waits[result], waited)
}

// check fails a node that got through a flood by refusing all of it.
func (o *outcomes) check() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	for result := range o.waits {
		if result != shedByHTTP && result != shedByGRPC && result != closedEarly {
			return nil
		}
	}
	return errors.New("the node dealt with none of the requests")
}

func (o *outcomes) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	var text strings.Builder
	for _, result := range slices.Sorted(maps.Keys(o.waits)) {
		waits := slices.Sorted(slices.Values(o.waits[result]))
		rate, median := float64(len(waits))/floodLength.Seconds(), waits[len(waits)/2].Round(100*time.Microsecond)
		fmt.Fprintf(&text, "%s at %.1f/s (median %s), ", result, rate, median)
	}
	return text.String()
}
