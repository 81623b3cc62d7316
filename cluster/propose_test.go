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
	if steps := queued(&pb.Command{Kind: &pb.Command_CreateLink{CreateLink: &pb.CreateLink{Prepaid: true}}}); steps == 0 {
		t.Error("a batch found no room beside the creates")
	}
	takedowns := queued(&pb.Command{Actor: &pb.Actor{}, Kind: &pb.Command_ChangeLink{ChangeLink: &pb.ChangeLink{Code: "menu", Delete: true}}})
	if first := c.writes.queue.Take(t.Context())[0]; creates == 0 || takedowns != maxUrgentWrites || !first.urgent {
		t.Errorf("%d creates filled the queue, and then %d takedowns got in; one is first: %t", creates, takedowns, first.urgent)
	}
}
