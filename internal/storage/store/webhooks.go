package store

import "github.com/skifflinks/skiff/internal/pb"

func webhookKey(account, id string) []byte { return key(kindWebhook, account+"\x00"+id) }

// Webhook returns one of an account's webhooks, or nil.
func (v *View) Webhook(account, id string) *pb.Webhook {
	return get[pb.Webhook](v, webhookKey(account, id))
}

// Webhooks returns an account's webhooks, ordered by id.
func (v *View) Webhooks(account string) (webhooks []*pb.Webhook) {
	for key, value := range v.between(webhookKey(account, ""), key(kindWebhook, account+"\x01")) {
		webhooks = append(webhooks, decode[pb.Webhook](v, key, value))
	}
	return webhooks
}

// AllWebhooks returns those of every account.
func (v *View) AllWebhooks() []*pb.Webhook { return all[pb.Webhook](v, kindWebhook) }

// PutWebhook stores a webhook.
func (t *Tx) PutWebhook(webhook *pb.Webhook) { t.put(webhookKey(webhook.Account, webhook.Id), webhook) }

// DeleteWebhook removes a webhook.
func (t *Tx) DeleteWebhook(webhook *pb.Webhook) { t.delete(webhookKey(webhook.Account, webhook.Id)) }
