package events

import (
	"bytes"
	"slices"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// audience is who listens under one version of the settings. It is never changed, only replaced.
type audience struct {
	settings *pb.Settings
	// outlets are by the owner that stands for their account, which two accounts may share.
	outlets map[uint32][]*outlet
	// clickOwners have an outlet for clicks.
	clickOwners map[uint32]bool
	// accounts are the names that each owner stands for.
	accounts map[uint32][]string
}

func (a *audience) all(yield func(*outlet) bool) {
	for _, outlets := range a.outlets {
		for _, o := range outlets {
			if !yield(o) {
				return
			}
		}
	}
}

// listeners returns the outlets that want an event about a link.
func (a *audience) listeners(eventType string, about *pb.Link) (outlets []*outlet) {
	for _, o := range a.outlets[clickrows.Owner(about.Account)] {
		if o.webhook.Account == about.Account && o.wants(eventType, about.Tags) {
			outlets = append(outlets, o)
		}
	}
	return outlets
}

// refresh starts and stops outlets as the state says, if the settings have changed, and returns the audience.
func (h *Hub) refresh() *audience {
	known, settings := h.audience.Load(), h.config.Machine.Settings()
	if known.settings == settings {
		return known
	}
	var webhooks []*pb.Webhook
	var accounts []*pb.Account
	if settings.GetWebhooks() > 0 || h.config.ClickLog != nil {
		if h.config.Machine.Read(func(view *store.View) { webhooks, accounts = view.AllWebhooks(), view.Accounts() }) != nil {
			return known // the node is mending itself, and these are still the best that it has
		}
	}
	next := &audience{settings: settings, outlets: map[uint32][]*outlet{}, clickOwners: map[uint32]bool{}, accounts: map[uint32][]string{}}
	for _, account := range accounts {
		owner := clickrows.Owner(account.Name)
		next.accounts[owner] = append(next.accounts[owner], account.Name)
	}
	running := map[string]*outlet{}
	for o := range known.all {
		running[o.webhook.Id] = o
	}
	for _, webhook := range webhooks {
		owner := clickrows.Owner(webhook.Account)
		next.outlets[owner] = append(next.outlets[owner], h.outletFor(webhook, running[webhook.Id]))
		next.clickOwners[owner] = next.clickOwners[owner] || slices.Contains(webhook.Types, link.EventClicked)
		delete(running, webhook.Id)
	}
	for _, deleted := range running {
		deleted.stop()
	}
	h.audience.Store(next)
	h.hasStrays = true
	return next
}

// outletFor keeps a running outlet, unless a new seal may open what the old one would not.
func (h *Hub) outletFor(webhook *pb.Webhook, running *outlet) *outlet {
	if running != nil && (running.target != nil || bytes.Equal(running.webhook.Sealed, webhook.Sealed)) {
		return running
	}
	if running != nil {
		running.stop()
	}
	o := &outlet{webhook: webhook, target: webhook.Open(h.config.Seals), queue: h.spool.Queue(webhook.Id), log: h.config.Log}
	o.start(h.poster)
	return o
}

// removeStrays removes the queues of deleted webhooks. A state that is behind may lack a webhook that exists.
func (h *Hub) removeStrays(listening *audience) {
	if !h.hasStrays || !h.config.IsCurrent() || listening.settings != h.config.Machine.Settings() {
		return
	}
	h.hasStrays = false
	ids := map[string]bool{}
	for o := range listening.all {
		ids[o.webhook.Id] = true
	}
	if err := h.spool.KeepOnly(func(id string) bool { return ids[id] }); err != nil {
		h.config.Log.Warn("the spool of a deleted webhook cannot be removed", "error", err)
	}
}
