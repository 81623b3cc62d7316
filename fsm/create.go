package fsm

import (
	"bytes"
	"cmp"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/format"
	"github.com/skifflinks/skiff/link"
)

// createLink looks for a receipt before anything else, so that a repeated
// request gets its first answer whatever has changed since.
func (a *applier) createLink(command *pb.CreateLink) *pb.Result {
	created := command.Link
	if !a.path.Set(created.GetCode()) {
		return refuse(link.InvalidAlias, "no path could lead to this code")
	}
	domain := a.settings.Domain(created.Domain)
	if created.Domain != 0 && (domain == nil || domain.Unconfirmed) {
		return refuse(link.Unavailable, "not every node knows the domain yet; nothing was written, try again")
	}
	if domain.GetRemoved() {
		return refuse(link.InvalidRequest, "the domain has been removed; choose another")
	}
	if command.Import != nil {
		return a.importLink(command)
	}
	if earlier := a.earlierResult(command.IdempotencyHash, command.RequestHash); earlier != nil {
		return earlier
	}
	if command.EditableByDefault {
		created.Editable = a.settings.RulesOf(created.Domain).GetEditable() == string(link.EditableDefault)
	}
	if command.Reuse != nil {
		if reused := a.reuseLink(command); reused != nil {
			return reused
		}
	}
	if command.Lifetime != 0 {
		created.ExpiresAt = a.progress.Time + command.Lifetime*1000
	}
	a.defaultExpiry(created)
	refusal := cmp.Or(
		a.checkOwner(created), a.checkEditable(created), a.checkExpiry(created, created.ExpiresAt),
		checkOptions(created), a.checkBlocklist(created), a.checkPlace(command),
	)
	if refusal != nil {
		return refusal
	}

	// The oldest link that matches a path wins it, so a new link can never take
	// a path away. It must still get its own, and an alias must get every spelling.
	switch {
	case command.Alias && a.tx.OldestAlike(created.Domain, &a.path) != 0:
		return aliasTaken(created.Code)
	case !command.Alias && a.lookup(created.Domain) != nil:
		return &pb.Result{CodeTaken: true}
	case command.Alias && a.settings.AliasesFrozen:
		return aliasesFrozen()
	}
	if refusal := a.charge(created.Account, command.Cost(), command.Alias); refusal != nil {
		return refusal
	}

	a.add(created, command.Alias)
	if command.Reuse != nil && !command.Alias {
		a.tx.PutReused(command.Reuse.Hash, created)
	}
	a.keepReceipt(command.IdempotencyHash, command.RequestHash, &pb.Created{
		CreatedAt: created.CreatedAt, ExpiresAt: created.ExpiresAt, Code: created.Code, CreatedBy: created.CreatedBy,
		CreatedById: created.CreatedById, Editable: created.Editable,
	})
	return &pb.Result{Created: &pb.Created{CreatedAt: created.CreatedAt, ExpiresAt: created.ExpiresAt, Editable: created.Editable}}
}

// add stores a new link, whose code a.path holds.
func (a *applier) add(created *pb.Link, isAlias bool) {
	a.progress.LastPosition++
	created.Position = a.progress.LastPosition
	if !created.Deleted {
		created.CreatedAt = cmp.Or(created.CreatedAt, a.progress.Time)
		a.notify(link.EventCreated, created, nil)
	}
	isNumbered := !isAlias && format.LinksByNumber.In(a.settings) && a.tx.AppendLink(created)
	if isNumbered {
		a.noteNumberedLink(created.Domain)
	} else {
		a.tx.PutLink(created)
	}
	a.recent.note(a.path.Skeleton(), isNumbered, a.progress.Index)
	a.noteRouting(created)
}

// noteRouting marks the settings when a link is the first with rules, or the first to forward paths.
func (a *applier) noteRouting(stored *pb.Link) {
	if len(stored.Rules) > 0 && !a.settings.HasRules {
		a.changeSettings(func(settings *pb.Settings) { settings.HasRules = true })
	}
	if stored.ForwardPath && !a.settings.ForwardsPaths {
		a.changeSettings(func(settings *pb.Settings) { settings.ForwardsPaths = true })
	}
}

func aliasTaken(alias string) *pb.Result {
	return refuse(link.AliasTaken, "the alias %q is taken, in this or another letter case; choose another", alias)
}

func aliasesFrozen() *pb.Result {
	return refuse(link.Unavailable, "new aliases and imports are frozen, "+
		"since a restore or recovery may have lost codes that are in use; "+
		"nothing was written; an admin can accept that with: skiff cluster unfreeze-aliases")
}

func (a *applier) beginBatch(command *pb.BeginBatch) *pb.Result {
	if result := a.earlierResult(command.IdempotencyHash, command.RequestHash); result != nil {
		return result
	}
	if refusal := a.charge(a.actor.GetAccount(), max(command.Count, 0), false); refusal != nil {
		return refusal
	}
	a.keepReceipt(command.IdempotencyHash, command.RequestHash, nil)
	return &pb.Result{}
}

// earlierResult returns the answer to a request whose idempotency key has been used, or else nil.
func (a *applier) earlierResult(keyHash, requestHash []byte) *pb.Result {
	if len(keyHash) == 0 {
		return nil
	}
	switch receipt := a.tx.Receipt(keyHash); {
	case receipt == nil:
		return nil
	case !bytes.Equal(receipt.RequestHash, requestHash):
		return refuse(link.IdempotencyMismatch,
			"this Idempotency-Key was used for another request; use a new key for each new link")
	default:
		return &pb.Result{Created: receipt.Created, Replayed: true}
	}
}

func (a *applier) keepReceipt(keyHash, requestHash []byte, created *pb.Created) {
	if len(keyHash) > 0 {
		a.tx.PutReceipt(keyHash, &pb.Receipt{RequestHash: requestHash, Created: created}, a.progress.LatestTime)
	}
}
