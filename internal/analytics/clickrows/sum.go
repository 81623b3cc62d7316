package clickrows

import (
	"encoding/binary"
	"slices"
)

// A Sum that has this many referrers keeps only the largest quarter, so that made-up hosts cannot fill memory.
const mostSummedReferrers = 256

// Sum adds up the same hour of many links. It leaves out rules, whose numbers mean something else for each link.
// The zero value is empty.
type Sum struct {
	// unnamed is by an item's first byte, for those that have no more to their key.
	unnamed [firstRule]uint64
	// named are the referrers and countries, and places says where each key is among them.
	named     HourBuilder
	places    map[string]int
	referrers int
}

// Add adds one link's hour.
func (s *Sum) Add(hour Hour) {
	for item, rest := hour.first(); item.key != nil && item.key[0] < firstRule; item, rest = rest.first() {
		if len(item.key) == 1 {
			s.unnamed[item.key[0]] += item.Clicks
		} else if place, isKnown := s.places[string(item.key)]; isKnown {
			s.named.items[place].Clicks += item.Clicks
		} else {
			s.addName(item)
		}
	}
}

func (s *Sum) addName(item Item) {
	if s.places == nil {
		s.places = map[string]int{}
	}
	s.places[string(item.key)] = len(s.named.items)
	s.named.items = append(s.named.items, Item{slices.Clone(item.key), item.Clicks})
	if item.Facet() == Referrer {
		s.referrers++
	}
	if s.referrers < mostSummedReferrers {
		return
	}
	s.referrers = mostSummedReferrers / 4
	s.named.keepLargest(Referrer, s.referrers)
	clear(s.places)
	for place, kept := range s.named.items {
		s.places[string(kept.key)] = place
	}
}

func (s *Sum) items() []Item {
	items := slices.Clone(s.named.items)
	for first, clicks := range s.unnamed {
		if clicks > 0 {
			items = append(items, Item{[]byte{byte(first)}, clicks})
		}
	}
	slices.SortFunc(items, byKey)
	return items
}

// Whole returns the sum with every name that it has, to be read.
func (s *Sum) Whole() (hour Hour) {
	for _, item := range s.items() {
		hour = binary.AppendUvarint(append(hour, item.key...), item.Clicks)
	}
	return hour
}

// Trimmed returns the sum with only as many names as a stored hour has.
func (s *Sum) Trimmed() Hour {
	builder := HourBuilder{items: s.items()}
	return builder.write(nil)
}
