package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// Webhooks is this node's sender of events.
type Webhooks interface {
	// CheckAddress returns an error if no webhook may reach an address.
	CheckAddress(netip.Addr) error
	Test(context.Context, *pb.Webhook) *pb.Delivery
}

// testTimeout leaves the rest of link.RequestTimeout for the answer.
const testTimeout = 3 * time.Second

var eventTypes = []string{link.EventClicked, link.EventCreated, link.EventUpdated, link.EventDeleted, link.EventBlocked}

// CreateWebhook has an account's events posted to a URL. Only its result has the secret. The account "" is the caller's.
func (s *Service) CreateWebhook(
	ctx context.Context, caller Caller, account string, wanted link.NewWebhook,
) (link.Webhook, link.Unconfirmed, error) {
	account, scopeErr := caller.scope(ManageTeam, account)
	address, urlErr := s.parseWebhookURL(wanted.URL)
	types, typesErr := cleanEventTypes(wanted.Types)
	var tagErr error
	if wanted.Tag != "" {
		wanted.Tag, tagErr = cleanTag(wanted.Tag)
	}
	if err := cmp.Or(scopeErr, urlErr, typesErr, tagErr); err != nil {
		return link.Webhook{}, nil, err
	}
	key := make([]byte, 32)
	_, _ = rand.Read(key) // it never fails
	target := &pb.WebhookTarget{Url: address.String(), Secret: "whsec_" + base64.StdEncoding.EncodeToString(key)}
	webhook := &pb.Webhook{Account: account, Id: "wh_" + strings.ToLower(rand.Text()[:12]), Host: address.Host, Tag: wanted.Tag, Types: types}
	webhook.Seal(s.config.Secrets, target)
	result, unconfirmed, err := s.change(ctx, caller, &pb.Command{Kind: &pb.Command_CreateWebhook{CreateWebhook: webhook}})
	if err != nil {
		return link.Webhook{}, nil, err
	}
	created := s.presentWebhook(result.Webhook)
	created.Secret = target.Secret
	return created, unconfirmed, nil
}

// parseWebhookURL refuses at once what it can tell will never be reached. A name is checked at each connection.
func (s *Service) parseWebhookURL(text string) (*url.URL, error) {
	refuse := func(why string) (*url.URL, error) {
		return nil, link.Errorf(link.InvalidURL, "the webhook's url %s", why)
	}
	if len(text) > link.MaxURLBytes {
		return refuse(fmt.Sprintf("is longer than %d bytes", link.MaxURLBytes))
	}
	parsed, err := url.Parse(strings.TrimSpace(text))
	switch {
	case err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" || !utf8.ValidString(parsed.Host):
		return refuse("is not an http or https URL, such as https://crm.example/skiff")
	case parsed.User != nil:
		return refuse("has a user name or a password; leave those out, and have the receiver check the signature")
	}
	addresses := []netip.Addr{netip.IPv6Loopback(), netip.AddrFrom4([4]byte{127, 0, 0, 1})}
	if literal, err := netip.ParseAddr(parsed.Hostname()); err == nil {
		addresses = []netip.Addr{literal}
	} else if !strings.EqualFold(parsed.Hostname(), "localhost") {
		return parsed, nil
	}
	for _, address := range addresses {
		if err = s.config.Webhooks.CheckAddress(address); err == nil {
			return parsed, nil
		}
	}
	return refuse("cannot be used: " + err.Error())
}

// cleanEventTypes returns each once, in a fixed order.
func cleanEventTypes(wanted []string) ([]string, error) {
	if len(wanted) == 0 {
		return []string{link.EventClicked}, nil
	}
	for _, eventType := range wanted {
		if !slices.Contains(eventTypes, eventType) {
			return nil, link.Errorf(link.InvalidRequest, "the type %.40q is not known; use some of %s", eventType, strings.Join(eventTypes, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(eventTypes), func(known string) bool { return !slices.Contains(wanted, known) }), nil
}

// ListWebhooks returns an account's webhooks, oldest first, with what every node says of them.
func (s *Service) ListWebhooks(ctx context.Context, caller Caller, account string) ([]link.Webhook, error) {
	account, err := caller.scope(ReadTeam, account)
	if err != nil {
		return nil, err
	}
	var stored []*pb.Webhook
	err = s.readTeam(ctx, caller, account, func(_ *catalog, view *store.View) { stored = view.Webhooks(account) })
	webhooks := []link.Webhook{}
	if err != nil || stored == nil {
		return webhooks, err
	}
	slices.SortStableFunc(stored, func(a, b *pb.Webhook) int { return cmp.Compare(a.CreatedAt, b.CreatedAt) })
	spools, silent := s.config.Cluster.Spools(ctx, account)
	for _, one := range stored {
		webhook := s.presentWebhook(one)
		webhook.SilentNodes = silent
		addSpools(&webhook, spools)
		webhooks = append(webhooks, webhook)
	}
	return webhooks, nil
}

// addSpools shows a node that is stuck before any other, whose success would hide that.
func addSpools(webhook *link.Webhook, spools []*pb.SpoolReport) {
	isStuck := func(spool *pb.SpoolReport) bool {
		return spool.GetBacklog() > 0 && spool.GetLastDelivery().GetError() != ""
	}
	var shown *pb.SpoolReport
	for _, spool := range spools {
		if spool.Webhook != webhook.ID {
			continue
		}
		webhook.Backlog += spool.Backlog
		webhook.Dropped += spool.Dropped
		isLater := spool.LastDelivery.GetTime() > shown.GetLastDelivery().GetTime()
		if isStuck(spool) && !isStuck(shown) || isStuck(spool) == isStuck(shown) && isLater {
			shown = spool
		}
	}
	if shown != nil {
		webhook.LastDelivery = new(presentDelivery(shown.LastDelivery))
	}
}

// GetWebhook returns one of those that ListWebhooks does.
func (s *Service) GetWebhook(ctx context.Context, caller Caller, account, id string) (link.Webhook, error) {
	webhooks, err := s.ListWebhooks(ctx, caller, account)
	for _, webhook := range webhooks {
		if webhook.ID == id {
			return webhook, nil
		}
	}
	if err == nil {
		err = pb.NoSuchWebhook(id)
	}
	return link.Webhook{}, err
}

// DeleteWebhook also drops the events that wait for it.
func (s *Service) DeleteWebhook(ctx context.Context, caller Caller, account, id string) (link.Unconfirmed, error) {
	stored, err := s.webhookToManage(ctx, caller, account, id)
	if err != nil {
		return nil, notWritten(err)
	}
	command := &pb.Command_DeleteWebhook{DeleteWebhook: &pb.Webhook{Account: stored.Account, Id: stored.Id}}
	_, unconfirmed, err := s.change(ctx, caller, &pb.Command{Kind: command})
	return unconfirmed, err
}

// TestWebhook posts a test event from this node. That the receiver did not take it is a result, and no error.
func (s *Service) TestWebhook(ctx context.Context, caller Caller, account, id string) (link.Delivery, error) {
	stored, err := s.webhookToManage(ctx, caller, account, id)
	if err != nil {
		return link.Delivery{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, testTimeout)
	defer cancel()
	return presentDelivery(s.config.Webhooks.Test(ctx, stored)), nil
}

func (s *Service) webhookToManage(ctx context.Context, caller Caller, account, id string) (stored *pb.Webhook, err error) {
	if account, err = caller.scope(ManageTeam, account); err != nil {
		return nil, err
	}
	err = s.read(ctx, caller, func(_ *catalog, view *store.View) error {
		if stored = view.Webhook(account, id); stored == nil {
			return pb.NoSuchWebhook(id)
		}
		return nil
	})
	return stored, err
}

// ResealWebhooks seals with the first secret what only a later one opens, so that the later one can be dropped.
// It is a job of the leader's, and reports whether it has sealed any.
func (s *Service) ResealWebhooks(ctx context.Context) (hasSealed bool, err error) {
	settings := s.config.State.Settings()
	if settings.GetWebhooks() == 0 || len(s.config.Secrets) == 1 || settings == s.sealsCheckedAt {
		return false, nil
	}
	var webhooks []*pb.Webhook
	if err := s.config.State.Read(func(view *store.View) { webhooks = view.AllWebhooks() }); err != nil {
		return false, err
	}
	for _, webhook := range webhooks {
		target := webhook.Open(s.config.Secrets)
		if target == nil || !webhook.NeedsResealing(s.config.Secrets) {
			continue
		}
		resealed := &pb.Webhook{Account: webhook.Account, Id: webhook.Id}
		resealed.Seal(s.config.Secrets, target)
		if _, err := propose(ctx, s.config.Cluster, &pb.Command{Kind: &pb.Command_ResealWebhook{ResealWebhook: resealed}}); err != nil {
			return false, err
		}
		hasSealed = true
	}
	s.sealsCheckedAt = settings
	return hasSealed, nil
}

// presentWebhook gives only the host of a URL that this node cannot open.
func (s *Service) presentWebhook(stored *pb.Webhook) link.Webhook {
	return link.Webhook{
		ID: stored.Id, Account: stored.Account, URL: cmp.Or(stored.Open(s.config.Secrets).GetUrl(), stored.Host),
		Tag: stored.Tag, Types: stored.Types, CreatedAt: timeOf(stored.CreatedAt),
	}
}

func presentDelivery(delivery *pb.Delivery) link.Delivery {
	return link.Delivery{Time: timeOf(delivery.Time), Status: int(delivery.Status), Problem: delivery.Error}
}
