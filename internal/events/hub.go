// Package events tells webhooks and the click log of this node's clicks, and of the changes that were made through it.
// Nothing here passes through Raft. A redirect leaves its click in memory; four times a second, one goroutine turns
// those into batches in the spool; and each webhook has a goroutine of its own that delivers them.
package events

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"log/slog"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skifflinks/skiff/fsm"
	"github.com/skifflinks/skiff/internal/analytics/clicks"
	"github.com/skifflinks/skiff/internal/events/spool"
	"github.com/skifflinks/skiff/internal/observe/linelog"
	"github.com/skifflinks/skiff/internal/observe/logging"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

const (
	// tick is the beat of the node's other standing work.
	tick         = 250 * time.Millisecond
	syncInterval = 2 * time.Second
)

// Config is what a Hub needs.
type Config struct {
	Machine *fsm.Machine
	Seals   pb.Seals
	// Node returns this node's id, and IsCurrent whether its state is sound and has caught up.
	Node        func() string
	IsCurrent   func() bool
	SpoolDir    string
	SpoolBounds spool.Bounds
	// Networks may be reached although they are not public.
	Networks []netip.Prefix
	// ClickLog may be nil. The Hub runs it.
	ClickLog *linelog.File
	Now      func() time.Time
	Log      *slog.Logger
}

// Hub is safe for concurrent use.
type Hub struct {
	config   Config
	inbox    inbox
	spool    *spool.Spool
	poster   poster
	audience atomic.Pointer[audience]
	// unlogged counts the clicks that were lost before they became events.
	unlogged atomic.Uint64

	// hurry asks for a round at once. Its channel is closed after that.
	hurry   chan chan struct{}
	stop    context.CancelFunc
	workers sync.WaitGroup

	// These belong to the goroutine that routes.
	encoder   encoder
	spent     []click
	hasStrays bool
}

// Start returns a Hub, which works in the background until it is closed.
func Start(config Config) *Hub {
	config.Log = logging.Throttled(config.Log)
	h := &Hub{config: config, poster: newPoster(config.Networks, config.Now), encoder: encoder{run: rand.Text()[:16]}}
	h.hurry = make(chan chan struct{})
	h.audience.Store(&audience{})
	var err error
	if h.spool, err = spool.Open(config.SpoolDir, config.SpoolBounds); err != nil {
		config.Log.Warn("some of the events that were left at the last stop cannot be read", "error", err)
	}
	config.Machine.OnChange(h.hearOfChanges)
	var ctx context.Context
	ctx, h.stop = context.WithCancel(context.Background())
	h.workers.Go(func() { h.run(ctx) })
	return h
}

func (h *Hub) run(ctx context.Context) {
	logCtx, stopLog := context.WithCancel(context.WithoutCancel(ctx))
	defer stopLog()
	if h.config.ClickLog != nil {
		h.workers.Go(func() { h.config.ClickLog.Run(logCtx, h.config.Log) })
	}
	// A sync can take long, and the inbox must not fill behind it.
	var isSyncing atomic.Bool
	for synced := time.Now(); ctx.Err() == nil; {
		var asked chan struct{}
		select {
		case <-time.After(tick - time.Duration(time.Now().UnixNano())%tick):
		case asked = <-h.hurry:
		case <-ctx.Done():
		}
		if time.Since(synced) >= syncInterval && len(h.audience.Load().outlets) > 0 && isSyncing.CompareAndSwap(false, true) {
			synced = time.Now()
			h.workers.Go(func() {
				defer isSyncing.Store(false)
				h.sync()
			})
		}
		h.route()
		if asked != nil {
			close(asked)
		}
	}
	h.route() // for what came while the last round ran
}

// currentAudience has the webhooks that were made a moment ago, unless the hub is stuck or has stopped.
func (h *Hub) currentAudience() *audience {
	if known := h.audience.Load(); known.settings == h.config.Machine.Settings() {
		return known
	}
	done, givenUp := make(chan struct{}), time.After(2*tick)
	select {
	case h.hurry <- done:
		select {
		case <-done:
		case <-givenUp:
		}
	case <-givenUp:
	}
	return h.audience.Load()
}

func (h *Hub) sync() {
	if err := h.spool.Sync(); err != nil {
		h.config.Log.Warn("the spool cannot be synced, so a loss of power could take its events", "error", err)
	}
}

// Close puts all that it has heard of into the spool and the click log. What is not delivered waits for the next start.
func (h *Hub) Close() {
	h.stop()
	h.workers.Wait()
	for o := range h.audience.Load().all {
		o.stop()
	}
	h.poster.transport.CloseIdleConnections()
	h.write()
	h.sync()
}

// Listens reports whether anyone may want the clicks of an owner. It says yes while the audience is out of date, so a
// webhook has every click from the moment that it is made.
func (h *Hub) Listens(settings *pb.Settings, owner uint32) bool {
	// A node without settings is mending itself, and redirects what the leader tells it.
	if h.config.ClickLog != nil || settings == nil {
		return true
	}
	if settings.GetWebhooks() == 0 {
		return false
	}
	known := h.audience.Load()
	return known.settings != settings || known.clickOwners[owner]
}

// Hear makes a click an event. It never waits for the disk.
func (h *Hub) Hear(heard clicks.Click) { h.inbox.addClick(&heard) }

// hearOfChanges keeps the changes that this node proposed. Every node hears of all, and one is enough to tell of each.
func (h *Hub) hearOfChanges(notices []fsm.Notice) {
	self := h.config.Node()
	for _, notice := range notices {
		if notice.Node == self {
			h.inbox.addNotice(notice)
		}
	}
}

// CheckAddress returns an error if no webhook may reach an address from this node.
func (h *Hub) CheckAddress(address netip.Addr) error { return h.poster.guard.check(address) }

// Test posts an event of the type link.EventTest at once, past the spool.
func (h *Hub) Test(ctx context.Context, webhook *pb.Webhook) *pb.Delivery {
	event := link.WebhookEvent{
		ID: "evt_" + rand.Text(), Type: link.EventTest, Time: time.UnixMilli(h.config.Now().UnixMilli()).UTC(),
		Account: webhook.Account, Tags: []string{},
	}
	body, _ := json.Marshal(link.WebhookBody{Events: []link.WebhookEvent{event}}) // it holds strings and the present time
	delivery := h.poster.post(ctx, webhook.Open(h.config.Seals), spool.Batch{ID: rand.Text(), Body: body})
	for o := range h.currentAudience().all {
		if o.webhook.Id == webhook.Id {
			o.last.Store(delivery)
		}
	}
	return delivery
}

// Report says how this node's deliveries to an account's webhooks go, or with "" to all.
func (h *Hub) Report(account string) *pb.SpoolsReport {
	report := &pb.SpoolsReport{}
	for o := range h.currentAudience().all {
		if account == "" || o.webhook.Account == account {
			one := &pb.SpoolReport{Webhook: o.webhook.Id, LastDelivery: o.last.Load()}
			one.Backlog, one.Dropped = o.queue.Events()
			report.Spools = append(report.Spools, one)
		}
	}
	return report
}

// Unlogged counts the clicks that the click log lacks. It must have one.
func (h *Hub) Unlogged() uint64 { return h.unlogged.Load() + h.config.ClickLog.Dropped() }
