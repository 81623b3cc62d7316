package rangealloc

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

// counter is a cluster's counter, which grants at most limit numbers and loses the replies that it is told to.
type counter struct {
	mu     sync.Mutex
	next   uint64
	limit  uint64
	lose   int
	counts []uint64
}

func (c *counter) Lease(_ context.Context, count uint64) (Range, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.counts = append(c.counts, count)
	leased := Range{c.next, c.next + min(count, c.limit)}
	if c.next = leased.End; c.lose > 0 {
		c.lose--
		return Range{}, errors.New("the reply was lost")
	}
	return leased, nil
}

func TestNumbersNeverRepeatThroughCrashesAndLostReplies(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cluster := &counter{limit: rapid.Uint64Range(1, 2000).Draw(t, "limit")}
		nodes := []*Allocator{NewAllocator(cluster), NewAllocator(cluster), NewAllocator(cluster)}
		var seen sync.Map
		t.Repeat(map[string]func(*rapid.T){
			"draw on every node at once": func(t *rapid.T) {
				count := rapid.IntRange(1, 100).Draw(t, "count")
				var drawing sync.WaitGroup
				for i := range 2 * len(nodes) {
					drawing.Go(func() {
						for range count {
							if number, err := nodes[i/2].Next(t.Context()); err == nil {
								if _, repeated := seen.LoadOrStore(number, true); repeated {
									t.Errorf("%d was given out twice", number)
								}
							}
						}
					})
				}
				drawing.Wait()
			},
			"crash": func(t *rapid.T) {
				i := rapid.IntRange(0, len(nodes)-1).Draw(t, "node")
				nodes[i].Close()
				nodes[i] = NewAllocator(cluster)
			},
			"lose a reply": func(*rapid.T) {
				cluster.mu.Lock()
				defer cluster.mu.Unlock()
				cluster.lose++
			},
		})
	})
}

func TestLeasesAreFetchedEarlyAndSizedToDemand(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := &counter{limit: maxLease}
		allocator := NewAllocator(cluster)
		defer allocator.Close()
		drawUntil := func(leases int, pause time.Duration) (drawn int) {
			for ; len(cluster.counts) < leases; drawn++ {
				time.Sleep(pause)
				if _, err := allocator.Next(t.Context()); err != nil {
					t.Fatal(err)
				}
				synctest.Wait()
			}
			return drawn
		}
		if drawn := drawUntil(2, 0); drawn != minLease/2+1 {
			t.Errorf("the second lease was fetched after %d numbers, want at half use", drawn)
		}
		drawUntil(3, 0)
		drawUntil(4, time.Second)
		if got := [4]uint64(cluster.counts); got != [4]uint64{1000, 2000, 4000, 2000} {
			t.Errorf("asked for %v", got)
		}
	})
}
