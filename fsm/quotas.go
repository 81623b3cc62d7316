package fsm

import (
	"time"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

const (
	microsPerMilli  = 1000
	microsPerMinute = int64(time.Minute / time.Microsecond)
)

// charge takes creates from an account's token bucket, which holds a minute's
// worth, and counts an alias. It changes nothing if it refuses.
func (a *applier) charge(name string, creates int64, alias bool) *pb.Result {
	account := a.account(name)
	switch {
	case account == nil || account.Suspended:
		return refuse(link.Forbidden, "the account is suspended; ask an admin")
	case alias && account.MaxAliases != nil && account.Aliases >= *account.MaxAliases:
		return refuseWith(pb.AliasesUsedUp(*account.MaxAliases))
	}
	limited := account.CreatesPerMinute != nil && creates > 0
	if limited {
		rate := *account.CreatesPerMinute
		now := a.progress.Time * microsPerMilli
		if creates > rate {
			return rateLimited(microsPerMinute,
				"the batch has %d links, and the account may create %d a minute; send smaller batches", creates, rate)
		}
		spent := min(max(account.SpentUntilMicros, now-microsPerMinute), now) + creates*microsPerMinute/rate
		if spent > now {
			return rateLimited(spent-now, "the account may create %d links a minute; wait, and try again", rate)
		}
		account.SpentUntilMicros = spent
	}
	if alias {
		account.Aliases++
	}
	if limited || alias {
		a.tx.PutAccount(account)
	}
	return nil
}

func rateLimited(waitMicros int64, format string, args ...any) *pb.Result {
	result := refuse(link.RateLimited, format, args...)
	result.Refusal.RetryAfterMillis = (waitMicros + microsPerMilli - 1) / microsPerMilli
	return result
}
