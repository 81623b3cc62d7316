package events

import (
	"context"
	"encoding/json"
	"fmt"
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
	// Only a rush fills a batch. Its size stays under nginx's default limit on a body, and that of a part under the
	// smallest that common web frameworks have, 100 KB.
	batchBytes, partBytes = 900 << 10, 90 << 10
	bodyStart, bodyEnd    = `{"events":[`, "]}"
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

	// parts are what is left to deliver of the batch with the id cut. They belong to the goroutine that delivers.
	cut   string
	parts []spool.Batch

	// These belong to the hub's goroutine.
	batch  []byte
	events int
	// lastSize is about what the next batch will need.
	lastSize int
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
		separator = bodyStart
		o.batch = make([]byte, 0, o.lastSize)
	}
	o.batch = append(append(o.batch, separator...), event...)
	o.events++
}

func (o *outlet) flush() {
	if o.events == 0 {
		return
	}
	if err := o.queue.Add(append(o.batch, bodyEnd...), o.events); err != nil {
		o.log.Warn("events cannot be spooled, and are dropped if they outgrow memory or the node stops", "webhook", o.webhook.Id, "error", err)
	}
	o.lastSize = len(o.batch) + len(o.batch)/64
	o.batch, o.events = nil, 0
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
			retry = time.After(tick)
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

// attempt cuts a large batch into parts as soon as it fails, in case the receiver cannot take so much at once.
func (o *outlet) attempt(ctx context.Context, poster poster, batch spool.Batch) (isTaken bool) {
	if o.cut != batch.ID && !o.post(ctx, poster, batch) {
		if len(batch.Body) <= partBytes {
			return false
		}
		o.cut, o.parts = batch.ID, partsOf(batch)
	}
	for ; o.cut == batch.ID && len(o.parts) > 0; o.parts = o.parts[1:] {
		if !o.post(ctx, poster, o.parts[0]) {
			return false
		}
	}
	o.parts = nil
	if err := o.queue.Remove(batch); err != nil {
		o.log.Warn("a delivered batch cannot be removed, and will be sent again after a restart", "error", err)
	}
	return true
}

func (o *outlet) post(ctx context.Context, poster poster, batch spool.Batch) (isTaken bool) {
	delivery := poster.post(ctx, o.target, batch)
	if delivery.Error != "" && ctx.Err() != nil {
		return false
	}
	o.last.Store(delivery)
	if delivery.Error != "" {
		o.log.Warn("a webhook fails, and will be tried again", "account", o.webhook.Account, "webhook", o.webhook.Id, "error", delivery.Error)
	}
	return delivery.Error == ""
}

// partsOf always cuts a batch in the same places, so a part's id stands for the same events after a restart.
func partsOf(batch spool.Batch) (parts []spool.Batch) {
	var whole struct {
		Events []json.RawMessage `json:"events"`
	}
	if json.Unmarshal(batch.Body, &whole) != nil {
		return []spool.Batch{batch}
	}
	for events := whole.Events; len(events) > 0; {
		body := append([]byte(bodyStart), events[0]...)
		for events = events[1:]; len(events) > 0 && len(body)+len(events[0]) < partBytes-len(bodyEnd); events = events[1:] {
			body = append(append(body, ','), events[0]...)
		}
		parts = append(parts, spool.Batch{ID: fmt.Sprint(batch.ID, "_", len(parts)), Body: append(body, bodyEnd...)})
	}
	return parts
}
