package clickrows

import (
	"bytes"
	"fmt"
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func countsOf(row Row) map[string]uint64 {
	counts := map[string]uint64{}
	for slot, body := range row.Entries() {
		for item := range Hour(body).Items() {
			counts[fmt.Sprint(slot, item.Facet(), item.Number(), string(item.Name()))] += item.Clicks
		}
	}
	return counts
}

func drawRow(t *rapid.T) (row Row) {
	var hour HourBuilder
	for slot := range byte(PageLinks) {
		visits := rapid.IntRange(0, 3).Draw(t, "visits")
		for range visits {
			clicks := rapid.Uint64Range(1, 1000).Draw(t, "clicks")
			hour.AddMinute(rapid.Uint8Range(0, 59).Draw(t, "minute"), clicks)
			hour.AddVisit(Visit{
				Referrer: rapid.SampledFrom([]string{"", "a.test", "b.test", strings.Repeat("x", MaxReferrerBytes)}).Draw(t, "referrer"),
				Country:  rapid.SampledFrom([][2]byte{{}, {'D', 'E'}, {'I', 'N'}}).Draw(t, "country"),
				Device:   rapid.Uint8Range(0, 15).Draw(t, "device"), Browser: rapid.Uint8Range(0, 63).Draw(t, "browser"),
			}, clicks)
		}
		if visits > 0 {
			row = row.Append(slot, hour.Finish(nil))
		}
	}
	return row
}

func TestRowsAddUpInEitherOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, y := drawRow(t), drawRow(t)
		want := countsOf(x)
		for name, clicks := range countsOf(y) {
			want[name] += clicks
		}
		sum := new(Adder).AddHours(x, y)
		if !maps.Equal(countsOf(sum), want) || !bytes.Equal(sum, new(Adder).AddHours(y, x)) {
			t.Fatalf("got %v, want %v", countsOf(sum), want)
		}
	})
}

func TestTheStoredBytesAreFixed(t *testing.T) {
	var hour HourBuilder
	hour.AddMinute(59, 300)
	hour.AddVisit(Visit{Referrer: "t.co", Country: [2]byte{'D', 'E'}, Device: 1, Browser: 2}, 3)
	if got, want := Row(nil).Append(5, hour.Finish(nil)), "\x05\x11\x3b\xac\x02\x44t.co\x03\x83DE\x03\x85\x03\xa6\x03"; string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestARowStaysSmallAndKeepsItsLargest(t *testing.T) {
	var row Row
	var hour HourBuilder
	for i := range 5000 {
		clicks, referrer := uint64(1), fmt.Sprintf("%064d", i)
		if i%1000 == 999 {
			clicks, referrer = 50, "popular.test"
		}
		hour.AddMinute(uint8(i%60), clicks)
		hour.AddVisit(Visit{Referrer: referrer, Country: [2]byte{'A' + byte(i%26), 'A' + byte(i/26%26)}, Device: uint8(i % 16), Browser: uint8(i % 64)}, clicks)
		row = new(Adder).AddHours(row, Row(nil).Append(0, hour.Finish(nil)))
	}
	if total, popular := Hour(row.Find(0)).Clicks(0), countsOf(row)["0 1 12popular.test"]; len(row) > 2048 || total != 5245 || popular != 250 {
		t.Errorf("the row has %d bytes and %d clicks, %d of them from the popular referrer", len(row), total, popular)
	}
}

func FuzzAdd(f *testing.F) {
	f.Add([]byte("\x05\x11\x3b\xac\x02\x44t.co\x03\x83DE\x03\x85\x03\xa6\x03"), []byte("\x05\x02\x80\x01"))
	f.Fuzz(func(t *testing.T, x, y []byte) {
		var used Adder
		used.AddTotals(x, y)
		if !bytes.Equal(used.AddHours(x, y), new(Adder).AddHours(x, y)) {
			t.Error("a sum depends on what its Adder did before")
		}
	})
}
