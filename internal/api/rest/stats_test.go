package rest

import (
	"reflect"
	"testing"
	"time"

	"github.com/skifflinks/skiff/link"
)

func TestTheSeriesTableHasLocalTimesAndNoFormulas(t *testing.T) {
	start := time.Date(2031, 1, 9, 18, 30, 0, 0, time.UTC)
	got := seriesTable([]link.Bucket{
		{Start: start, Clicks: 3, TopReferrers: []link.Share{{Name: "=1+1", Clicks: 2}, {Name: "-2.test", Clicks: 1}}},
		{Start: start.AddDate(0, 0, 1)},
	}, time.FixedZone("", 5*3600+1800))
	want := [][]string{
		{"t", "clicks", "top_referrers"},
		{"2031-01-10T00:00:00+05:30", "3", "'=1+1 (2), '-2.test (1)"},
		{"2031-01-11T00:00:00+05:30", "0", ""},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}
