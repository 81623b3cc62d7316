package qr

import (
	"strings"
	"testing"
)

func TestMaxBytesIsAllThatFits(t *testing.T) {
	_, fits := SVG(strings.Repeat("a", MaxBytes))
	if _, tooLong := SVG(strings.Repeat("a", MaxBytes+1)); fits != nil || tooLong == nil {
		t.Errorf("the limit gave %v, and a byte more %v", fits, tooLong)
	}
}
