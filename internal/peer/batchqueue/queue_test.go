package batchqueue

import (
	"context"
	"fmt"
	"testing"
)

func TestAQueueIsBoundedAndEmptiedInBatches(t *testing.T) {
	queue := NewQueue[int](10, 4)
	var refused []int
	for _, weight := range []int{1, 2, 6, 3, 1} {
		if !queue.Push(weight, weight) {
			refused = append(refused, weight)
		}
	}
	queue.PushUrgent(4, 4)
	got := fmt.Sprint(refused, queue.Take(t.Context()), queue.Take(t.Context()), queue.Take(t.Context()), queue.Take(t.Context()))
	if want := "[3] [4] [1 2] [6] [1]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if cancel(); queue.Take(ctx) != nil || !queue.Push(10, 10) {
		t.Error("the queue must be empty again")
	}
}
