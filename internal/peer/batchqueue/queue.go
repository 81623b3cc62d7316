// Package batchqueue lets many callers share one slow operation without a timer:
// whatever arrives while one round is under way makes up the next.
package batchqueue

import (
	"context"
	"slices"
	"sync"
)

// Queue is a bounded first-in, first-out queue that is emptied in batches.
// Items have weights, in whatever unit its bounds are given.
type Queue[T any] struct {
	capacity, maxBatch int
	ready              chan struct{}

	mu      sync.Mutex
	items   []T
	weights []int
	total   int
}

// NewQueue returns a queue that holds up to capacity and hands out up to maxBatch at once.
func NewQueue[T any](capacity, maxBatch int) *Queue[T] {
	return &Queue[T]{capacity: capacity, maxBatch: maxBatch, ready: make(chan struct{}, 1)}
}

// Push adds an item, or reports false at once if the queue is full.
func (q *Queue[T]) Push(item T, weight int) bool { return q.PushBeyond(item, weight, 0) }

// PushBeyond is Push for an item that may take the queue past its capacity by a reserve.
func (q *Queue[T]) PushBeyond(item T, weight, reserve int) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.total+weight > q.capacity+reserve {
		return false
	}
	q.items, q.weights, q.total = append(q.items, item), append(q.weights, weight), q.total+weight
	if len(q.items) == 1 {
		q.signal()
	}
	return true
}

// PushUrgent puts an item first, even in a full queue. The caller must bound how many it has waiting.
func (q *Queue[T]) PushUrgent(item T, weight int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.items, q.weights, q.total = slices.Insert(q.items, 0, item), slices.Insert(q.weights, 0, weight), q.total+weight
	q.signal()
}

// Take waits for an item, and returns it with as many of those behind it as
// fit in a batch. It returns nil when ctx ends.
func (q *Queue[T]) Take(ctx context.Context) []T {
	for {
		select {
		case <-q.ready:
			if taken := q.takeWaiting(); len(taken) > 0 {
				return taken
			}
		case <-ctx.Done():
			return nil
		}
	}
}

func (q *Queue[T]) takeWaiting() []T {
	q.mu.Lock()
	defer q.mu.Unlock()
	count, weight := 0, 0
	for count < len(q.items) && (count == 0 || weight+q.weights[count] <= q.maxBatch) {
		weight += q.weights[count]
		count++
	}
	taken := q.items[:count:count]
	q.items, q.weights, q.total = q.items[count:], q.weights[count:], q.total-weight
	if len(q.items) > 0 {
		q.signal()
	} else {
		q.items = nil // so that the queue does not keep the taken items alive
	}
	return taken
}

func (q *Queue[T]) signal() {
	select {
	case q.ready <- struct{}{}:
	default:
	}
}
