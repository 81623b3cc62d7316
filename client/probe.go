package client

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"
)

// A node that hangs accepts connections, so by waiting it cannot be told from one that is busy with a large request.
// A health probe tells them apart: a busy node answers it at once, and keeps the request. Sending the request itself
// to a second node would double the work of a cluster just when it is slow.
//
// With a deadline of 3 s, the probe delay is 375 ms. A node that hangs is probed after 375 ms, the next node after
// 750 ms, and that one has the remaining 2.2 s for the call.
const (
	// probeShare leaves most of a deadline to the node that answers, which may have to wait for an election.
	probeShare = 8
	// minProbeDelay keeps a deadline that is almost over from causing a burst of probes.
	minProbeDelay = 10 * time.Millisecond
	maxProbeDelay = 500 * time.Millisecond
	probeTimeout  = 2 * time.Second
)

var errHung = errors.New("it does not answer health checks either")

// probeDelay is how long a node may be silent before the client acts on it.
func (c *Client) probeDelay(ctx context.Context) time.Duration {
	available := c.timeout
	if deadline, ok := ctx.Deadline(); ok {
		available = min(available, time.Until(deadline))
	}
	return min(max(available/probeShare, minProbeDelay), maxProbeDelay)
}

// watchedAttempt is an attempt that is given up once another node answers a probe and this one has not.
func (c *Client) watchedAttempt(ctx context.Context, server int, r request, read func(*http.Response) error) outcome {
	ctx, abandon := context.WithCancelCause(ctx)
	delay, responsive := c.probeDelay(ctx), server
	var watching sync.WaitGroup
	watching.Go(func() {
		for pause(ctx, delay) {
			if responsive = c.firstResponsive(ctx, server, delay); responsive != server {
				abandon(errHung)
				return
			}
		}
	})
	result := c.attempt(ctx, server, r, read)
	abandon(nil)
	watching.Wait()
	if responsive != server {
		result.next = responsive
	}
	return result
}

// firstResponsive probes the nodes in turn from first, and returns the one that answers first, or first if none does.
// Each has a head start on the next, which ends early if its probe fails.
func (c *Client) firstResponsive(ctx context.Context, first int, headStart time.Duration) int {
	ctx, cancel := context.WithCancel(ctx)
	var probing sync.WaitGroup
	defer probing.Wait()
	defer cancel()

	type verdict struct {
		server  int
		healthy bool
	}
	verdicts := make(chan verdict, len(c.servers))
	for started, failed := 0, 0; failed < len(c.servers); {
		if started < len(c.servers) {
			server := (first + started) % len(c.servers)
			probing.Go(func() { verdicts <- verdict{server, c.probe(ctx, server)} })
			started++
		}
		select {
		case got := <-verdicts:
			if got.healthy {
				return got.server
			}
			failed++
		case <-time.After(headStart):
		}
	}
	return first
}

// probe takes any status below 500 for a sign of life, since a proxy in front of the node may hide this path.
func (c *Client) probe(ctx context.Context, server int) bool {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	outgoing, err := http.NewRequestWithContext(ctx, http.MethodGet, c.servers[server]+"/-/healthy", http.NoBody)
	if err != nil {
		return false
	}
	response, err := c.http.Do(outgoing)
	if err != nil {
		return false
	}
	defer func() { _ = response.Body.Close() }()
	_, _ = io.CopyN(io.Discard, response.Body, maxErrorBytes) // so that the connection is used again
	return response.StatusCode < http.StatusInternalServerError
}
