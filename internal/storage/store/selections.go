package store

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"iter"
	"math"
	"slices"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
)

// Select returns the links of some lists, page by page and in order, without reading any of them.
// If domain is not nil, it leaves out the links of other domains. Once ctx has ended, it may leave out any.
func (v *View) Select(ctx context.Context, lists []List, domain *uint32) []clickrows.Selection {
	var selected []clickrows.Selection
	for _, list := range lists {
		prefix := listPrefix(list.Account, list.Tag)
		for key, reference := range v.between(prefix, numbered(slices.Clip(prefix), math.MaxUint64)) {
			if v.steps%stepsToYield == 0 && ctx.Err() != nil {
				return nil
			}
			if domain == nil || isInDomain(reference, *domain) {
				selected = withPosition(selected, positionInKey(key))
			}
		}
	}
	if len(lists) < 2 {
		return selected
	}
	slices.SortFunc(selected, func(a, b clickrows.Selection) int { return cmp.Compare(a.Page, b.Page) })
	merged := selected[:0]
	for _, selection := range selected {
		merged = withSelection(merged, selection)
	}
	return merged
}

// SelectPages is Select for all an account's links from one page up to but not including another.
func (v *View) SelectPages(account string, from, to uint64) (selected []clickrows.Selection) {
	start := func(page uint64) []byte { return numbered(listPrefix(account, ""), page*clickrows.PageLinks) }
	for key := range v.between(start(from), start(to)) {
		selected = withPosition(selected, positionInKey(key))
	}
	return selected
}

func isInDomain(reference []byte, domain uint32) bool {
	number, _ := binary.Uvarint(reference)
	return number == uint64(domain)
}

func withPosition(selected []clickrows.Selection, position uint64) []clickrows.Selection {
	page, slot := clickrows.Place(position)
	return withSelection(selected, clickrows.Selection{Page: page, Slots: 1 << slot})
}

func withSelection(selected []clickrows.Selection, next clickrows.Selection) []clickrows.Selection {
	if last := len(selected) - 1; last >= 0 && selected[last].Page == next.Page {
		selected[last].Slots |= next.Slots
		return selected
	}
	return append(selected, next)
}

// CountLinks counts a list's links below a position, or with zero all.
func (v *View) CountLinks(list List, before uint64) (count int64) {
	prefix := listPrefix(list.Account, list.Tag)
	for range v.between(prefix, numbered(slices.Clip(prefix), cmp.Or(before, math.MaxUint64))) {
		count++
	}
	return count
}

// ClickEntries yields what some links have in some ranges of rows, page by page. Both must be in order, and no two
// ranges may overlap.
func (v *View) ClickEntries(links []clickrows.Selection, ranges []clickrows.Range) iter.Seq[clickrows.Entry] {
	return func(yield func(clickrows.Entry) bool) {
		rows, err := v.reader.NewIter(kindBounds(kindClicks))
		if err != nil {
			v.fail(err)
			return
		}
		defer func() { v.failRead(rows.Close()) }()
		var first, last []byte
		for _, selection := range links {
			for _, wanted := range ranges {
				first = clickKey(first[:0], selection.Page, byte(wanted.Unit), wanted.First)
				last = clickKey(last[:0], selection.Page, byte(wanted.Unit), wanted.Last)
				isBehind := !rows.Valid() || bytes.Compare(rows.Key(), first) < 0
				if isBehind && !rows.SeekGE(first) {
					return
				}
				for ok := true; ok && bytes.Compare(rows.Key(), last) <= 0; ok = rows.Next() {
					if v.step(); !yieldEntries(rows.Key(), rows.Value(), selection.Slots, yield) {
						return
					}
				}
				if !rows.Valid() {
					return
				}
			}
		}
	}
}

func yieldEntries(key []byte, row clickrows.Row, slots clickrows.Slots, yield func(clickrows.Entry) bool) (more bool) {
	page, span, number := parseClickKey(key)
	for slot, body := range row.Entries() {
		entry := clickrows.Entry{Position: page*clickrows.PageLinks + uint64(slot), Unit: clickrows.Unit(span), Number: number, Body: body}
		if slots.Has(slot) && !yield(entry) {
			return false
		}
	}
	return true
}
