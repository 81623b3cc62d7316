package clicks

import (
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/pb"
)

// outbox holds batches, oldest first, until the cluster has answered them.
type outbox struct {
	// filled has a value after an add.
	filled chan struct{}

	mu               sync.Mutex
	stream, sequence uint64
	batches          []batch
	weight           int
	clicks           uint64
}

type batch struct {
	command *pb.CountClicks
	weight  int
	clicks  uint64
}

// newOutbox goes on with the stream of the batches that an earlier run left, so that none of them counts twice.
func newOutbox(unsent []*pb.CountClicks) *outbox {
	o := &outbox{filled: make(chan struct{}, 1), stream: rand.Uint64()} //nolint:gosec // It only has to differ from the last one.
	for _, command := range unsent {
		o.stream, o.sequence = command.Stream, command.Sequence-1
		o.add(command.Pages, command.Visitors)
	}
	return o
}

func (o *outbox) add(pages []*pb.ClickPage, visitors []*pb.VisitorSketch) {
	added := batch{}
	for _, sketch := range visitors {
		added.weight += rowWeight + len(sketch.Sketch)
	}
	for _, page := range pages {
		added.weight += weightOf(page)
		for _, body := range clickrows.Row(page.Totals).Entries() {
			totals := clickrows.ReadTotals(body)
			added.clicks += totals.Clicks + totals.Bots
		}
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.sequence++
	added.command = &pb.CountClicks{Stream: o.stream, Sequence: o.sequence, Pages: pages, Visitors: visitors}
	o.batches, o.weight, o.clicks = append(o.batches, added), o.weight+added.weight, o.clicks+added.clicks
	select {
	case o.filled <- struct{}{}:
	default:
	}
}

// trim drops the oldest batches beyond a weight, and returns their clicks. The first stays, since it may have been applied.
func (o *outbox) trim(weight int) (clicks uint64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	end := 1
	for ; end < len(o.batches) && o.weight > weight; end++ {
		o.weight, clicks = o.weight-o.batches[end].weight, clicks+o.batches[end].clicks
	}
	if end > 1 {
		o.batches, o.clicks = slices.Delete(o.batches, 1, end), o.clicks-clicks
	}
	return clicks
}

// first returns nil if the outbox is empty.
func (o *outbox) first() *pb.CountClicks {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.batches) == 0 {
		return nil
	}
	return o.batches[0].command
}

func (o *outbox) removeFirst() (clicks uint64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	sent := o.batches[0]
	o.batches[0] = batch{}
	o.batches, o.weight, o.clicks = o.batches[1:], o.weight-sent.weight, o.clicks-sent.clicks
	return sent.clicks
}

func (o *outbox) size() (weight int, clicks uint64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.weight, o.clicks
}

func (o *outbox) commands() (commands []*pb.CountClicks) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, waiting := range o.batches {
		commands = append(commands, waiting.command)
	}
	return commands
}
