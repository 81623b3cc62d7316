package stats

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/visit/visitor"
	"github.com/skifflinks/skiff/link"
)

// other is no real name: a referrer's host has a dot.
const other = "other"

// breakdown adds up the items of one facet. The zero value is empty.
type breakdown struct {
	places map[string]int
	shares []link.Share
}

// add adds part of an hour's whole. An hour does not know the minute of each
// name's clicks, so where it is cut, each name gets its proportion.
func (b *breakdown) add(items []clickrows.Item, part, whole uint64) {
	var sum, given uint64
	for _, item := range items {
		clicks := item.Clicks
		if sum += clicks; part != whole {
			clicks = uint64(math.Round(float64(sum)*float64(part)/float64(whole))) - given
		}
		if given += clicks; clicks > 0 {
			place := b.placeOf(item)
			b.shares[place].Clicks += int64(clicks)
		}
	}
}

func (b *breakdown) placeOf(item clickrows.Item) int {
	var label [clickrows.MaxReferrerBytes]byte
	name := label[:0]
	switch facet := item.Facet(); {
	case facet == clickrows.Device:
		name = append(name, cmp.Or(visitor.Device(item.Number()).String(), "unknown")...)
	case facet == clickrows.OS:
		name = append(name, cmp.Or(visitor.OS(item.Number()).String(), "unknown")...)
	case facet == clickrows.Rule && item.Number() == 0:
		name = append(name, "default"...)
	case facet == clickrows.Rule:
		name = strconv.AppendUint(name, uint64(item.Number()), 10)
	case facet == clickrows.Browser:
		name = append(name, cmp.Or(visitor.Browser(item.Number()).String(), "unknown")...)
	case len(item.Name()) > 0:
		name = item.Name()
	case facet == clickrows.Referrer:
		name = append(name, "direct"...)
	default:
		name = append(name, "unknown"...)
	}
	place, known := b.places[string(name)]
	if !known {
		if b.places == nil {
			b.places = map[string]int{}
		}
		place, b.shares = len(b.shares), append(b.shares, link.Share{Name: string(name)})
		b.places[b.shares[place].Name] = place
	}
	return place
}

// ranked returns the largest shares, never nil, and last what they leave of a total.
func (b *breakdown) ranked(total int64) []link.Share {
	shares := append([]link.Share{}, b.shares...)
	slices.SortFunc(shares, func(a, b link.Share) int { return cmp.Or(cmp.Compare(b.Clicks, a.Clicks), cmp.Compare(a.Name, b.Name)) })
	shares = shares[:min(len(shares), maxShares)]
	for _, share := range shares {
		total -= share.Clicks
	}
	if total > 0 {
		shares = append(shares, link.Share{Name: other, Clicks: total})
	}
	return shares
}
