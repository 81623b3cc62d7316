package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/link"
)

func newWebhookCommand() *cobra.Command {
	return group("webhook", "Have clicks and changes posted to a URL; for an account's managers",
		newWebhookCreateCommand(), newWebhookListCommand(), newWebhookTestCommand(), newWebhookDeleteCommand())
}

func newWebhookCreateCommand() *cobra.Command {
	var wanted link.NewWebhook
	command := &cobra.Command{
		Use: "create URL", Short: "Make a webhook, and show the secret that signs its events", Args: cobra.ExactArgs(1),
		Example: "  skiff webhook create https://crm.example/skiff --tag spring\n" +
			"  skiff webhook create https://crm.example/changes --type link.created,link.blocked",
	}
	account := addOtherAccountFlag(command)
	command.Flags().StringVar(&wanted.Tag, "tag", "", "only the events of links with this tag")
	command.Flags().StringSliceVar(&wanted.Types, "type", nil,
		"some of link.clicked, link.created, link.updated, link.deleted and link.blocked (default link.clicked)")
	return changing(command, printNewWebhook, func(in invocation) (link.Webhook, link.Unconfirmed, error) {
		wanted.URL = in.args[0]
		return in.CreateWebhook(in.ctx, *account, wanted)
	})
}

func printNewWebhook(p *printer, webhook link.Webhook) {
	p.row("ID", webhook.ID)
	p.row("Secret", webhook.Secret)
	p.linef("The secret is shown only this once.")
}

type webhookList struct {
	Webhooks []link.Webhook `json:"webhooks"`
}

func newWebhookListCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "list", Short: "List webhooks, with their backlog and last delivery", Args: cobra.NoArgs, Example: "  skiff webhook list",
	}
	account := addOtherAccountFlag(command)
	return reading(command, printWebhooks, func(in invocation) (list webhookList, err error) {
		list.Webhooks, err = in.ListWebhooks(in.ctx, *account)
		return list, err
	})
}

func printWebhooks(p *printer, list webhookList) {
	if len(list.Webhooks) == 0 {
		p.row("There are no webhooks.")
		return
	}
	p.row("ID", "URL", "TAG", "TYPES", "BACKLOG", "DROPPED", "LAST DELIVERY")
	for _, w := range list.Webhooks {
		last := "-"
		if w.LastDelivery != nil {
			last = w.LastDelivery.Time.Format(time.RFC3339) + " " + cmp.Or(w.LastDelivery.Problem, "ok")
		}
		p.row(w.ID, clip(w.URL, 50), cmp.Or(w.Tag, "-"), strings.Join(w.Types, ","), humanize.Comma(w.Backlog), humanize.Comma(w.Dropped), last)
	}
	if silent := list.Webhooks[0].SilentNodes; len(silent) > 0 {
		p.linef("These figures lack %s, which did not answer.", printable(strings.Join(silent, ", ")))
	}
}

func newWebhookTestCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "test ID", Short: "Post a test event, and fail unless it is taken", Args: cobra.ExactArgs(1),
		Example: "  skiff webhook test wh_k3v9q2m7xw4a",
	}
	account := addOtherAccountFlag(command)
	printTaken := func(p *printer, delivery link.Delivery) {
		p.linef("The receiver took the event, with status %d.", delivery.Status)
	}
	return reading(command, printTaken, func(in invocation) (link.Delivery, error) {
		delivery, err := in.TestWebhook(in.ctx, *account, in.args[0])
		if err == nil && delivery.Problem != "" {
			err = fmt.Errorf("the event was not delivered: %s", printable(delivery.Problem))
		}
		return delivery, err
	})
}

func newWebhookDeleteCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "delete ID", Short: "Delete a webhook, and the events that wait for it", Args: cobra.ExactArgs(1),
		Example: "  skiff webhook delete wh_k3v9q2m7xw4a",
	}
	account := addOtherAccountFlag(command)
	return changing(command, func(p *printer, _ done) { p.linef("Deleted.") }, func(in invocation) (done, link.Unconfirmed, error) {
		unconfirmed, err := in.DeleteWebhook(in.ctx, *account, in.args[0])
		return done{1}, unconfirmed, err
	})
}
