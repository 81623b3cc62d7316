package fsm

import (
	"bytes"
	"cmp"
	"time"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

const microsPerMinute = int64(time.Minute / time.Microsecond)

// createLink looks for a receipt before anything else, so that a repeated
// request gets its first answer whatever has changed since.
func (a *applier) createLink(command *pb.CreateLink) *pb.Result {
	created := command.Link
	if !a.path.Set(created.GetCode()) {
		return refuse(link.InvalidAlias, "no path could lead to this code")
	}
	if earlier := a.replay(command.IdempotencyHash, command.RequestHash); earlier != nil {
		return earlier
	}
	if created.ExpiresAt == 0 && !link.IsPermanent(created.Status()) {
		if lifetime := cmp.Or(a.settings.DefaultLifetime, a.settings.MaxLifetime); lifetime != 0 {
			created.ExpiresAt = a.progress.Time + lifetime*1000
		}
	}
	if refusal := a.checkExpiry(created, created.ExpiresAt); refusal != nil {
		return refusal
	}
	if entry := blockedBy(&a.tx.View, a.settings, created); entry != "" {
		return refuse(link.BlockedDomain, "the destination is on this service's blocklist, as %.200s", entry)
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
	count := int64(1)
	if command.Prepaid {
		count = 0
	}
	if refusal := a.charge(created.Account, count, command.Alias); refusal != nil {
		return refusal
	}

	a.progress.LastPosition++
	created.Position, created.CreatedAt = a.progress.LastPosition, a.progress.Time
	a.tx.PutLink(created)
	a.recent.note(a.path.Skeleton(), a.progress.Index)
	a.keepReceipt(command.IdempotencyHash, command.RequestHash,
		&pb.Created{CreatedAt: created.CreatedAt, ExpiresAt: created.ExpiresAt, Code: created.Code, CreatedBy: created.CreatedBy})
	return &pb.Result{Created: &pb.Created{CreatedAt: created.CreatedAt, ExpiresAt: created.ExpiresAt}}
}

func (a *applier) beginBatch(command *pb.BeginBatch) *pb.Result {
	if result := a.replay(command.IdempotencyHash, command.RequestHash); result != nil {
		return result
	}
	if refusal := a.charge(a.actor.GetAccount(), max(command.Count, 0), false); refusal != nil {
		return refusal
	}
	a.keepReceipt(command.IdempotencyHash, command.RequestHash, nil)
	return &pb.Result{}
}

// replay returns the answer to a request whose idempotency key has been used, or else nil.
func (a *applier) replay(keyHash, requestHash []byte) *pb.Result {
	if len(keyHash) == 0 {
		return nil
	}
	switch receipt := a.tx.Receipt(keyHash); {
	case receipt == nil:
		return nil
	case !bytes.Equal(receipt.RequestHash, requestHash):
		return refuse(link.IdempotencyMismatch, "this Idempotency-Key was used for another request; use a new key for each new link")
	default:
		return &pb.Result{Created: receipt.Created, Replayed: true}
	}
}

func (a *applier) keepReceipt(keyHash, requestHash []byte, created *pb.Created) {
	if len(keyHash) > 0 {
		a.tx.PutReceipt(keyHash, &pb.Receipt{RequestHash: requestHash, Created: created}, a.progress.LatestTime)
	}
}

func (a *applier) checkExpiry(stored *pb.Link, expiry int64) *pb.Result {
	switch now, longest := a.progress.Time, a.settings.MaxLifetime; {
	case expiry != 0 && expiry <= now:
		return refuse(link.InvalidExpiry, "expires_at is in the past; choose a time in the future")
	case link.IsPermanent(stored.Status()) && expiry != 0:
		return refuse(link.InvalidExpiry, "browsers remember a %d redirect, so it cannot expire; use 302 or 307, or leave out expires_at", stored.Status())
	case longest != 0 && (expiry == 0 || expiry > now+longest*1000):
		return refuse(link.InvalidExpiry, "links here last for at most %d seconds; choose an earlier expires_at, and no permanent redirect", longest)
	default:
		return nil
	}
}

// charge takes creates from an account's token bucket, which holds a minute's
// worth, and counts an alias. It changes nothing if it refuses.
func (a *applier) charge(name string, creates int64, alias bool) *pb.Result {
	account := a.account(name)
	switch {
	case account == nil || account.Suspended:
		return refuse(link.Forbidden, "the account is suspended; ask an admin")
	case alias && account.MaxAliases != nil && account.Aliases >= *account.MaxAliases:
		return refuse(link.AliasQuota, "the account has made its %d aliases; use a generated code, or ask an admin for more", *account.MaxAliases)
	}
	limited := account.CreatesPerMinute != nil && creates > 0
	if limited {
		rate, now := *account.CreatesPerMinute, a.progress.Time*1000
		if creates > rate {
			return rateLimited(microsPerMinute, "the batch has %d links, and the account may create %d a minute; send smaller batches", creates, rate)
		}
		spent := min(max(account.SpentUntilMicros, now-microsPerMinute), now) + creates*microsPerMinute/rate
		if spent > now {
			return rateLimited(spent-now, "the account may create %d links a minute; wait, and try again", rate)
		}
		account.SpentUntilMicros = spent
	}
	if alias {
		account.Aliases++
	}
	if limited || alias {
		a.tx.PutAccount(account)
	}
	return nil
}

func rateLimited(waitMicros int64, format string, args ...any) *pb.Result {
	result := refuse(link.RateLimited, format, args...)
	result.Refusal.RetryAfterMillis = (waitMicros + 999) / 1000
	return result
}
