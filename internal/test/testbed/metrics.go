package testbed

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"time"
)

// Metric returns the value of a sample, which is named with its labels and without "skiff_".
func (n *Node) Metric(sample string) (float64, error) { return n.sample("skiff_" + sample) }

// Allocations returns how many objects the node's process has allocated so far.
func (n *Node) Allocations() (float64, error) { return n.sample("go_memstats_mallocs_total") }

func (n *Node) sample(sample string) (float64, error) {
	answer, err := Call(http.MethodGet, n.URL(), "/-/metrics", "")
	found := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(sample) + ` (.+)$`).FindStringSubmatch(answer.Body)
	if found == nil {
		return 0, errors.Join(err, fmt.Errorf("%s does not report %s", n.Name, sample))
	}
	return strconv.ParseFloat(found[1], 64)
}

// AwaitCheck waits until the node has read all its files since the call, and found them sound.
// It needs a short --check-interval.
func (n *Node) AwaitCheck() error {
	return n.awaitChecks(2) // the first may have been under way
}

// AwaitCheckSinceStart is AwaitCheck for a node whose files have not been touched since it started.
// It takes half as long, which matters on a busy machine: a check rests for nine times as long as it has worked.
func (n *Node) AwaitCheckSinceStart() error { return n.awaitChecks(1) }

func (n *Node) awaitChecks(count int) error {
	// The first time that it reads is from before the call.
	finished := map[float64]bool{}
	return Eventually(func() error {
		at, err := n.Metric(`check_finished_timestamp_seconds{check="files"}`)
		if err == nil {
			finished[at] = true
		}
		if len(finished) <= count && n.Running() {
			time.Sleep(100 * time.Millisecond)
			return errors.Join(err, fmt.Errorf("%s has not checked its files", n.Name))
		}
		return err
	})
}
