package fsm

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/blocklist"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/format"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// linksPerCommand bounds how long a change to a tag, or a sweep, holds up the log.
// It decides what is stored, so it changes only with the format level.
const linksPerCommand = 256

// Marks says why a link does not simply redirect. The blocklist and
// suspensions are applied here, as links are read, so a change to them rewrites no link.
func (m *Machine) Marks(view *store.View, stored *pb.Link) link.Marks {
	return marksOf(view, m.Settings(), stored)
}

func marksOf(view *store.View, settings *pb.Settings, stored *pb.Link) (marks link.Marks) {
	if stored.Deleted {
		return link.MarkDeleted
	}
	suspended := settings.GetSuspendedAccounts() > 0 && view.Account(stored.Account).GetSuspended()
	mark := func(mark link.Marks, applies bool) {
		if applies {
			marks |= mark
		}
	}
	takenDown := stored.Moderation == pb.Moderation_MODERATION_BLOCKED
	mark(link.MarkBlocked, suspended || takenDown || blockedBy(view, settings, stored) != "")
	mark(link.MarkDisabled, stored.Disabled)
	mark(link.MarkFlagged, stored.Moderation == pb.Moderation_MODERATION_FLAGGED)
	mark(link.MarkExhausted, stored.Exhausted())
	mark(link.MarkLimited, stored.MaxClicks != 0)
	mark(link.MarkPassword, stored.PasswordHash != "")
	mark(link.MarkForwardQuery, stored.ForwardQuery)
	return marks
}

func blockedBy(view *store.View, settings *pb.Settings, stored *pb.Link) string {
	if settings.GetBlocklistEntries() == 0 || stored.Deleted {
		return ""
	}
	for destination := range stored.Destinations {
		if entry := view.BlockedBy(blocklist.Locate(destination)); entry != "" {
			return entry
		}
	}
	return ""
}

// checkActor refuses a change to a link, which may be nil, that is not the actor's to change.
func (a *applier) checkActor(stored *pb.Link, code string) *pb.Result {
	if stored == nil || stored.Account != a.actor.GetAccount() && !a.actor.GetAdmin() {
		return refuseWith(pb.NoSuchLink(code))
	}
	if only := a.actor.GetOnlyLinksOf(); only != "" && only != stored.CreatedById {
		return refuse(link.Forbidden, "a contributor may change only the links that it made; ask an editor of the account")
	}
	return nil
}

func (a *applier) changeLink(command *pb.ChangeLink) *pb.Result {
	if command.Delete {
		return a.deleteLink(command)
	}
	stored := a.tx.Link(command.Domain, command.Code)
	if refusal := a.checkActor(stored, command.Code); refusal != nil {
		return refusal
	}
	if command.Account != nil && a.account(*command.Account) == nil {
		return refuseWith(pb.NoSuchAccount(*command.Account))
	}
	// This is the only place where a destination changes.
	redirects := command.LongUrl != nil || command.Rules != nil
	if redirects && !stored.Editable {
		return refuseWith(pb.FixedLink())
	}
	if command.ExpiresAt != nil {
		if refusal := a.checkExpiry(stored, *command.ExpiresAt); refusal != nil {
			return refusal
		}
	}

	changed := proto.CloneOf(stored)
	changes := patch(changed, command)
	if refusal := checkOptions(changed); refusal != nil {
		return refusal
	}
	if redirects {
		if refusal := a.checkBlocklist(changed); refusal != nil {
			return refusal
		}
		a.noteRouting(changed)
	}
	a.revise(changed, revisionOf(stored, changed))
	owners := []string{stored.Account}
	moves := changed.Account != stored.Account
	if moves {
		owners = append(owners, changed.Account)
		a.moveRanks(stored.Account, changed.Account, stored)
	}
	if !moves && changed.ExpiresAt == stored.ExpiresAt && slices.Equal(changed.Tags, stored.Tags) {
		a.rewrite(changed)
	} else {
		a.relist(stored, changed)
	}
	a.noteEdit(changed)
	if changes != nil {
		a.auditLink("link.change", changed, changes.String(), owners...)
	}
	return &pb.Result{Link: changed}
}

func patch(stored *pb.Link, command *pb.ChangeLink) (changes changes) {
	assign(&changes, "long_url", &stored.LongUrl, command.LongUrl)
	if command.Rules != nil {
		stored.Rules = command.Rules.Rules
		changes.note("rules", fmt.Sprint(len(stored.Rules)))
	}
	assignTime(&changes, "expires_at", &stored.ExpiresAt, command.ExpiresAt)
	assignTime(&changes, "starts_at", &stored.StartsAt, command.StartsAt)
	assign(&changes, "disabled", &stored.Disabled, command.Disabled)
	assign(&changes, "title", &stored.Title, command.Title)
	assign(&changes, "forward_query", &stored.ForwardQuery, command.ForwardQuery)
	assign(&changes, "max_clicks", &stored.MaxClicks, command.MaxClicks)
	if command.PasswordHash != nil {
		stored.PasswordHash = *command.PasswordHash
		changes.note("has_password", fmt.Sprint(stored.PasswordHash != ""))
	}
	assignWords(&changes, "tags", &stored.Tags, command.Tags)
	assign(&changes, "account", &stored.Account, command.Account)
	if command.Moderation != nil {
		stored.Moderation = *command.Moderation
		changes.note("moderation", string(stored.Moderation.Word()))
	}
	return changes
}

// noteEdit is for a change that may make a search find the link.
func (a *applier) noteEdit(changed *pb.Link) {
	if format.SearchIndexed.In(a.settings) {
		a.tx.NoteEdit(changed, a.progress.Index)
	}
}

// rewrite stores a changed link that stays in the same lists.
func (a *applier) rewrite(changed *pb.Link) {
	a.tx.PutRecord(changed)
	a.forget(changed)
}

// relist stores a changed link that may not.
func (a *applier) relist(stored, changed *pb.Link) {
	a.tx.Unlist(stored)
	a.tx.PutLink(changed)
	a.forget(changed)
}

// forget has the cache forget a link.
func (a *applier) forget(changed *pb.Link) {
	a.path.Set(changed.Code)
	a.changed = append(a.changed, string(a.path.Skeleton()))
}
