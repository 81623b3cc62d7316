package clickrows

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
)

// Facet is a way to divide an hour's clicks.
type Facet uint8

// Minutes always add up to the whole. The others lack what was cut off or shed.
const (
	Minute Facet = iota
	Referrer
	Country
	Device
	OS
	Browser
	Rule
	Facets
)

const (
	// MaxReferrerBytes is the longest host that an hour holds.
	MaxReferrerBytes = 64
	// An hour keeps this many of its largest, and so stays under two kilobytes.
	maxReferrers, maxCountries = 16, 32
)

// An item's first byte is one of these plus a number: the minute, the length of the name that follows, or
// that of the device, the system, the browser or the rule.
const (
	firstMinute   = 0
	firstReferrer = 64
	firstCountry  = firstReferrer + MaxReferrerBytes + 1
	firstDevice   = firstCountry + 3
	firstOS       = firstDevice + 16
	firstBrowser  = firstOS + 16
	firstRule     = firstBrowser + 55
)

// Hour is the body that holds one link's clicks by people in one hour: items
// in the order of their keys, each followed by its count.
type Hour []byte

// Item is one count of an Hour.
type Item struct {
	key    []byte
	Clicks uint64
}

// Facet says what the item counts.
func (i Item) Facet() Facet {
	switch first := i.key[0]; {
	case first < firstReferrer:
		return Minute
	case first < firstCountry:
		return Referrer
	case first < firstDevice:
		return Country
	case first < firstOS:
		return Device
	case first < firstBrowser:
		return OS
	case first < firstRule:
		return Browser
	default:
		return Rule
	}
}

// Name is that of a referrer or a country, and empty for none.
func (i Item) Name() []byte { return i.key[1:] }

// Number is that of a minute, a device, a system, a browser or a rule.
func (i Item) Number() uint8 {
	return i.key[0] - [Facets]byte{firstMinute, firstReferrer, firstCountry, firstDevice, firstOS, firstBrowser, firstRule}[i.Facet()]
}

// first returns an item without a key if there is none.
func (h Hour) first() (Item, Hour) {
	if len(h) < 2 {
		return Item{}, nil
	}
	length := 1
	if first := h[0]; first >= firstReferrer && first < firstDevice {
		length += int(Item{key: h}.Number())
	}
	clicks, size := binary.Uvarint(h[min(length, len(h)):])
	if size <= 0 {
		return Item{}, nil
	}
	return Item{h[:length], clicks}, h[length+size:]
}

// Items yields the minutes in order, and then the other facets.
func (h Hour) Items() iter.Seq[Item] {
	return func(yield func(Item) bool) {
		for item, rest := h.first(); item.key != nil && yield(item); {
			item, rest = rest.first()
		}
	}
}

// Clicks returns the hour's total from a minute on.
func (h Hour) Clicks(fromMinute int64) (clicks uint64) {
	for item := range h.Items() {
		if item.Facet() != Minute {
			break
		}
		if int64(item.Number()) >= fromMinute {
			clicks += item.Clicks
		}
	}
	return clicks
}

// LastMinute returns the latest minute that has clicks.
func (h Hour) LastMinute() (minute uint8) {
	for item := range h.Items() {
		if item.Facet() != Minute {
			break
		}
		minute = item.Number()
	}
	return minute
}

// Visit describes clicks beyond their time.
type Visit struct {
	// Referrer is a host of at most MaxReferrerBytes, or "". It is left out if NoReferrer is set.
	Referrer   string
	NoReferrer bool
	// Country is zero if unknown.
	Country         [2]byte
	Device, Browser uint8
}

// HourBuilder makes one Hour after another. The zero value is ready for use.
type HourBuilder struct {
	items, ranked []Item
	keys          []byte
}

// AddMinute counts clicks in a minute from 0 to 59.
func (b *HourBuilder) AddMinute(minute uint8, clicks uint64) { b.add(firstMinute+minute, "", clicks) }

// AddVisit describes clicks that AddMinute has counted.
func (b *HourBuilder) AddVisit(visit Visit, clicks uint64) {
	if !visit.NoReferrer {
		b.add(firstReferrer+byte(len(visit.Referrer)), visit.Referrer, clicks)
	}
	if visit.Country[0] == 0 {
		b.add(firstCountry, "", clicks)
	} else {
		b.add(firstCountry+2, string(visit.Country[:]), clicks)
	}
	b.add(firstDevice+visit.Device, "", clicks)
	b.add(firstBrowser+visit.Browser, "", clicks)
}

// AddOS is AddVisit for the system, which needs format level 2.
func (b *HourBuilder) AddOS(os uint8, clicks uint64) { b.add(firstOS+os, "", clicks) }

// AddRule is AddOS for the rule that won, from 1, or with zero for a link's own destination.
func (b *HourBuilder) AddRule(rule uint8, clicks uint64) { b.add(firstRule+rule, "", clicks) }

func (b *HourBuilder) add(first byte, name string, clicks uint64) {
	start := len(b.keys)
	b.keys = append(append(b.keys, first), name...)
	b.items = append(b.items, Item{b.keys[start:], clicks})
}

func byKey(x, y Item) int {
	if x.key[0] != y.key[0] {
		return int(x.key[0]) - int(y.key[0])
	}
	return bytes.Compare(x.key, y.key)
}

// Finish appends the hour, and empties the builder.
func (b *HourBuilder) Finish(to []byte) []byte {
	slices.SortFunc(b.items, byKey)
	distinct := b.items[:0]
	for _, item := range b.items {
		if last := len(distinct) - 1; last >= 0 && byKey(distinct[last], item) == 0 {
			distinct[last].Clicks += item.Clicks
		} else {
			distinct = append(distinct, item)
		}
	}
	b.items = distinct
	return b.write(to)
}

func (b *HourBuilder) sum(to []byte, x, y Hour) []byte {
	xItem, x := x.first()
	yItem, y := y.first()
	for xItem.key != nil || yItem.key != nil {
		order := len(yItem.key) - len(xItem.key) // a list that has ended goes last
		if xItem.key != nil && yItem.key != nil {
			order = byKey(xItem, yItem)
		}
		var item Item
		if order <= 0 {
			item = xItem
			xItem, x = x.first()
		}
		if order >= 0 {
			item = Item{yItem.key, item.Clicks + yItem.Clicks}
			yItem, y = y.first()
		}
		b.items = append(b.items, item)
	}
	return b.write(to)
}

func (b *HourBuilder) write(to []byte) []byte {
	b.keepLargest(Referrer, maxReferrers)
	b.keepLargest(Country, maxCountries)
	for _, item := range b.items {
		to = binary.AppendUvarint(append(to, item.key...), item.Clicks)
	}
	b.items, b.keys = b.items[:0], b.keys[:0]
	return to
}

// keepLargest breaks ties by key, so that every node cuts at the same place.
func (b *HourBuilder) keepLargest(facet Facet, limit int) {
	if len(b.items) <= limit {
		return
	}
	b.ranked = b.ranked[:0]
	for _, item := range b.items {
		if item.Facet() == facet {
			b.ranked = append(b.ranked, item)
		}
	}
	if len(b.ranked) <= limit {
		return
	}
	byRank := func(x, y Item) int { return cmp.Or(cmp.Compare(y.Clicks, x.Clicks), byKey(x, y)) }
	slices.SortFunc(b.ranked, byRank)
	least := b.ranked[limit-1]
	b.items = slices.DeleteFunc(b.items, func(item Item) bool { return item.Facet() == facet && byRank(item, least) > 0 })
}
