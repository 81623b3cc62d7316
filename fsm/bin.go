package fsm

import (
	"cmp"
	"fmt"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/format"
	"github.com/skifflinks/skiff/link"
)

// deleteLink moves a link to the bin, or removes it for good, which it also does to one that is in the bin.
func (a *applier) deleteLink(command *pb.ChangeLink) *pb.Result {
	record := a.tx.Record(command.Domain, command.Code)
	stored := record
	if record.GetDeleted() {
		stored = nil
		if command.Permanent {
			stored = record.Restorable(a.progress.Time)
		}
	}
	if refusal := a.checkActor(stored, command.Code); refusal != nil {
		return refusal
	}
	action := "link.delete"
	if record.Deleted {
		action = "link.purge"
	}
	a.auditLink(action, stored, stored.LongUrl, stored.Account)
	if command.Permanent || !format.LinksBinned.In(a.settings) {
		if !record.Deleted {
			a.notify(link.EventDeleted, stored, nil)
		}
		a.purge(record)
		return &pb.Result{}
	}
	a.revise(stored, &pb.Revision{Action: "delete"})
	a.tombstone(stored, &pb.Binned{Link: stored, DeletedAt: a.progress.Time})
	return &pb.Result{}
}

// restoreLink succeeds for a link that is not deleted, so that it can be repeated.
func (a *applier) restoreLink(command *pb.LinkName) *pb.Result {
	record := a.tx.Record(command.Domain, command.Code)
	restored := record
	if record.GetDeleted() {
		restored = record.Restorable(a.progress.Time)
	}
	if refusal := a.checkActor(restored, command.Code); refusal != nil {
		if refusal.Refusal.Reason == string(link.NotFound) {
			refusal.Refusal.Message = fmt.Sprintf("the bin has no link with the code %.64q; it keeps a link for 30 days, "+
				"unless that is deleted for good", command.Code)
		}
		return refusal
	}
	if !record.Deleted {
		return &pb.Result{Link: restored}
	}
	a.revise(restored, &pb.Revision{Action: "restore"})
	a.relist(record, restored)
	a.noteEdit(restored)
	owner := clickrows.Owner(restored.Account)
	ranking := a.tx.Ranking(owner)
	if isRanked := rank(ranking, restored.Position, a.tx.ClickTotals(restored.Position).Clicks); isRanked {
		a.tx.PutRanking(owner, ranking)
	}
	a.auditLink("link.restore", restored, restored.LongUrl, restored.Account)
	return &pb.Result{Link: restored}
}

// purge leaves only the tombstone of a link, or of one in the bin. It returns how many revisions it has deleted.
func (a *applier) purge(record *pb.Link) (deleted int) {
	deleted = a.deleteHistory(cmp.Or(record.Binned.GetLink(), record))
	a.tombstone(record, nil)
	return deleted
}

// tombstone replaces a link with a record that keeps its paths taken for good.
func (a *applier) tombstone(stored *pb.Link, binned *pb.Binned) {
	owner := clickrows.Owner(stored.Account)
	ranking := a.tx.Ranking(owner)
	wasRanked := unrank(ranking, stored.Position)
	if wasRanked {
		a.tx.PutRanking(owner, ranking)
	}
	a.relist(stored, &pb.Link{
		Domain: stored.Domain, Code: stored.Code, Position: stored.Position, AnyCase: stored.AnyCase,
		ForwardPath: stored.ForwardPath, Deleted: true, Binned: binned,
	})
}
