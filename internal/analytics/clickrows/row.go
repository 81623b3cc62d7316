// Package clickrows is the stored form of click counts, and how two of them add
// up. Every node must arrive at the same bytes, so all that is here is part of
// the format. No input makes it panic: what is malformed ends a list.
package clickrows

import (
	"encoding/binary"
	"hash/crc32"
	"iter"
)

// PageLinks is how many links, next to each other in the order of creation,
// share a row. Most of a write's cost is per row, whatever its size.
const PageLinks = 16

// Place returns the page of the link at a position, and its slot there.
func Place(position uint64) (page uint64, slot byte) {
	return position / PageLinks, byte(position % PageLinks)
}

// Owner stands for an account where its name would cost too much. Two accounts may share one.
func Owner(account string) uint32 { return crc32.ChecksumIEEE([]byte(account)) }

// SumPosition is where the sum of an owner's clicks is kept, as if it were a link, far beyond the last that can be made.
func SumPosition(owner uint32) uint64 { return (1<<56 | uint64(owner)) * PageLinks }

// Slots is a set of a page's slots.
type Slots uint16

// Has reports whether a slot is in the set.
func (s Slots) Has(slot byte) bool { return s>>slot&1 != 0 }

// Selection is some of the links of a page.
type Selection struct {
	Page  uint64
	Slots Slots
}

// A Row is one entry for each link of a page that has any, in the order of
// their slots: the slot, the length of the body and the body.
type Row []byte

// Append adds an entry, whose slot must be after those that the row has.
func (r Row) Append(slot byte, body []byte) Row {
	return append(binary.AppendUvarint(append(r, slot), uint64(len(body))), body...)
}

// first returns PageLinks as the slot if there is no entry.
func (r Row) first() (slot byte, body []byte, rest Row) {
	if len(r) < 2 || r[0] >= PageLinks {
		return PageLinks, nil, nil
	}
	length, size := binary.Uvarint(r[1:])
	if size <= 0 || length > uint64(len(r)-1-size) {
		return PageLinks, nil, nil
	}
	return r[0], r[1+size:][:length], r[1+size:][length:]
}

// Entries yields each slot with its body.
func (r Row) Entries() iter.Seq2[byte, []byte] {
	return func(yield func(byte, []byte) bool) {
		for slot, body, rest := r.first(); slot < PageLinks && yield(slot, body); {
			slot, body, rest = rest.first()
		}
	}
}

// Find returns the body in a slot, or nil.
func (r Row) Find(wanted byte) []byte {
	for slot, body := range r.Entries() {
		if slot == wanted {
			return body
		}
	}
	return nil
}

// Adder adds rows, and keeps its memory from one to the next. A sum is valid until the next.
type Adder struct {
	row  Row
	body []byte
	hour HourBuilder
}

// AddTotals adds two rows whose bodies are Totals.
func (a *Adder) AddTotals(x, y Row) Row {
	return a.add(x, y, func(to, x, y []byte) []byte { return ReadTotals(x).Plus(ReadTotals(y)).Append(to) })
}

// AddHours adds two rows whose bodies are Hours.
func (a *Adder) AddHours(x, y Row) Row {
	return a.add(x, y, func(to, x, y []byte) []byte { return a.hour.sum(to, x, y) })
}

func (a *Adder) add(x, y Row, addBodies func(to, x, y []byte) []byte) Row {
	a.row = a.row[:0]
	xSlot, xBody, x := x.first()
	ySlot, yBody, y := y.first()
	for xSlot < PageLinks || ySlot < PageLinks {
		slot, body := min(xSlot, ySlot), xBody
		if xSlot == ySlot {
			a.body = addBodies(a.body[:0], xBody, yBody)
			body = a.body
		} else if slot == ySlot {
			body = yBody
		}
		a.row = a.row.Append(slot, body)
		if slot == xSlot {
			xSlot, xBody, x = x.first()
		}
		if slot == ySlot {
			ySlot, yBody, y = y.first()
		}
	}
	return a.row
}

// Totals count a link's clicks over its life, or over a day.
type Totals struct {
	Clicks, Bots uint64
	// LastMinute, from 1970, is that of the latest click by a person. It is zero for a day, and below format level 2.
	LastMinute uint64
}

// ReadTotals gives zeros for a nil body.
func ReadTotals(body []byte) (t Totals) {
	var size int
	if t.Clicks, size = binary.Uvarint(body); size <= 0 {
		return t
	}
	body = body[size:]
	if t.Bots, size = binary.Uvarint(body); size > 0 {
		t.LastMinute, _ = binary.Uvarint(body[size:])
	}
	return t
}

// Append appends the totals as a body.
func (t Totals) Append(to []byte) []byte {
	to = binary.AppendUvarint(binary.AppendUvarint(to, t.Clicks), t.Bots)
	if t.LastMinute == 0 {
		return to
	}
	return binary.AppendUvarint(to, t.LastMinute)
}

// Plus returns the sum.
func (t Totals) Plus(other Totals) Totals {
	return Totals{t.Clicks + other.Clicks, t.Bots + other.Bots, max(t.LastMinute, other.LastMinute)}
}

// Unit is what one row covers. A page's rows are stored in this order.
type Unit byte

// The bodies of a Life and of a Day are Totals, and those of an Hourly row are Hours.
const (
	Life Unit = iota
	Day
	Hourly
)

// Range is the rows of a unit from one number up to and including another. Days and hours are numbered from 1970, in UTC.
type Range struct {
	Unit        Unit
	First, Last uint32
}

// Entry is what one link has in one row. Its body is valid until the next entry.
type Entry struct {
	Position uint64
	Unit     Unit
	Number   uint32
	Body     []byte
}
