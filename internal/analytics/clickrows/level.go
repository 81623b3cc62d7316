package clickrows

import "encoding/binary"

// Rows are opaque bytes in a command, so no option in a .proto file can give them a format level. This file does. A
// release that adds up a row which it does not understand writes the misread counts back, so whatever is new in a row
// must be given its level here.

// Undefined is the level of bytes that no format of this release defines.
const Undefined = 0

// How many of each format 1 numbers. It adds up devices and browsers by number, whether or not it can name them.
const minutes, devices, browsers = 60, 16, 55

// How many format 2 numbers. The rules have one more, for a link's own destination.
const systems, rules = 8, 32

// TotalsLevel returns the format level that a row of Totals needs, or Undefined.
func (r Row) TotalsLevel() uint32 { return r.level(totalsLevel) }

// HoursLevel returns the format level that a row of Hours needs, or Undefined.
func (r Row) HoursLevel() uint32 { return r.level(hourLevel) }

func (r Row) level(bodyLevel func(body []byte) uint32) uint32 {
	highest := uint32(1)
	for len(r) > 0 {
		slot, body, rest := r.first()
		if slot == PageLinks {
			return Undefined
		}
		level := bodyLevel(body)
		if level == Undefined {
			return Undefined
		}
		highest = max(highest, level)
		r = rest
	}
	return highest
}

func totalsLevel(body []byte) uint32 {
	const counts = 2 // clicks and bots
	for range counts {
		_, size := binary.Uvarint(body)
		if size <= 0 {
			return Undefined
		}
		body = body[size:]
	}
	if len(body) == 0 {
		return 1
	}
	if _, size := binary.Uvarint(body); size != len(body) {
		return Undefined
	}
	return 2 // the latest click
}

func hourLevel(body []byte) uint32 {
	highest := uint32(1)
	for hour := Hour(body); len(hour) > 0; {
		item, rest := hour.first()
		if item.key == nil {
			return Undefined
		}
		level := itemLevel(item.key[0])
		if level == Undefined {
			return Undefined
		}
		highest = max(highest, level)
		hour = rest
	}
	return highest
}

// itemLevel takes the first byte of an item. Those that it leaves undefined are free for new facets.
func itemLevel(first byte) uint32 {
	switch {
	case first < firstMinute+minutes,
		first >= firstReferrer && first <= firstReferrer+MaxReferrerBytes,
		first == firstCountry, first == firstCountry+2,
		first >= firstDevice && first < firstDevice+devices,
		first >= firstBrowser && first < firstBrowser+browsers:
		return 1
	case first >= firstOS && first < firstOS+systems, first >= firstRule && first <= firstRule+rules:
		return 2
	default:
		return Undefined
	}
}
