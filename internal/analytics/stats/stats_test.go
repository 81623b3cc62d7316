package stats

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

const position = 3

type fixture struct {
	testing.TB
	store *store.Store
}

func newFixture(t testing.TB) fixture {
	state, err := store.Open(t.TempDir(), store.Options{CacheBytes: 8 << 20, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = state.Close() })
	return fixture{t, state}
}

func at(text string) time.Time {
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil {
		panic(err)
	}
	return parsed
}

func (f fixture) update(change func(*store.Tx)) {
	if err := f.store.Update(func(tx *store.Tx) error { change(tx); return nil }); err != nil {
		f.Fatal(err)
	}
}

func (f fixture) add(page *pb.ClickPage) {
	f.update(func(tx *store.Tx) { tx.AddClicks([]*pb.ClickPage{page}, func(*pb.ClickPage, clickrows.Row) {}) })
}

func (f fixture) click(when, referrer string, clicks uint64) {
	var hour clickrows.HourBuilder
	hour.AddMinute(uint8(at(when).UTC().Minute()), clicks)
	hour.AddVisit(clickrows.Visit{Referrer: referrer}, clicks)
	f.add(&pb.ClickPage{
		Totals: clickrows.Row(nil).Append(position, clickrows.Totals{Clicks: clicks}.Append(nil)),
		Hours:  []*pb.ClickHour{{Hour: uint32(at(when).Unix() / 3600), Row: clickrows.Row(nil).Append(position, hour.Finish(nil))}},
	})
}

func (f fixture) read(query link.StatsQuery, now string) (result link.Stats, err error) {
	span, err := ParseSpan(query, at(now))
	if err != nil {
		return result, err
	}
	if err := f.store.Read(func(view *store.View) { result, err = Read(view, position, span) }); err != nil {
		f.Fatal(err)
	}
	return result, err
}

func (f fixture) series(query link.StatsQuery) string {
	result, err := f.read(query, "2032-01-01T00:00:00Z")
	if err != nil {
		return err.Error()
	}
	var buckets []string
	for _, bucket := range result.Series {
		buckets = append(buckets, fmt.Sprintf("%s=%d", bucket.Start.Format("01-02T15:04"), bucket.Clicks))
	}
	return strings.Join(buckets, " ")
}

func TestBucketsFollowTheCallersClock(t *testing.T) {
	f := newFixture(t)
	for _, when := range []string{
		"2031-01-10T02:00:00Z", "2031-02-01T18:29:00Z", "2031-02-01T18:30:00Z",
		"2031-03-10T03:59:00Z", "2031-03-10T04:00:00Z", "2031-11-02T05:30:00Z", "2031-11-02T06:30:00Z", "2031-11-03T04:59:00Z",
	} {
		f.click(when, "", 1)
	}
	for _, c := range []struct{ tz, bucket, from, to, want string }{
		{"America/New_York", "", "2031-01-09", "2031-01-11", "01-09T05:00=1 01-10T05:00=0"},
		{"", "", "2031-01-09", "2031-01-11", "01-09T00:00=0 01-10T00:00=1"},
		{"Asia/Kolkata", "day", "2031-02-01", "2031-02-03", "01-31T18:30=1 02-01T18:30=1"},
		{"Asia/Kolkata", "hour", "2031-02-01T23:00:00+05:30", "2031-02-02T01:00:00 05:30", "02-01T17:30=1 02-01T18:30=1"},
		{"Asia/Kathmandu", "hour", "2031-02-01T18:00:00Z", "2031-02-01T18:30:00Z", "02-01T17:15=0 02-01T18:15=1"},
		{"", "minute", "2031-02-01T18:28:30Z", "2031-02-01T18:30:01Z", "02-01T18:28=0 02-01T18:29=1 02-01T18:30=1"},
		// Days of 23 and of 25 hours, and the hour that comes twice.
		{"America/New_York", "day", "2031-03-09", "2031-03-11", "03-09T05:00=1 03-10T04:00=1"},
		{"America/New_York", "day", "2031-11-02", "2031-11-04", "11-02T04:00=3 11-03T05:00=0"},
		{"America/New_York", "hour", "2031-11-02", "2031-11-02T07:00:00Z", "11-02T04:00=0 11-02T05:00=1 11-02T06:00=1"},
		// Midnight does not come, midnight comes twice, and clocks move by half an hour.
		{"America/Havana", "day", "2031-03-08", "2031-03-11", "03-08T05:00=0 03-09T05:00=1 03-10T04:00=1"},
		{"America/Havana", "day", "2031-11-01", "2031-11-04", "11-01T04:00=0 11-02T04:00=3 11-03T05:00=0"},
		{"Australia/Lord_Howe", "hour", "2024-04-06T14:00:00Z", "2024-04-06T16:00:00Z", "04-06T14:00=0 04-06T14:30=0 04-06T15:30=0"},
	} {
		if got := f.series(link.StatsQuery{TZ: c.tz, Bucket: c.bucket, From: c.from, To: c.to}); got != c.want {
			t.Errorf("%s %s from %s: got %s, want %s", c.tz, c.bucket, c.from, got, c.want)
		}
	}
}

func TestBadQueriesNameTheirCause(t *testing.T) {
	for cause, query := range map[string]link.StatsQuery{
		"tz \"Mars/Olympus\"": {TZ: "Mars/Olympus"}, "tz \"Local\"": {TZ: "Local"}, "tz \"../x\"": {TZ: "../x"}, "bucket \"week\"": {Bucket: "week"},
		"from \"yesterday\"": {From: "yesterday"}, "to \"1969-01-01\"": {To: "1969-01-01"}, "not before": {From: "2031-01-02", To: "2031-01-02"},
		"20000 buckets": {From: "2001-01-01", Bucket: "minute"},
	} {
		if _, err := ParseSpan(query, at("2031-06-01T00:00:00Z")); link.ReasonOf(err) != link.InvalidRequest || !strings.Contains(err.Error(), cause) {
			t.Errorf("%+v gave %v, want it to name %s", query, err, cause)
		}
	}
}

func TestTheDefaultIsTheLastSevenDays(t *testing.T) {
	const now = "2031-01-10T12:00:30Z"
	f := newFixture(t)
	f.click("2031-01-03T23:59:00Z", "old.test", 100)
	f.click("2031-01-04T00:00:00Z", "a.test", 2)
	f.click("2031-01-09T12:00:00Z", "b.test", 5)
	f.click("2031-01-09T12:01:00Z", "b.test", 1)
	f.click(now, "", 3)
	result, err := f.read(link.StatsQuery{}, now)
	got := fmt.Sprintln(err, result.Clicks, result.Last7Days, len(result.Series), result.Series[5].TopReferrers, result.Referrers, result.Countries, result.TZ)
	if want := "<nil> 111 [2 0 0 0 0 6 3] 7 [{b.test 6}] [{b.test 6} {direct 3} {a.test 2}] [{unknown 11}] UTC\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
	_ = f.store.Read(func(view *store.View) {
		if lastDay := LastDay(view, position, at(now)); lastDay != 4 {
			t.Errorf("got %d clicks in the last day, want 4", lastDay)
		}
	})
}

func TestABreakdownAddsUpWhereAnHourIsCut(t *testing.T) {
	f := newFixture(t)
	for _, when := range []string{"2031-01-10T12:10:00Z", "2031-01-10T12:50:00Z"} {
		f.click(when, "a.test", 30)
		f.click(when, "b.test", 10)
	}
	result, _ := f.read(link.StatsQuery{From: "2031-01-10T12:30:00Z"}, "2031-01-11T00:00:00Z")
	if want := []link.Share{{Name: "a.test", Clicks: 30}, {Name: "b.test", Clicks: 10}}; !slices.Equal(result.Referrers, want) {
		t.Errorf("got %v, want %v", result.Referrers, want)
	}
}

func TestDailyTotalsOutlastTheirDetail(t *testing.T) {
	f := newFixture(t)
	f.click("2031-01-10T00:00:00Z", "a.test", 2)
	f.click("2031-01-10T23:59:00Z", "a.test", 3)
	f.click("2031-01-11T12:00:00Z", "a.test", 4)
	for range 2 {
		f.update(func(tx *store.Tx) { tx.RollUpClicks(at("2031-01-11T00:00:00Z").Unix()/3600, 1) })
	}
	for tz, want := range map[string]string{"": "01-10T00:00=5 01-11T00:00=4", "America/Los_Angeles": "01-10T08:00=5 01-11T08:00=4"} {
		if got := f.series(link.StatsQuery{TZ: tz, From: "2031-01-10", To: "2031-01-12"}); got != want {
			t.Errorf("in %q got %s, want %s", tz, got, want)
		}
	}
	result, _ := f.read(link.StatsQuery{}, "2031-01-12T00:00:00Z")
	_, err := f.read(link.StatsQuery{Bucket: "hour"}, "2031-01-12T00:00:00Z")
	if got := fmt.Sprint(result.Clicks, result.Referrers); got != "9 [{a.test 4} {other 5}]" || link.ReasonOf(err) != link.InvalidRequest {
		t.Errorf("got %s by day and %v by hour", got, err)
	}
}

// BenchmarkStatsOfAYear reads the worst case: the link and all that share its rows were clicked in every minute, from everywhere.
func BenchmarkStatsOfAYear(b *testing.B) {
	const now = "2032-01-01T00:00:00Z"
	f, last := newFixture(b), at(now).Unix()/3600
	var builder clickrows.HourBuilder
	for hour := last - 365*24; hour < last; hour++ {
		var row clickrows.Row
		for slot := range byte(clickrows.PageLinks) {
			for i := range 60 {
				clicks := uint64(1 + (int(hour)*31+i*17+int(slot)*7)%300)
				builder.AddMinute(uint8(i), clicks)
				builder.AddVisit(clickrows.Visit{Referrer: fmt.Sprintf("site%d.example", (int(hour)+i)%200), Country: [2]byte{'A' + byte(i%26), 'A' + byte(i/26)}, Device: uint8(i % 3), Browser: uint8(i % 8)}, clicks)
			}
			row = row.Append(slot, builder.Finish(nil))
		}
		f.add(&pb.ClickPage{Hours: []*pb.ClickHour{{Hour: uint32(hour), Row: row}}})
	}
	f.update(func(tx *store.Tx) { tx.RollUpClicks(last-90*24, 365*24) })
	for b.Loop() {
		if result, err := f.read(link.StatsQuery{From: "2031-01-01", TZ: "Asia/Kolkata"}, now); err != nil || result.Series[10].Clicks == 0 || result.Series[360].Clicks == 0 {
			b.Fatal("the year is not whole", err)
		}
	}
}
