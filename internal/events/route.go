package events

import (
	"runtime"
	"slices"
	"time"

	"github.com/skifflinks/skiff/fsm"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

const (
	// patience is how long a click waits for this node to have its link, which the leader may have supplied, or to mend its state.
	patience = time.Minute
	// yieldEvery keeps redirects on one core from waiting for a whole round.
	yieldEvery = 256
	// keptRoom is how many clicks' worth of memory is kept after a rush has passed.
	keptRoom = 1 << 10
)

// subject is a link that was clicked, as its events need it. It has no fields if this node cannot find the link.
type subject struct {
	fields    []byte
	listeners []*outlet
}

// route turns all that is in the inbox into batches in the spool, and lines in the click log.
func (h *Hub) route() {
	h.write()
	// The audience is read second, so it has every webhook that was made before one of these events.
	taken := h.inbox.take(h.spent)
	listening := h.refresh()
	for _, notice := range taken.notices {
		routeNotice(listening, notice)
	}
	h.routeClicks(listening, taken.clicks)
	for what, count := range taken.refused {
		h.countDropped(listening, what, count)
	}
	for o := range listening.all {
		o.flush()
	}
	h.removeStrays(listening)
	h.spent = nil
	if cap(taken.clicks) <= max(keptRoom, 4*len(taken.clicks)) {
		h.spent = taken.clicks
	}
}

// write puts on disk what has not been delivered since the last round.
func (h *Hub) write() {
	if err := h.spool.Write(); err != nil {
		h.config.Log.Warn("events cannot be spooled, and are dropped if they outgrow memory or the node stops", "error", err)
	}
}

func routeNotice(listening *audience, notice fsm.Notice) {
	for _, o := range listening.listeners(notice.Type, notice.Link) {
		if notice.Time >= o.webhook.CreatedAt {
			o.add(encodeNotice(listening.settings, notice))
		}
	}
}

func (h *Hub) routeClicks(listening *audience, clicks []click) {
	subjects := map[uint64]subject{}
	isInDoubt := listening.settings == nil || listening.settings != h.config.Machine.Settings()
	for i := range clicks {
		c := &clicks[i]
		if i%yieldEvery == 0 {
			runtime.Gosched()
		}
		if h.config.ClickLog == nil && !listening.clickOwners[c.Owner] {
			if isInDoubt {
				h.postpone(listening, c)
			}
			continue
		}
		about, isKnown := subjects[c.Position]
		if !isKnown {
			about = h.subjectOf(listening, c)
			subjects[c.Position] = about
		}
		if about.fields == nil {
			h.postpone(listening, c)
		} else {
			h.publish(h.encoder.click(c, about.fields), about.listeners)
		}
	}
}

// postpone leaves a click for the next round, while there is patience.
func (h *Hub) postpone(listening *audience, c *click) {
	if h.config.Now().UnixMilli()-c.Time < patience.Milliseconds() {
		h.inbox.addClick(c)
	} else {
		h.countDropped(listening, refusal{c.Owner, link.EventClicked}, 1)
	}
}

func (h *Hub) publish(event []byte, listeners []*outlet) {
	for _, o := range listeners {
		o.add(event)
	}
	if h.config.ClickLog != nil {
		h.config.ClickLog.Append(append(event, '\n'))
	}
}

func (h *Hub) subjectOf(listening *audience, c *click) subject {
	var clicked *pb.Link
	if h.config.Machine.Read(func(view *store.View) { clicked = listening.find(view, c) }) != nil || clicked == nil {
		return subject{}
	}
	return subject{linkFields(listening.settings, clicked), listening.listeners(link.EventClicked, clicked)}
}

// find returns the link of a click, though it may have been deleted or moved since.
func (a *audience) find(view *store.View, c *click) *pb.Link {
	accounts := a.accounts[c.Owner]
	for _, account := range accounts {
		if found := view.LinkAt(account, c.Position); found != nil {
			return found
		}
	}
	if c.Position > view.Progress().LastPosition {
		return nil
	}
	switch tombstone := view.TombstoneAt(c.Position); {
	case tombstone.GetBinned() != nil:
		return tombstone.Binned.Link
	case tombstone != nil && len(accounts) == 1:
		tombstone.Account = accounts[0]
		return tombstone
	}
	for moved := range view.LinksBetween(c.Position, c.Position+1) {
		return moved
	}
	return nil
}

// countDropped charges every outlet that may have wanted the events, since their tags are not known.
func (h *Hub) countDropped(listening *audience, what refusal, count int64) {
	for _, o := range listening.outlets[what.owner] {
		if slices.Contains(o.webhook.Types, what.eventType) {
			o.queue.CountDropped(count)
		}
	}
	if what.eventType == link.EventClicked {
		h.unlogged.Add(uint64(count))
	}
}
