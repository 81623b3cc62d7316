package testbed

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/skifflinks/skiff/link"
)

// MeasureFailover kills the leader while clients create links on the other
// nodes, and returns the longest that one of them waited. Any failed create is
// an error. The cluster is whole again afterwards.
func (c *Cluster) MeasureFailover() (time.Duration, error) {
	const clients, warmUp = 16, 200 * time.Millisecond
	leader, err := c.Leader()
	if err != nil {
		return 0, err
	}
	followers, killed := c.Others(leader), make(chan struct{})
	waits, errs := make([]time.Duration, clients), make([]error, clients)
	var creating sync.WaitGroup
	for i := range clients {
		creating.Go(func() {
			for last := false; !last && errs[i] == nil; {
				select {
				case <-killed:
					last = true
				default:
				}
				began := time.Now()
				answer, err := Create(followers[i%len(followers)].URL(), link.Draft{LongURL: "https://example.com/failover"})
				if waits[i], errs[i] = max(waits[i], time.Since(began)), err; err == nil && answer.Status != http.StatusCreated {
					errs[i] = fmt.Errorf("a create failed during failover: %s", answer.Body)
				}
			}
		})
	}
	time.Sleep(warmUp)
	leader.Kill()
	close(killed)
	creating.Wait()
	if err := cmp.Or(cmp.Or(errs...), leader.Start()); err != nil {
		return 0, err
	}
	return slices.Max(waits), c.Settle()
}
