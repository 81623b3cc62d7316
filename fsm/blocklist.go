package fsm

import (
	"fmt"
	"strings"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/format"
)

// auditedEntries is how many entries of a change to the blocklist the audit trail names at least.
const auditedEntries = 5

// changeBlocklist is an admin's change. What an admin removes is off the list, whoever had put it there.
func (a *applier) changeBlocklist(command *pb.ChangeBlocklist) *pb.Result {
	if !command.Remove {
		_, added := a.setSource(command.Entries, pb.ByHand, true)
		return a.noteBlocklistChange(added, true, "")
	}
	if refusal := a.exceptFromFeeds(command.Entries); refusal != nil {
		return refusal
	}
	const anySource = ^pb.Sources(0)
	_, removed := a.setSource(command.Entries, anySource, false)
	return a.noteBlocklistChange(removed, false, "")
}

// setSource gives entries a source, or takes it from them. It counts those for which that is news, and returns those that
// have thereby come onto the blocklist or left it.
func (a *applier) setSource(entries []string, source pb.Sources, has bool) (count uint64, changed []string) {
	for _, entry := range entries {
		before := a.tx.SourcesOf(entry)
		after := before &^ source
		if has {
			after |= source
		}
		if entry == "" || after == before {
			continue
		}
		a.tx.PutSources(entry, after)
		count++
		if before == 0 || after == 0 {
			changed = append(changed, entry)
		}
	}
	return count, changed
}

// noteBlocklistChange counts and audits the entries that have come or gone, for a feed or with "" for an admin.
func (a *applier) noteBlocklistChange(changed []string, areAdded bool, feed string) *pb.Result {
	count := uint64(len(changed))
	if count == 0 {
		return &pb.Result{}
	}
	var changes changes
	changes.note("entries", fmt.Sprint(count))
	if feed != "" {
		changes.note("feed", feed)
	}
	// A feed changes thousands each day, and its own list says which.
	if feed != "" || !format.EntriesNamed.In(a.settings) {
		changed = changed[:min(count, auditedEntries)]
	}
	event := &pb.Event{Action: "blocklist.add", Target: strings.Join(changed, " "), Detail: changes.String(), PurgeAll: areAdded}
	a.changeSettings(func(settings *pb.Settings) {
		if areAdded {
			settings.BlocklistEntries += count
		} else {
			event.Action = "blocklist.remove"
			settings.BlocklistEntries -= count
		}
	})
	a.changedAll = true
	a.audit(event)
	return &pb.Result{Changed: count}
}
