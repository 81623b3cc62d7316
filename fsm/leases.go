package fsm

import (
	"time"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// Leases are limited by a token bucket, so that a restore never issues a code twice.
//
// A backup does not know which numbers were leased after it was taken. But each
// number uses up 10 µs, time that has not passed cannot be used, and at most 10 s
// can be saved up. So in the hour after a backup the old cluster can have leased at
// most (3,600 + 10) × 100,000 = 361 million numbers. If the restored cluster's first
// lease comes at the end of that hour, it skips that many: about 0.01% of the
// 3.5 trillion codes of seven characters.
//
// The bucket is one time, Progress.LeasedUntilMicros, up to which time is used up.
const (
	// microsPerNumber allows 100,000 numbers a second.
	microsPerNumber = 10
	// burstMicros is how much unused time can be saved up.
	burstMicros = int64(10 * time.Second / time.Microsecond)
)

func (a *applier) leaseRange(count uint64) *pb.Result {
	p := a.progress
	now := p.Time * microsPerMilli
	if p.SkipLostNumbers {
		if now < p.LeasedUntilMicros {
			return refuse(link.Unavailable, "the leader's clock is behind the restored data, so set that clock")
		}
		p.NextNumber += uint64(now-p.LeasedUntilMicros) / microsPerNumber
		p.LeasedUntilMicros = now
		p.SkipLostNumbers = false
	}
	// Going back to now keeps one leader's fast clock from stopping its successors.
	p.LeasedUntilMicros = min(max(p.LeasedUntilMicros, now-burstMicros), now)
	count = min(count, uint64(now-p.LeasedUntilMicros)/microsPerNumber)
	p.LeasedUntilMicros += int64(count) * microsPerNumber
	p.NextNumber += count
	return &pb.Result{Lease: &pb.Lease{Start: p.NextNumber - count, End: p.NextNumber}}
}

// Rebirth describes a restore or a recovery: the new cluster that Reseed makes.
type Rebirth struct {
	ClusterID string
	// Membership is the new cluster's first membership entry.
	Membership []byte
	// CurrentAt is the latest time at which the state is known to have held every write.
	CurrentAt time.Time
}

// Reseed turns a state that may lack the latest writes of its cluster into the
// first state of a new one. No Machine may be using the store.
func Reseed(state *store.Store, restore Rebirth) error {
	err := state.Update(func(tx *store.Tx) error {
		progress, settings := tx.Progress(), tx.Settings()
		if settings == nil {
			return link.Errorf(link.InvalidRequest, "the data holds no cluster: its node never caught up")
		}
		if err := checkLevel(settings.FormatLevel); err != nil {
			return err
		}
		if !progress.SkipLostNumbers {
			// Rounded down to milliseconds, as the times of entries are.
			progress.LeasedUntilMicros = restore.CurrentAt.UnixMilli()*microsPerMilli - burstMicros
			progress.SkipLostNumbers = true
		}
		progress.Index++
		progress.Term = 1
		progress.Membership = restore.Membership
		progress.MembershipIndex = progress.Index
		settings.ClusterId = restore.ClusterID
		settings.AliasesFrozen = true
		tx.PutProgress(progress)
		tx.PutSettings(settings)
		tx.ForgetNodes()
		return nil
	})
	if err != nil {
		return err
	}
	return state.Sync()
}
