package fsm

import (
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"github.com/skifflinks/skiff/internal/pb"
)

func drawRenameTag(t *rapid.T, m *model) (*pb.Command, func() string) {
	c := &pb.RenameTag{
		Account: accountNames.Draw(t, "account"), Tag: tagNames.Draw(t, "tag"),
		Name: rapid.SampledFrom([]string{"other", "tag", ""}).Draw(t, "name"),
	}
	return &pb.Command{Kind: &pb.Command_RenameTag{RenameTag: c}}, func() string {
		action := ""
		for _, l := range m.links {
			place := slices.Index(l.Tags, c.Tag)
			if l.Account != c.Account || place < 0 || c.Tag == c.Name {
				continue
			}
			if c.Name == "" {
				l.Tags, action = slices.Delete(slices.Clone(l.Tags), place, place+1), "tag.remove"
			} else {
				l.Tags, action = []string{c.Name}, "tag.rename" // there are only two tags
			}
			m.revise(l)
		}
		if action != "" {
			m.audit(action)
		}
		return "ok"
	}
}

func drawWebhook(t *rapid.T, m *model) (webhook *pb.Webhook, key string) {
	webhook = &pb.Webhook{Account: accountNames.Draw(t, "account"), Id: "wh", Sealed: fmt.Append(nil, "seal ", len(m.actions))}
	return webhook, webhook.Account + webhook.Id
}

func drawCreateWebhook(t *rapid.T, m *model) (*pb.Command, func() string) {
	webhook, key := drawWebhook(t, m)
	return &pb.Command{Kind: &pb.Command_CreateWebhook{CreateWebhook: webhook}}, func() string {
		switch {
		case m.accounts[webhook.Account] == nil:
			return "not_found"
		case m.webhooks[key] != "":
			return "conflict"
		}
		m.webhooks[key] = string(webhook.Sealed)
		m.audit("webhook.create")
		return "ok"
	}
}

func drawResealWebhook(t *rapid.T, m *model) (*pb.Command, func() string) {
	webhook, key := drawWebhook(t, m)
	return &pb.Command{Kind: &pb.Command_ResealWebhook{ResealWebhook: webhook}}, func() string {
		if m.webhooks[key] != "" {
			m.webhooks[key] = string(webhook.Sealed)
		}
		return "ok"
	}
}

func drawDeleteWebhook(t *rapid.T, m *model) (*pb.Command, func() string) {
	webhook, key := drawWebhook(t, m)
	return &pb.Command{Kind: &pb.Command_DeleteWebhook{DeleteWebhook: webhook}}, func() string {
		if m.webhooks[key] == "" {
			return "not_found"
		}
		delete(m.webhooks, key)
		m.audit("webhook.delete")
		return "ok"
	}
}
