package events

import (
	"maps"
	"testing"

	"github.com/skifflinks/skiff/link"
)

func TestAFullInboxCountsWhatItRefuses(t *testing.T) {
	var i inbox
	for range maxWaiting + 3 {
		i.addClick(&click{Owner: 7})
	}
	taken := i.take(nil)
	if len(taken.clicks) != maxWaiting || !maps.Equal(taken.refused, map[refusal]int64{{7, link.EventClicked}: 3}) {
		t.Errorf("got %d clicks, and %v refused", len(taken.clicks), taken.refused)
	}
	if next := i.take(taken.clicks); len(next.clicks) != 0 || next.refused != nil {
		t.Errorf("the next take has %d clicks, and %v refused", len(next.clicks), next.refused)
	}
}
