package load

import (
	"math/bits"
	"time"
)

// precisionBits keeps each bucket narrower than a hundredth of its values.
const precisionBits = 7

// Latencies is a histogram of a fixed size. Its zero value is empty.
type Latencies struct {
	counts [(64 - precisionBits) << precisionBits]int64
	total  int64
}

// Add counts one wait.
func (l *Latencies) Add(wait time.Duration) {
	nanos := uint64(max(wait, 0))
	shift := max(bits.Len64(nanos)-precisionBits-1, 0)
	l.counts[shift<<precisionBits+int(nanos>>shift)]++
	l.total++
}

// Result describes a run with these waits.
func (l *Latencies) Result(requests int, elapsed time.Duration) Result {
	return Result{Requests: requests, Elapsed: elapsed, P50: l.percentile(50), P99: l.percentile(99)}
}

// percentile errs upwards, by less than a hundredth.
func (l *Latencies) percentile(percent int64) time.Duration {
	rank := (l.total*percent + 99) / 100
	for bucket, count := range &l.counts {
		if rank -= count; rank <= 0 {
			shift := max(bucket>>precisionBits-1, 0)
			return time.Duration(bucket-shift<<precisionBits+1)<<shift - 1
		}
	}
	return 0
}
