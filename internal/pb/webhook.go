package pb

import (
	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/link"
)

// NoSuchWebhook is the answer for an id that an account's webhooks do not have.
func NoSuchWebhook(id string) *link.Error {
	return link.Errorf(link.NotFound, "the account has no webhook with the id %.64q", id)
}

// Seals are the cluster's secrets.
type Seals interface {
	Seal(purpose string, plain []byte) []byte
	Open(purpose string, sealed []byte) (plain []byte, ok bool)
	NeedsResealing(purpose string, sealed []byte) bool
}

func (w *Webhook) sealPurpose() string { return "webhook " + w.Id }

// Seal gives the webhook, which must have its id, a target.
func (w *Webhook) Seal(seals Seals, target *WebhookTarget) {
	plain, _ := proto.Marshal(target) // it holds two strings of ASCII
	w.Sealed = seals.Seal(w.sealPurpose(), plain)
}

// NeedsResealing reports whether only a later secret opens the webhook's target.
func (w *Webhook) NeedsResealing(seals Seals) bool {
	return seals.NeedsResealing(w.sealPurpose(), w.Sealed)
}

// Open returns the webhook's target, or nil if none of the secrets sealed it.
func (w *Webhook) Open(seals Seals) *WebhookTarget {
	var target WebhookTarget
	if plain, ok := seals.Open(w.sealPurpose(), w.Sealed); !ok || proto.Unmarshal(plain, &target) != nil {
		return nil
	}
	return &target
}
