package fsm

import (
	"bytes"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

// createLink looks for a receipt before anything else, so that a repeated
// request gets its first answer whatever has changed since.
func (a *applier) createLink(command *pb.CreateLink) *pb.Result {
	created, now := command.Link, a.progress.Time
	if !a.path.Set(created.GetCode()) {
		return refuse(link.InvalidAlias, "no path could lead to this code")
	}
	if len(command.IdempotencyHash) > 0 {
		if receipt := a.tx.Receipt(command.IdempotencyHash); receipt != nil {
			if !bytes.Equal(receipt.RequestHash, command.RequestHash) {
				return refuse(link.IdempotencyMismatch, "this Idempotency-Key was used for another request; use a new key for each new link")
			}
			return &pb.Result{Created: receipt.Created, Replayed: true}
		}
	}
	if created.ExpiresAt != 0 && created.ExpiresAt <= now {
		return refuse(link.InvalidExpiry, "expires_at is in the past; choose a time in the future")
	}

	// The oldest link that matches a path wins it, so a new link can never take
	// a path away. It must still get its own, and an alias must get every spelling.
	match := a.tx.Lookup(created.Domain, &a.path)
	switch {
	case command.Alias && match.Oldest != 0:
		return refuse(link.AliasTaken, "the alias %q is taken, in this or another letter case; choose another", created.Code)
	case match.Link != nil:
		return &pb.Result{CodeTaken: true}
	case command.Alias && a.settings.AliasesFrozen:
		return refuse(link.Unavailable, "new aliases are frozen, since a restore or recovery may have lost some that are in use; "+
			"nothing was written; an admin can accept that with: skiff cluster unfreeze-aliases")
	}

	a.progress.LastPosition++
	created.Position, created.CreatedAt = a.progress.LastPosition, now
	a.tx.PutLink(created)
	a.recent.note(a.path.Skeleton(), a.progress.Index)
	if len(command.IdempotencyHash) > 0 {
		a.tx.PutReceipt(command.IdempotencyHash, &pb.Receipt{
			RequestHash: command.RequestHash,
			Created:     &pb.Created{CreatedAt: now, ExpiresAt: created.ExpiresAt, Code: created.Code, CreatedBy: created.CreatedBy},
		})
	}
	return &pb.Result{Created: &pb.Created{CreatedAt: now, ExpiresAt: created.ExpiresAt}}
}
