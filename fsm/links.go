package fsm

import (
	"fmt"
	"strings"
	"time"

	"github.com/skifflinks/skiff/internal/blocklist"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/store"
	"github.com/skifflinks/skiff/link"
)

// linksPerCommand bounds how long a change to a tag, or a sweep, holds up the log.
const linksPerCommand = 256

// Marks says why a link does not simply redirect. The blocklist and
// suspensions are applied here, as links are read, so a change to them rewrites no link.
func (m *Machine) Marks(view *store.View, stored *pb.Link) (marks link.Marks) {
	if stored.Deleted {
		return link.MarkDeleted
	}
	settings := m.Settings()
	suspended := settings.GetSuspendedAccounts() > 0 && view.Account(stored.Account).GetSuspended()
	if suspended || stored.Moderation == pb.Moderation_MODERATION_BLOCKED || blockedBy(view, settings, stored) != "" {
		marks |= link.MarkBlocked
	}
	if stored.Disabled {
		marks |= link.MarkDisabled
	}
	if stored.Moderation == pb.Moderation_MODERATION_FLAGGED {
		marks |= link.MarkFlagged
	}
	return marks
}

func blockedBy(view *store.View, settings *pb.Settings, stored *pb.Link) string {
	if settings.GetBlocklistEntries() == 0 {
		return ""
	}
	return view.BlockedBy(blocklist.Locate(stored.LongUrl))
}

func (a *applier) changeLink(command *pb.ChangeLink) *pb.Result {
	stored := a.tx.Link(command.Domain, command.Code)
	if stored == nil || stored.Account != a.actor.GetAccount() && !a.actor.GetAdmin() {
		return &pb.Result{Refusal: pb.RefusalOf(pb.NoSuchLink(command.Code))}
	}
	if command.Delete {
		a.audit(&pb.Event{Action: "link.delete", Target: stored.Code, Detail: stored.LongUrl, Codes: []string{stored.Code}})
		a.bury(stored)
		return &pb.Result{}
	}
	if command.ExpiresAt != nil {
		if refusal := a.checkExpiry(stored, *command.ExpiresAt); refusal != nil {
			return refusal
		}
	}

	a.tx.Unlist(stored)
	var changes changes
	if command.ExpiresAt != nil {
		expiry := "never"
		if stored.ExpiresAt = *command.ExpiresAt; stored.ExpiresAt != 0 {
			expiry = time.UnixMilli(stored.ExpiresAt).UTC().Format(time.RFC3339)
		}
		changes.note("expires_at", expiry)
	}
	assign(&changes, "disabled", &stored.Disabled, command.Disabled)
	assign(&changes, "title", &stored.Title, command.Title)
	if command.Tags != nil {
		stored.Tags = command.Tags.Words
		changes.note("tags", strings.Join(stored.Tags, ","))
	}
	if command.Moderation != nil {
		stored.Moderation = *command.Moderation
		changes.note("moderation", string(stored.Moderation.Word()))
	}
	a.rewrite(stored)
	if changes != nil {
		a.audit(&pb.Event{Action: "link.change", Target: stored.Code, Detail: changes.String(), Codes: []string{stored.Code}})
	}
	return &pb.Result{Link: stored}
}

// rewrite stores a changed link, and has the cache forget it.
func (a *applier) rewrite(stored *pb.Link) {
	a.tx.PutLink(stored)
	a.path.Set(stored.Code)
	a.changed = append(a.changed, string(a.path.Skeleton()))
}

// bury leaves a tombstone, which keeps the link's paths taken for good.
func (a *applier) bury(stored *pb.Link) {
	a.tx.Unlist(stored)
	a.rewrite(&pb.Link{Domain: stored.Domain, Code: stored.Code, Position: stored.Position, AnyCase: stored.AnyCase, Deleted: true})
}

func (a *applier) changeTag(command *pb.ChangeTag) *pb.Result {
	result, seen := &pb.Result{}, 0
	var codes []string
	for stored := range a.tx.Links(command.Account, command.Tag, command.Before) {
		if stored.Disabled != command.Disabled {
			stored.Disabled, codes = command.Disabled, append(codes, stored.Code)
			a.rewrite(stored)
		}
		if seen++; seen == linksPerCommand {
			result.Next = stored.Position
			break
		}
	}
	if result.Changed = uint64(len(codes)); codes != nil {
		detail := fmt.Sprintf("account=%s disabled=%t links=%d", command.Account, command.Disabled, len(codes))
		a.audit(&pb.Event{Action: "tag.change", Target: command.Tag, Detail: detail, Codes: codes})
	}
	return result
}
