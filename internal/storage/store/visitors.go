package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"
	"math"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
)

func visitorsKey(day uint32, position uint64) []byte {
	return numbered(binary.BigEndian.AppendUint32([]byte{kindVisitors}, day), position)
}

// AddVisitors merges a sketch into that of a link's day.
func (t *Tx) AddVisitors(day uint32, position uint64, sketch clickrows.Sketch) {
	key := visitorsKey(day, position)
	stored, _ := t.probe(key)
	// Most visitors of a much clicked link change no register.
	if union := sketch.Union(stored); !bytes.Equal(union, stored) {
		t.PutEntry(key, union)
	}
}

// Visitors yields the sketches of some links, which must be in order, with their days, from one up to and including
// another. Days come in order, and each sketch is valid until the next.
func (v *View) Visitors(links []clickrows.Selection, first, last uint32) iter.Seq2[uint32, clickrows.Sketch] {
	return func(yield func(uint32, clickrows.Sketch) bool) {
		sketches, err := v.reader.NewIter(&pebble.IterOptions{LowerBound: visitorsKey(first, 0), UpperBound: visitorsKey(max(first, last+1), 0)})
		if err != nil {
			v.fail(err)
			return
		}
		defer func() { v.failRead(sketches.Close()) }()
		byPage := func(selection clickrows.Selection, page uint64) int { return cmp.Compare(selection.Page, page) }
		for ok := sketches.First(); ok; v.step() {
			day := binary.BigEndian.Uint32(sketches.Key()[1:])
			page, slot := clickrows.Place(positionInKey(sketches.Key()))
			switch next, isSelected := slices.BinarySearchFunc(links, page, byPage); {
			case isSelected:
				ok = (!links[next].Slots.Has(slot) || yield(day, sketches.Value())) && sketches.Next()
			case next < len(links):
				ok = sketches.SeekGE(visitorsKey(day, links[next].Page*clickrows.PageLinks))
			default:
				ok = sketches.SeekGE(visitorsKey(day+1, 0))
			}
		}
	}
}

func (v *View) oldVisitors(beforeDay int64) iter.Seq2[[]byte, []byte] {
	return v.between([]byte{kindVisitors}, visitorsKey(uint32(min(max(beforeDay, 0), math.MaxUint32)), 0))
}

// HasOldVisitors reports whether any day before the given one has a sketch.
func (v *View) HasOldVisitors(beforeDay int64) bool {
	for range v.oldVisitors(beforeDay) {
		return true
	}
	return false
}

// DeleteOldVisitors deletes up to limit sketches of the days before the given one.
func (t *Tx) DeleteOldVisitors(beforeDay int64, limit int) {
	for key := range t.oldVisitors(beforeDay) {
		t.delete(key)
		if limit--; limit == 0 {
			return
		}
	}
}
