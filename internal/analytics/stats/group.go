package stats

import (
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/link"
)

// Rows are the stored counts of many links.
type Rows interface {
	ClickEntries(links []clickrows.Selection, ranges []clickrows.Range) iter.Seq[clickrows.Entry]
	Visitors(links []clickrows.Selection, first, last uint32) iter.Seq2[uint32, clickrows.Sketch]
}

// Only selects the link at a position.
func Only(position uint64) []clickrows.Selection {
	page, slot := clickrows.Place(position)
	return []clickrows.Selection{{Page: page, Slots: 1 << slot}}
}

var lifetime = []clickrows.Range{{Unit: clickrows.Life}}

// checkEvery is how many entries or sketches are read between two looks at the deadline.
const checkEvery = 1 << 12

func checkDeadline(ctx context.Context) error {
	if ctx.Err() == nil {
		return nil
	}
	return link.Errorf(link.Unavailable, "these links or their clicks are too many to add up in time; try again, or ask for a shorter span")
}

// eachEntry visits the entries of some links. It fails if ctx has ended, since their selection may then be cut short too.
func eachEntry(ctx context.Context, entries iter.Seq[clickrows.Entry], visit func(clickrows.Entry)) error {
	visited := 0
	for entry := range entries {
		visit(entry)
		if visited++; visited%checkEvery == 0 && ctx.Err() != nil {
			break
		}
	}
	return checkDeadline(ctx)
}

// Clicks returns the lifetime clicks of some links, by people and by bots.
func Clicks(ctx context.Context, rows Rows, links []clickrows.Selection) (people, bots int64, err error) {
	err = eachEntry(ctx, rows.ClickEntries(links, lifetime), func(entry clickrows.Entry) {
		totals := clickrows.ReadTotals(entry.Body)
		people += int64(totals.Clicks)
		bots += int64(totals.Bots)
	})
	return people, bots, err
}

// ReadGroup returns the statistics of some links together, but for their visitors.
func ReadGroup(ctx context.Context, rows Rows, links []clickrows.Selection, span Span) (link.Stats, error) {
	sums := clickrows.NewTally()
	ranges := slices.Concat(lifetime, rangesOf(span, span.lastWeek()))
	if err := eachEntry(ctx, rows.ClickEntries(links, ranges), sums.Add); err != nil {
		return link.Stats{}, err
	}
	return read(group{sums}, span)
}

// group is a source that has added up the rows of many links.
type group struct{ *clickrows.Tally }

func (g group) totals() clickrows.Totals { return g.Life }

func (g group) hours(first, last int64) iter.Seq2[int64, []byte] {
	return between(g.Hours, first, last, func(sum *clickrows.Sum) []byte { return sum.Whole() })
}

func (g group) days(first, last int64) iter.Seq2[int64, []byte] {
	return between(g.Days, first, last, func(sum clickrows.Totals) []byte { return sum.Append(nil) })
}

func between[Sum any](sums map[uint32]Sum, first, last int64, body func(Sum) []byte) iter.Seq2[int64, []byte] {
	return func(yield func(int64, []byte) bool) {
		for _, row := range slices.Sorted(maps.Keys(sums)) {
			number := int64(row)
			if number >= first && number <= last && !yield(number, body(sums[row])) {
				return
			}
		}
	}
}
