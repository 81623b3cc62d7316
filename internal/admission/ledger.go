package admission

import "time"

const (
	// overdraft is how far small work may go into debt. Bulk work may not, so
	// it waits while small work wants everything, and one batch delays no create.
	overdraft = 60 * time.Millisecond
	// deepestDebt bounds how long work stays at its floor after a burst.
	deepestDebt = 250 * time.Millisecond
	// burstLength is for how long an unused share is saved up.
	burstLength = 2 * releaseInterval
)

// floorShares are the parts of a ledger's share that each class gets whatever
// the others do, so that all work ends.
var floorShares = [classCount]float64{Read: 1. / 8, Write: 1. / 2, Background: 1. / 8, BulkRead: 1. / 8, BulkWrite: 1. / 8}

// ledger is a token bucket of nominal CPU time, with a smaller one for the floor
// of each class. Work may start while a balance is not in debt, and pays its
// whole cost at once. So work of any size starts, and what follows it waits.
type ledger struct {
	// share is in cores. With zero there is no limit.
	share    float64
	balance  time.Duration
	floors   [classCount]time.Duration
	refilled time.Time
}

func (l *ledger) setShare(share float64, now time.Time) {
	l.refill(now)
	if share == 0 || l.share == 0 {
		*l = ledger{refilled: now}
	}
	l.share = share
}

func (l *ledger) refill(now time.Time) {
	earned := l.share * float64(now.Sub(l.refilled))
	l.refilled = now
	burst := l.share * float64(burstLength)
	l.balance = min(l.balance+time.Duration(earned), time.Duration(burst))
	for class, part := range floorShares {
		l.floors[class] = min(l.floors[class]+time.Duration(part*earned), time.Duration(part*burst))
	}
}

func (l *ledger) permits(class Class) bool { return l.covers(class) || l.floors[class] > 0 }

// covers reports whether a class can do without its floor.
func (l *ledger) covers(class Class) bool {
	switch {
	case l.share == 0 || class == Urgent:
		return true
	case class.isBulk():
		return l.balance >= 0
	default:
		return l.balance >= -overdraft
	}
}

func (l *ledger) spend(class Class, cost time.Duration) {
	if !l.covers(class) {
		l.floors[class] = max(l.floors[class]-cost, -overdraft)
	}
	l.add(-cost)
}

func (l *ledger) add(amount time.Duration) { l.balance = max(l.balance+amount, -deepestDebt) }
