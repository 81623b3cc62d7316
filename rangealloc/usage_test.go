package rangealloc_test

import (
	"math"
	"testing"

	"github.com/skifflinks/skiff/rangealloc"
)

func TestUsageFollowsTheCodes(t *testing.T) {
	codes, err := rangealloc.NewCodes(make([]byte, rangealloc.KeySize), rangealloc.Base62, 6)
	if err != nil {
		t.Fatal(err)
	}
	const quota = 62 * 62 * 62 * 62 * 62 * 62 * 3 / 10
	for number, want := range map[uint64]float64{0: 0, quota / 3: .1, quota - 1: .3, quota: 0, 63*quota - 1: .3} {
		if length, share := codes.Usage(number); length != len(codes.Code(number)) || math.Abs(share-want) > 1e-6 {
			t.Errorf("number %d has length %d and share %v", number, length, share)
		}
	}
}
