package jobs

import (
	"errors"
	"time"

	"github.com/skifflinks/skiff/fsm"
	"github.com/skifflinks/skiff/internal/storage/store"
)

// sweepAllowance is how long after its time something may wait for a sweep.
const sweepAllowance = time.Hour

// Backlog is the work that the jobs have not done yet.
type Backlog struct {
	// PurgeEvents wait for the purge webhook, the oldest for PurgeLag. Both are zero without a webhook.
	PurgeEvents uint64
	PurgeLag    time.Duration
	// SweepOverdue says that something has waited for a sweep for over an hour.
	SweepOverdue bool
}

// BacklogOf reads the replicated state, so every node can tell, with or without a leader.
func BacklogOf(machine *fsm.Machine, now time.Time) (Backlog, error) {
	var backlog Backlog
	var purgeErr, sweepErr error
	progress := machine.Progress()
	if machine.Settings().GetPurgeUrl() != "" && progress.LastPurged < progress.LastEvent {
		backlog.PurgeEvents = progress.LastEvent - progress.LastPurged
		purgeErr = machine.Read(func(view *store.View) {
			if oldest := view.Event(progress.LastPurged + 1); oldest != nil {
				backlog.PurgeLag = max(now.Sub(time.UnixMilli(oldest.Time)), 0)
			}
		})
	}
	backlog.SweepOverdue, sweepErr = machine.SweepIsDue(now.Add(-sweepAllowance))
	return backlog, errors.Join(purgeErr, sweepErr)
}
