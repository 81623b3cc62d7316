package fsm

import (
	"cmp"
	"fmt"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/format"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// importLink is createLink for a link that has a past. Finding it there already is a success, marked as replayed.
func (a *applier) importLink(command *pb.CreateLink) *pb.Result {
	imported, past := command.Link, command.Import
	holder := a.lookup(imported.Domain)
	earlier := holder
	if !command.Alias {
		earlier = a.tx.Imported(past.IdHash)
	}
	switch {
	case earlier == nil:
	case isSameImport(earlier, command):
		return &pb.Result{Created: &pb.Created{Code: earlier.Code}, Replayed: true}
	case past.Updater != nil && isSameOwner(earlier, command) && !earlier.Deleted:
		return a.updateImported(earlier, command)
	case isSameOwner(earlier, command) && earlier.Editable:
		return refuse(link.AliasTaken, "the code %q already leads to another destination; it was left as it is, "+
			"but it is editable, so an import with update can change it", earlier.Code)
	case format.ClashesExplained.In(a.settings) && isKnownToLeadAlike(earlier, command):
		return explainClash(earlier, command)
	case !command.Alias:
		return refuse(link.Conflict,
			"this row was imported before, as a link that has been deleted or has another destination")
	default:
		return refuse(link.AliasTaken, "the code %q already leads to another link, or to a deleted one; "+
			"it was left as it is", imported.Code)
	}
	switch {
	case !command.Alias && holder != nil:
		return &pb.Result{CodeTaken: true}
	case command.Alias && !past.Trusted && a.tx.OldestAlike(imported.Domain, &a.path) != 0:
		return aliasTaken(imported.Code)
	case a.settings.AliasesFrozen:
		return aliasesFrozen()
	case !imported.Deleted && a.account(imported.Account) == nil:
		return refuseWith(pb.NoSuchAccount(imported.Account))
	}
	// A link that is in print keeps its life, whatever the cluster gives new ones.
	expired := imported.ExpiresAt != 0 && imported.ExpiresAt <= a.progress.Time
	if !command.Alias || !past.Trusted {
		a.defaultExpiry(imported)
		if !expired {
			if refusal := a.checkExpiry(imported, imported.ExpiresAt); refusal != nil {
				return refusal
			}
		}
	}
	refusal := cmp.Or(a.checkEditable(imported), checkOptions(imported), a.checkBlocklist(imported), a.checkPlace(command))
	if refusal != nil {
		return refusal
	}
	if !past.Trusted {
		if refusal := a.checkOwner(imported); refusal != nil {
			return refusal
		}
		if refusal := a.charge(imported.Account, command.Cost(), command.Alias); refusal != nil {
			return refusal
		}
	}

	a.add(imported, command.Alias)
	if !command.Alias && len(past.IdHash) > 0 {
		a.tx.PutImported(past.IdHash, imported)
	}
	if past.Clicks != 0 || past.BotClicks != 0 {
		a.importClicks(imported, clickrows.Totals{Clicks: past.Clicks, Bots: past.BotClicks})
	}
	return &pb.Result{Created: &pb.Created{Code: imported.Code}}
}

// isSameImport reports whether a stored link is the one that a command imports. A record that has no rules, or does not
// forward paths, may come from a file that cannot say so.
func isSameImport(stored *pb.Link, command *pb.CreateLink) bool {
	imported := command.Link
	sameRules := len(imported.Rules) == 0 || pb.SameRules(stored.Rules, imported.Rules)
	samePaths := !imported.ForwardPath || stored.ForwardPath
	return isSameOwner(stored, command) && stored.LongUrl == imported.LongUrl && sameRules && samePaths
}

// isSameOwner reports whether a stored link has the code and the account that a command imports.
func isSameOwner(stored *pb.Link, command *pb.CreateLink) bool {
	sameCode := !command.Alias || stored.Code == command.Link.Code
	return sameCode && stored.Account == command.Link.Account
}

// isKnownToLeadAlike reports whether a stored link has the code and the destination that a command imports. It keeps the
// secret of a link with a password or a click limit from all but admins.
func isKnownToLeadAlike(stored *pb.Link, command *pb.CreateLink) bool {
	isSecret := (stored.PasswordHash != "" || stored.MaxClicks != 0) && !command.Import.Trusted
	return command.Alias && !stored.Deleted && !isSecret && stored.Code == command.Link.Code && stored.LongUrl == command.Link.LongUrl
}

func explainClash(stored *pb.Link, command *pb.CreateLink) *pb.Result {
	difference := "its owner is another account"
	switch {
	case stored.Account == command.Link.Account:
		difference = "its rules or its forwarding of paths differ"
	case command.Import.Trusted:
		difference = fmt.Sprintf("its owner is the account %s, and not %s", stored.Account, command.Link.Account)
	}
	return refuse(link.AliasTaken, "the code %q already leads to this destination, but %s; it was left as it is", stored.Code, difference)
}

// updateImported is an edit like any other, with its checks, its history and its purge.
func (a *applier) updateImported(stored *pb.Link, command *pb.CreateLink) *pb.Result {
	imported := command.Link
	if imported.ForwardPath && !stored.ForwardPath {
		return refuse(link.Conflict, "the link %q does not forward paths, and that never changes; it was left as it is", stored.Code)
	}
	edit := &pb.ChangeLink{Domain: stored.Domain, Code: stored.Code, LongUrl: &imported.LongUrl}
	if len(imported.Rules) > 0 {
		edit.Rules = &pb.Rules{Rules: imported.Rules}
	}
	a.actor = command.Import.Updater
	if result := a.changeLink(edit); result.Refusal != nil {
		return result
	}
	return &pb.Result{Created: &pb.Created{Code: stored.Code, Updated: true}}
}

// importClicks gathers totals until the end of the proposal, so that neighbours share a write.
func (a *applier) importClicks(imported *pb.Link, totals clickrows.Totals) {
	number, slot := clickrows.Place(imported.Position)
	if len(a.importedClicks) == 0 || a.importedClicks[len(a.importedClicks)-1].Page != number {
		a.importedClicks = append(a.importedClicks, &pb.ClickPage{Page: number})
	}
	page := a.importedClicks[len(a.importedClicks)-1]
	page.Totals = clickrows.Row(page.Totals).Append(slot, totals.Append(nil))
	page.Owners = append(page.Owners, clickrows.Owner(imported.Account))
}

// Rehearse is a dry run. It returns what commands that create links would do to this node's state, and changes nothing.
func (m *Machine) Rehearse(creates []*pb.CreateLink, now int64) (results []*pb.Result, err error) {
	a := m.newApplier()
	a.recent = nil
	a.progress.Time = now
	err = m.store.DryRun(func(tx *store.Tx) {
		a.tx = tx
		for _, command := range creates {
			results = append(results, a.createLink(command))
		}
	})
	return results, err
}
