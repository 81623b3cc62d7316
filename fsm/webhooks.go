package fsm

import (
	"strings"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

// Each webhook costs every node a connection. These decide what is stored, so they change only with the format level.
const webhooksPerAccount, webhooksPerCluster = 10, 1000

func (a *applier) createWebhook(webhook *pb.Webhook) *pb.Result {
	switch {
	case a.account(webhook.Account) == nil:
		return refuseWith(pb.NoSuchAccount(webhook.Account))
	case a.tx.Webhook(webhook.Account, webhook.Id) != nil:
		return refuse(link.Conflict, "the webhook %q exists", webhook.Id)
	case len(a.tx.Webhooks(webhook.Account)) >= webhooksPerAccount:
		return refuse(link.Conflict, "an account can have %d webhooks; delete one first", webhooksPerAccount)
	case a.settings.Webhooks >= webhooksPerCluster:
		return refuse(link.Conflict, "a cluster can have %d webhooks; ask an admin to delete some", webhooksPerCluster)
	}
	webhook.CreatedAt = a.progress.Time
	a.tx.PutWebhook(webhook)
	a.auditWebhook("webhook.create", webhook)
	a.changeSettings(func(settings *pb.Settings) { settings.Webhooks++ })
	return &pb.Result{Webhook: webhook}
}

func (a *applier) resealWebhook(command *pb.Webhook) *pb.Result {
	stored := a.tx.Webhook(command.Account, command.Id)
	if stored == nil {
		return &pb.Result{}
	}
	stored.Sealed = command.Sealed
	a.tx.PutWebhook(stored)
	return a.changeSettings(func(*pb.Settings) {}) // by which nodes know to read the webhooks again
}

func (a *applier) deleteWebhook(command *pb.Webhook) *pb.Result {
	stored := a.tx.Webhook(command.Account, command.Id)
	if stored == nil {
		return refuseWith(pb.NoSuchWebhook(command.Id))
	}
	a.tx.DeleteWebhook(stored)
	a.auditWebhook("webhook.delete", stored)
	return a.changeSettings(func(settings *pb.Settings) { settings.Webhooks-- })
}

func (a *applier) auditWebhook(action string, webhook *pb.Webhook) {
	var changes changes
	changes.note("account", webhook.Account)
	changes.note("host", webhook.Host)
	changes.note("types", strings.Join(webhook.Types, ","))
	if webhook.Tag != "" {
		changes.note("tag", webhook.Tag)
	}
	a.auditIn(&pb.Event{Action: action, Target: webhook.Id, Detail: changes.String()}, webhook.Account)
}
