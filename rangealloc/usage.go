package rangealloc

import "math"

// Usage returns the length of a number's code, and the share of all codes of
// that length that the numbers below it have.
func (c *Codes) Usage(number uint64) (length int, share float64) {
	for length = c.length; ; length++ {
		quota, bounded := c.quota(length)
		if !bounded || number < quota {
			return length, float64(number) / math.Pow(float64(len(c.alphabet)), float64(length))
		}
		number -= quota
	}
}

// Held returns how many numbers are leased and not yet given out.
func (a *Allocator) Held() uint64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.current.End - a.current.Start + a.spare.End - a.spare.Start
}
