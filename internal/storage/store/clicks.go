package store

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math"

	"github.com/cockroachdb/pebble/v2"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/pb"
)

// A page's rows lie together in this order, so one walk serves a sorted batch of counts.
const (
	spanLife = byte(clickrows.Life)
	spanDay  = byte(clickrows.Day)
	spanHour = byte(clickrows.Hourly)
)

func clickKey(to []byte, page uint64, span byte, number uint32) []byte {
	return binary.BigEndian.AppendUint32(append(numbered(append(to, kindClicks), page), span), number)
}

// parseClickKey gives zeros for what is too short to be one.
func parseClickKey(key []byte) (page uint64, span byte, number uint32) {
	if len(key) < 14 {
		return 0, 0, 0
	}
	return binary.BigEndian.Uint64(key[1:]), key[9], binary.BigEndian.Uint32(key[10:])
}

func detailKey(hour uint32, page uint64) []byte {
	return numbered(binary.BigEndian.AppendUint32([]byte{kindDetail}, hour), page)
}

// ClickTotals returns the lifetime totals of the link at a position.
func (v *View) ClickTotals(position uint64) clickrows.Totals {
	page, slot := clickrows.Place(position)
	row, _ := v.probe(clickKey(nil, page, spanLife, 0))
	return clickrows.ReadTotals(clickrows.Row(row).Find(slot))
}

// ClickHours yields a link's hours that have clicks, from one up to and including another. Each is valid until the next.
func (v *View) ClickHours(position uint64, first, last int64) iter.Seq2[int64, []byte] {
	return v.clickBodies(position, spanHour, first, last)
}

// ClickDays is ClickHours for the days whose hours have been rolled up. Their bodies are clickrows.Totals.
func (v *View) ClickDays(position uint64, first, last int64) iter.Seq2[int64, []byte] {
	return v.clickBodies(position, spanDay, first, last)
}

func (v *View) clickBodies(position uint64, span byte, first, last int64) iter.Seq2[int64, []byte] {
	page, slot := clickrows.Place(position)
	bound := func(number int64) []byte {
		return clickKey(nil, page, span, uint32(min(max(number, 0), math.MaxUint32)))
	}
	return func(yield func(int64, []byte) bool) {
		for key, row := range v.between(bound(first), bound(max(first, last+1))) {
			if body := clickrows.Row(row).Find(slot); body != nil && !yield(int64(binary.BigEndian.Uint32(key[len(key)-4:])), body) {
				return
			}
		}
	}
}

// LastClick finds the minute, from 1970, of a link's latest click in its rows, or returns zero. Of a day that has been
// rolled up it gives the start. It is for clicks from below format level 2, since later ones are noted in the totals.
func (v *View) LastClick(position uint64) (minute uint64) {
	page, slot := clickrows.Place(position)
	for key, row := range v.backward(clickKey(nil, page, spanDay, 0), clickKey(nil, page+1, spanLife, 0)) {
		body := clickrows.Row(row).Find(slot)
		if body == nil {
			continue
		}
		_, span, number := parseClickKey(key)
		if span == spanDay {
			return uint64(number) * 24 * 60
		}
		return uint64(number)*60 + uint64(clickrows.Hour(body).LastMinute())
	}
	return 0
}

// AddClicks adds to the rows of pages, which must be in order, as must their
// hours; those that are not are left out. After each page, added gets its new lifetime totals.
func (t *Tx) AddClicks(pages []*pb.ClickPage, added func(page *pb.ClickPage, totals clickrows.Row)) {
	// The iterator does not see the writes made after it, which is why no key may come twice.
	rows, err := t.reader.NewIter(&pebble.IterOptions{LowerBound: []byte{kindClicks}, UpperBound: []byte{kindClicks + 1}})
	if err != nil {
		t.fail(err)
		return
	}
	defer func() { t.failRead(rows.Close()) }()
	var key, previous []byte
	read := func(page uint64, span byte, number uint32) (row clickrows.Row, inOrder bool) {
		if key = clickKey(key[:0], page, span, number); bytes.Compare(key, previous) <= 0 {
			return nil, false
		}
		if previous = append(previous[:0], key...); rows.SeekGE(key) && bytes.Equal(rows.Key(), key) {
			row = rows.Value()
		}
		t.failRead(rows.Error())
		return row, true
	}
	for _, page := range pages {
		stored, inOrder := read(page.Page, spanLife, 0)
		if !inOrder {
			continue
		}
		totals := t.adder.AddTotals(stored, page.Totals)
		t.PutEntry(key, totals)
		added(page, totals)
		for _, hour := range page.Hours {
			if stored, inOrder = read(page.Page, spanHour, hour.Hour); !inOrder {
				continue
			}
			if t.PutEntry(key, t.adder.AddHours(stored, hour.Row)); stored == nil {
				t.PutEntry(detailKey(hour.Hour, page.Page), nil)
			}
		}
	}
}

// AddDay adds to a page's row for a day that has been rolled up.
func (t *Tx) AddDay(page uint64, day uint32, row clickrows.Row) {
	key := clickKey(nil, page, spanDay, day)
	stored, _ := t.probe(key)
	t.PutEntry(key, t.adder.AddTotals(stored, row))
}

func (v *View) oldDetail(beforeHour int64) iter.Seq2[[]byte, []byte] {
	return v.between([]byte{kindDetail}, detailKey(uint32(min(max(beforeHour, 0), math.MaxUint32)), 0))
}

// HasOldClicks reports whether any hour before the given one has a row.
func (v *View) HasOldClicks(beforeHour int64) bool {
	for range v.oldDetail(beforeHour) {
		return true
	}
	return false
}

// RollUpClicks adds up to limit rows of the hours before the given one to their days, and deletes them.
func (t *Tx) RollUpClicks(beforeHour int64, limit int) {
	for detail := range t.oldDetail(beforeHour) {
		hour, page := binary.BigEndian.Uint32(detail[1:]), binary.BigEndian.Uint64(detail[5:])
		hourKey := clickKey(nil, page, spanHour, hour)
		var sums clickrows.Row
		if row, found := t.probe(hourKey); found {
			for slot, body := range clickrows.Row(row).Entries() {
				sums = sums.Append(slot, clickrows.Totals{Clicks: clickrows.Hour(body).Clicks(0)}.Append(nil))
			}
		}
		t.AddDay(page, hour/24, sums)
		t.delete(hourKey)
		t.delete(detail)
		if limit--; limit == 0 {
			return
		}
	}
}

func rankingKey(owner uint32) []byte {
	return binary.BigEndian.AppendUint32([]byte{kindRanking}, owner)
}

// Ranking returns an owner's most clicked links. It is never nil.
func (v *View) Ranking(owner uint32) *pb.Ranking {
	if ranking := get[pb.Ranking](v, rankingKey(owner)); ranking != nil {
		return ranking
	}
	return &pb.Ranking{}
}

// PutRanking stores an owner's most clicked links.
func (t *Tx) PutRanking(owner uint32, ranking *pb.Ranking) { t.put(rankingKey(owner), ranking) }
