package events

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skifflinks/skiff/internal/events/spool"
	"github.com/skifflinks/skiff/internal/pb"
)

const (
	// batchBytes stays under 100 KB, the smallest limit that common web frameworks put on a body by default.
	batchBytes = 90 << 10
	// A receiver that fails is left alone for twice as long each time, within these.
	firstPause, longestPause = 500 * time.Millisecond, 30 * time.Second
)

// outlet is one webhook on this node: the batch that is being filled, its queue, and the goroutine that delivers that.
type outlet struct {
	webhook *pb.Webhook
	// target is nil if it could not be opened.
	target *pb.WebhookTarget
	queue  *spool.Queue
	log    *slog.Logger
	last   atomic.Pointer[pb.Delivery]

	cancel  context.CancelFunc
	running sync.WaitGroup

	// These belong to the hub's goroutine.
	batch  []byte
	events int
}

func (o *outlet) wants(eventType string, tags []string) bool {
	isItsTag := func(tag string) bool { return strings.EqualFold(tag, o.webhook.Tag) }
	return slices.Contains(o.webhook.Types, eventType) && (o.webhook.Tag == "" || slices.ContainsFunc(tags, isItsTag))
}

func (o *outlet) add(event []byte) {
	if len(o.batch)+len(event) > batchBytes {
		o.flush()
	}
	separator := ","
	if o.events == 0 {
		separator = `{"events":[`
	}
	o.batch = append(append(o.batch, separator...), event...)
	o.events++
}

func (o *outlet) flush() {
	if o.events == 0 {
		return
	}
	if err := o.queue.Add(append(o.batch, "]}"...), o.events); err != nil {
		o.log.Warn("events cannot be spooled, and are dropped", "webhook", o.webhook.Id, "error", err)
	}
	o.batch, o.events = o.batch[:0], 0
}

func (o *outlet) start(poster poster) {
	var ctx context.Context
	ctx, o.cancel = context.WithCancel(context.Background())
	o.running.Go(func() { o.deliver(ctx, poster) })
}

// stop leaves a batch that is under way in the queue.
func (o *outlet) stop() {
	o.cancel()
	o.running.Wait()
}

// deliver posts one batch at a time, in order, and each until it is taken.
func (o *outlet) deliver(ctx context.Context, poster poster) {
	pause := firstPause
	for ctx.Err() == nil {
		filled := o.queue.Filled
		var retry <-chan time.Time
		switch batch, err := o.queue.First(); {
		case err != nil:
			o.log.Warn("the spool cannot be read", "webhook", o.webhook.Id, "error", err)
			retry = time.After(10 * time.Millisecond)
		case batch.ID == "":
		case o.attempt(ctx, poster, batch):
			pause = firstPause
			continue
		default:
			// The jitter keeps the nodes from coming back all at once.
			filled, retry = nil, time.After(pause/2+rand.N(pause/2)) //nolint:gosec // It need not be hard to guess.
			pause = min(2*pause, longestPause)
		}
		select {
		case <-filled:
		case <-retry:
		case <-ctx.Done():
		}
	}
}

func (o *outlet) attempt(ctx context.Context, poster poster, batch spool.Batch) (isTaken bool) {
	delivery := poster.post(ctx, o.target, batch)
	if delivery.Error != "" && ctx.Err() != nil {
		return false
	}
	o.last.Store(delivery)
	if delivery.Error != "" {
		o.log.Warn("a webhook fails, and will be tried again", "account", o.webhook.Account, "webhook", o.webhook.Id, "error", delivery.Error)
		return false
	}
	if err := o.queue.Remove(batch); err != nil {
		o.log.Warn("a delivered batch cannot be removed, and will be sent again after a restart", "error", err)
	}
	return true
}
