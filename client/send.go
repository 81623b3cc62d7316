package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/skifflinks/skiff/link"
)

const (
	// rounds is how often each node is tried.
	rounds        = 3
	roundPause    = 250 * time.Millisecond
	maxErrorBytes = 64 << 10
)

// request is one call.
type request struct {
	method, path   string
	body           []byte
	idempotencyKey string
	// long lifts the timeout of an attempt.
	long bool
	// once marks a call that must not be repeated after it may have arrived.
	once bool
}

// abandonable reports whether an attempt may be left at any moment. A node that hangs still carries out what it was
// sent when it wakes, which would undo a later change, unless the request only reads or has an idempotency key.
// A long request may have given part of its answer to the caller.
func (r request) abandonable() bool {
	return !r.long && (r.method == http.MethodGet || r.idempotencyKey != "")
}

// outcome is how an attempt ended.
type outcome struct {
	err error
	// retry says that another node might do better.
	retry bool
	// next is the node to try then.
	next int
}

// send tries the nodes in turn, and hands the first success to read. One attempt is under way at a time.
func (c *Client) send(ctx context.Context, r request, read func(*http.Response) error) error {
	server := int(c.preferred.Load())
	var failure error
	for attempt := range rounds * len(c.servers) {
		if attempt > 0 && attempt%len(c.servers) == 0 {
			pause(ctx, roundPause)
		}
		var result outcome
		switch {
		case len(c.servers) == 1:
			result = c.attempt(ctx, server, r, read)
		case r.abandonable():
			result = c.watchedAttempt(ctx, server, r, read)
		default:
			server = c.firstResponsive(ctx, server, c.probeDelay(ctx))
			result = c.attempt(ctx, server, r, read)
		}
		if !result.retry {
			c.preferred.Store(int64(server))
			return result.err
		}
		// A caller that cancels says nothing about the node.
		if !errors.Is(ctx.Err(), context.Canceled) {
			c.preferred.CompareAndSwap(int64(server), int64(result.next))
		}
		if r.once && mayHaveArrived(result.err) {
			return result.err
		}
		// What a node said is more use than that another did not answer.
		if link.ReasonOf(failure) != link.Unavailable || link.ReasonOf(result.err) == link.Unavailable {
			failure = result.err
		}
		if ctx.Err() != nil {
			break
		}
		server = result.next
	}
	return failure
}

func mayHaveArrived(err error) bool {
	failed, ok := errors.AsType[*net.OpError](err)
	return !ok || failed.Op != "dial"
}

func (c *Client) attempt(ctx context.Context, server int, r request, read func(*http.Response) error) outcome {
	if !r.long {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.timeout)
		defer cancel()
	}
	base, next := c.servers[server], (server+1)%len(c.servers)
	outgoing, err := http.NewRequestWithContext(ctx, r.method, base+"/v1/"+r.path, bytes.NewReader(r.body))
	if err != nil {
		return outcome{err: err}
	}
	outgoing.Header.Set("Authorization", "Bearer "+c.key)
	outgoing.Header.Set("Content-Type", "application/json")
	if r.idempotencyKey != "" {
		outgoing.Header.Set("Idempotency-Key", r.idempotencyKey)
	}
	response, err := c.http.Do(outgoing)
	if err != nil {
		return outcome{err: fmt.Errorf("no answer from %s: %w", base, errors.Unwrap(err)), retry: true, next: next}
	}
	defer func() { _ = response.Body.Close() }()
	if status := response.StatusCode; status >= http.StatusMultipleChoices {
		return outcome{err: refusalIn(base, response), retry: status >= http.StatusInternalServerError, next: next}
	}
	err = read(response)
	return outcome{err: err, retry: err != nil && !r.long, next: next}
}

func refusalIn(server string, response *http.Response) error {
	var refusal link.Error
	if json.NewDecoder(io.LimitReader(response.Body, maxErrorBytes)).Decode(&refusal) != nil || refusal.Reason == "" {
		return fmt.Errorf("%s answered with status %d, and not as Skiff's API does; check the address", server, response.StatusCode)
	}
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
		refusal.RetryAfter = time.Duration(seconds) * time.Second
	}
	return &refusal
}

// pause reports whether the whole time passed before ctx ended.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}
