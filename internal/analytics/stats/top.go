package stats

import (
	"context"
	"slices"
	"sort"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
)

// Ranked is a link with its clicks by people.
type Ranked struct{ Position, Clicks uint64 }

// Top returns the most clicked of some links in a span, or with nil in their whole lives. Of two that tie, the older is first.
func Top(ctx context.Context, rows Rows, links []clickrows.Selection, span *Span, limit int) ([]Ranked, error) {
	ranges := lifetime
	clicksOf := func(entry clickrows.Entry) uint64 { return clickrows.ReadTotals(entry.Body).Clicks }
	if span != nil {
		ranges, clicksOf = rangesOf(*span), span.clicksOf
	}
	var top []Ranked
	var page uint64
	var bySlot [clickrows.PageLinks]uint64
	rankPage := func() {
		for slot, clicks := range bySlot {
			if clicks == 0 || len(top) == limit && clicks <= top[limit-1].Clicks {
				continue
			}
			place := sort.Search(len(top), func(i int) bool { return top[i].Clicks < clicks })
			top = slices.Insert(top, place, Ranked{page*clickrows.PageLinks + uint64(slot), clicks})
			top = top[:min(len(top), limit)]
		}
		clear(bySlot[:])
	}
	err := eachEntry(ctx, rows.ClickEntries(links, ranges), func(entry clickrows.Entry) {
		entryPage, slot := clickrows.Place(entry.Position)
		if entryPage != page {
			rankPage()
			page = entryPage
		}
		bySlot[slot] += clicksOf(entry)
	})
	rankPage()
	return top, err
}
