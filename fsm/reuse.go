package fsm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// CanReuse reports whether a stored link, which may be nil, is what a create asks for and still works at a time.
func (m *Machine) CanReuse(view *store.View, stored *pb.Link, create *pb.CreateLink, now int64) bool {
	return canReuse(view, m.Settings(), stored, create, now)
}

// canReuse takes a link that has yet to start, or that warns its visitors, for one that works.
func canReuse(view *store.View, settings *pb.Settings, stored *pb.Link, create *pb.CreateLink, now int64) bool {
	if stored == nil || !hasOptionsOf(create, stored, settings) {
		return false
	}
	const stopped = link.MarkDeleted | link.MarkBlocked | link.MarkDisabled | link.MarkExhausted
	hasExpired := stored.ExpiresAt != 0 && stored.ExpiresAt <= now
	return !hasExpired && marksOf(view, settings, stored)&stopped == 0
}

// hasOptionsOf counts an alias as an option, and the default lifetime as none.
func hasOptionsOf(create *pb.CreateLink, stored *pb.Link, settings *pb.Settings) bool {
	asked := create.Link
	lifetime := cmp.Or(create.Lifetime, settings.LifetimeOn(asked.Domain))
	hasLifetime := lifetime != 0 && stored.ExpiresAt == stored.CreatedAt+lifetime*1000
	sameExpiry := stored.ExpiresAt == asked.ExpiresAt && create.Lifetime == 0 || asked.ExpiresAt == 0 && hasLifetime
	sameRouting := stored.Editable == asked.Editable && stored.ForwardPath == asked.ForwardPath && pb.SameRules(stored.Rules, asked.Rules)
	sameAlias := stored.AnyCase == asked.AnyCase && (!asked.AnyCase || strings.EqualFold(stored.Code, asked.Code))
	lacks := func(tag string) bool { return !slices.Contains(stored.Tags, tag) }
	sameTags := len(stored.Tags) == len(asked.Tags) && !slices.ContainsFunc(asked.Tags, lacks)
	return stored.Account == asked.Account && stored.Domain == asked.Domain && stored.LongUrl == asked.LongUrl &&
		sameAlias && sameExpiry && sameTags && sameRouting && stored.Title == asked.Title && stored.StartsAt == asked.StartsAt &&
		stored.Status() == asked.Status() && stored.ForwardQuery == asked.ForwardQuery &&
		stored.MaxClicks == asked.MaxClicks && stored.PasswordHash == asked.PasswordHash
}

// reuseLink returns the answer to a create that an existing link meets, or else nil.
func (a *applier) reuseLink(command *pb.CreateLink) *pb.Result {
	asked := command.Link
	meets := func(stored *pb.Link) bool { return canReuse(&a.tx.View, a.settings, stored, command, a.progress.Time) }
	var stored *pb.Link
	if command.Alias {
		stored = a.tx.Link(asked.Domain, asked.Code)
	} else if stored = a.tx.Reused(command.Reuse.Hash); !meets(stored) {
		if stored = a.tx.Link(asked.Domain, command.Reuse.Code); meets(stored) {
			a.tx.PutReused(command.Reuse.Hash, stored)
		}
	}
	if !meets(stored) {
		return nil
	}
	reused := &pb.Created{
		CreatedAt: stored.CreatedAt, ExpiresAt: stored.ExpiresAt, Code: stored.Code, Reused: true,
		CreatedBy: stored.CreatedBy, CreatedById: stored.CreatedById, Editable: stored.Editable,
	}
	a.keepReceipt(command.IdempotencyHash, command.RequestHash, reused)
	return &pb.Result{Created: reused}
}
