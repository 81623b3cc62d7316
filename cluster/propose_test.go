package cluster

import (
	"context"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/internal/pb"
)

func TestTakedownsAndBatchesGetPastAFullQueue(t *testing.T) {
	c := &Cluster{writes: newProposer()}
	// Nothing sends, so a write that finds a place waits, and gives up at once with this context.
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	queued := func(command *pb.Command) (count int) {
		for ; ; count++ {
			if _, err := c.Propose(ended, command); strings.Contains(err.Error(), "too many writes") {
				return count
			}
		}
	}
	creates := queued(&pb.Command{Kind: &pb.Command_CreateLink{CreateLink: &pb.CreateLink{}}})
	if creates == 0 {
		t.Error("no create got into an empty queue")
	}
	if queued(&pb.Command{Kind: &pb.Command_CreateLink{CreateLink: &pb.CreateLink{Prepaid: true}}}) == 0 {
		t.Error("a batch found no room beside the creates")
	}
	deletion := &pb.ChangeLink{Code: "menu", Delete: true}
	takedowns := queued(&pb.Command{Actor: &pb.Actor{}, Kind: &pb.Command_ChangeLink{ChangeLink: deletion}})
	if takedowns != maxUrgentWrites {
		t.Errorf("%d takedowns got into the full queue, want %d", takedowns, maxUrgentWrites)
	}
	if first := c.writes.queue.Take(t.Context())[0]; !first.urgent {
		t.Error("no takedown is first in the queue")
	}
}
