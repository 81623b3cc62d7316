package fsm

import (
	"time"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// Each leased number uses up a little time, and time that has not passed yet
// cannot be used. That gives a bound on how far the counter can have got since
// any stored state, and a restored cluster starts above that bound.
const (
	// microsPerNumber allows 100,000 numbers a second.
	microsPerNumber = 10
	// burstMicros is how much unused time can be saved up.
	burstMicros = int64(10 * time.Second / time.Microsecond)
)

func (a *applier) leaseRange(count uint64) *pb.Result {
	p := a.progress
	now := p.Time * 1000
	if p.SkipLostNumbers {
		if now < p.LeasedUntilMicros {
			return refuse(link.Unavailable, "the leader's clock is behind the restored data, so set that clock")
		}
		p.NextNumber += uint64(now-p.LeasedUntilMicros) / microsPerNumber
		p.LeasedUntilMicros, p.SkipLostNumbers = now, false
	}
	// Going back to now keeps one leader's fast clock from stopping its successors.
	p.LeasedUntilMicros = min(max(p.LeasedUntilMicros, now-burstMicros), now)
	count = min(count, uint64(now-p.LeasedUntilMicros)/microsPerNumber)
	p.LeasedUntilMicros += int64(count) * microsPerNumber
	p.NextNumber += count
	return &pb.Result{Lease: &pb.Lease{Start: p.NextNumber - count, End: p.NextNumber}}
}

// Rebirth describes the cluster that Reseed makes.
type Rebirth struct {
	ClusterID string
	// Membership is the new cluster's first membership entry.
	Membership []byte
	// CurrentAt is the latest time at which the state is known to have held every write.
	CurrentAt time.Time
}

// Reseed turns a state that may lack the latest writes of its cluster into the
// first state of a new one. No Machine may be using the store.
func Reseed(state *store.Store, rebirth Rebirth) error {
	err := state.Update(func(tx *store.Tx) error {
		progress, settings := tx.Progress(), tx.Settings()
		if settings == nil {
			return link.Errorf(link.InvalidRequest, "the data holds no cluster: its node never caught up")
		}
		if err := checkLevel(settings.FormatLevel); err != nil {
			return err
		}
		if !progress.SkipLostNumbers {
			progress.LeasedUntilMicros = rebirth.CurrentAt.UnixMilli()*1000 - burstMicros // rounded down, as entries' times are
			progress.SkipLostNumbers = true
		}
		progress.Index++
		progress.Term, progress.Membership, progress.MembershipIndex = 1, rebirth.Membership, progress.Index
		settings.ClusterId, settings.AliasesFrozen = rebirth.ClusterID, true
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
