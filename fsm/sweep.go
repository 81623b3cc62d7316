package fsm

import (
	"iter"
	"time"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
)

// In milliseconds.
const (
	receiptLifetime = int64(24 * time.Hour / time.Millisecond)
	// expiredLifetime is how long an expired link can still be looked at and revived.
	expiredLifetime = 365 * receiptLifetime
)

// SweepIsDue reports whether a Sweep command with this time would have anything to do.
func (m *Machine) SweepIsDue(at time.Time) (due bool, err error) {
	now := at.UnixMilli()
	err = m.store.Read(func(view *store.View) {
		clockRanAhead := m.Progress().LatestTime > now+receiptLifetime
		due = clockRanAhead ||
			m.Progress().UnsummedPages > 0 ||
			view.HasOldVisitors(detailHorizon(m.Settings(), now)/24) ||
			view.HasOldReceipts(now-receiptLifetime) ||
			view.HasOldClicks(detailHorizon(m.Settings(), now)) ||
			oldestEventIsDue(view, m.Settings(), m.Progress(), now) ||
			hasAny(view.ExpiredLinks(now-expiredLifetime)) ||
			hasAny(view.BinnedBefore(now-pb.BinLifetime))
	})
	return due, err
}

func (a *applier) sweep(now int64) *pb.Result {
	a.progress.LatestTime = min(a.progress.LatestTime, now)
	a.tx.DeleteOldReceipts(now-receiptLifetime, 16*linksPerCommand)
	a.tx.RollUpClicks(detailHorizon(a.settings, now), 4*linksPerCommand)
	a.tx.DeleteOldVisitors(detailHorizon(a.settings, now)/24, 16*linksPerCommand)
	a.sumOldClicks()
	a.sweepEvents(now)
	a.purgeSome(a.tx.ExpiredLinks(now - expiredLifetime))
	a.purgeSome(a.tx.BinnedBefore(now - pb.BinLifetime))
	return &pb.Result{}
}

// purgeSome counts a revision as a link, since each is a write.
func (a *applier) purgeSome(records iter.Seq[*pb.Link]) {
	swept := 0
	for record := range records {
		swept += 1 + a.purge(record)
		if swept >= linksPerCommand {
			return
		}
	}
}

func hasAny(records iter.Seq[*pb.Link]) bool {
	for range records {
		return true
	}
	return false
}
