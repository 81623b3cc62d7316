package stats

import (
	"cmp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // a static binary cannot count on the host's

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/link"
)

const (
	day            = 24 * time.Hour
	secondsPerDay  = 86400
	secondsPerHour = 3600
)

// Span is the time that statistics cover, in whole minutes, cut into buckets.
type Span struct {
	now, from, to time.Time
	zone          *time.Location
	bucket        string
	// starts has the start of each bucket. The first may be before from.
	starts []time.Time
}

// ParseSpan checks a query and fills in its defaults.
func ParseSpan(query link.StatsQuery, now time.Time) (span Span, err error) {
	span = Span{now: now, bucket: cmp.Or(query.Bucket, "day")}
	// A plus that was not escaped in a query arrives as a space.
	if span.zone, err = time.LoadLocation(strings.ReplaceAll(query.TZ, " ", "+")); err != nil || query.TZ == "Local" {
		return span, link.Errorf(link.InvalidRequest, "tz %.60q is not an IANA time zone, such as Europe/Berlin", query.TZ)
	}
	if span.bucket != "minute" && span.bucket != "hour" && span.bucket != "day" {
		return span, link.Errorf(link.InvalidRequest, "bucket %.20q is not known; use minute, hour or day", query.Bucket)
	}
	if span.to, err = span.parseTime("to", query.To, now.Truncate(time.Minute).Add(time.Minute)); err != nil {
		return span, err
	}
	if span.from, err = span.parseTime("from", query.From, span.dayStart(span.to.Add(-1), -6)); err != nil {
		return span, err
	}
	if !span.from.Before(span.to) {
		return span, link.Errorf(link.InvalidRequest, "from is not before to, which is now unless it is given")
	}
	span.from, span.to = span.from.Truncate(time.Minute), span.to.Add(time.Minute-1).Truncate(time.Minute)
	for start := span.bucketStart(span.from); start.Before(span.to); start = span.nextBucket(start) {
		if span.starts = append(span.starts, start); len(span.starts) > link.MaxStatsBuckets {
			return span, link.Errorf(link.InvalidRequest, "the span has more than %d buckets; use a larger bucket or a shorter span", link.MaxStatsBuckets)
		}
	}
	return span, nil
}

func (s Span) parseTime(field, text string, absent time.Time) (time.Time, error) {
	if text == "" {
		return absent, nil
	}
	parsed, err := time.Parse(time.RFC3339, strings.ReplaceAll(strings.ToUpper(text), " ", "+"))
	if date, dateErr := time.Parse(time.DateOnly, text); dateErr == nil {
		parsed, err = s.dayStart(s.noonOf(date), 0), nil
	}
	if err != nil || parsed.Unix() < 0 || parsed.Year() >= 9999 {
		return parsed, link.Errorf(link.InvalidRequest, "%s %.40q is not a date or an RFC 3339 time after 1970, such as 2031-03-01 or 2031-03-01T12:00:00Z", field, text)
	}
	return parsed, nil
}

// noonOf returns noon, in the span's zone, of a date in UTC.
func (s Span) noonOf(date time.Time) time.Time {
	year, month, number := date.UTC().Date()
	return time.Date(year, month, number, 12, 0, 0, 0, s.zone)
}

// dayStart returns the first moment of the local day that is some days after t's.
// Where clocks change at midnight, that may come twice or not at all.
func (s Span) dayStart(t time.Time, days int) time.Time {
	dateOf := func(t time.Time) time.Time {
		year, month, number := t.In(s.zone).Date()
		return time.Date(year, month, number, 0, 0, 0, 0, time.UTC)
	}
	const step = 15 * time.Minute
	date := dateOf(t).AddDate(0, 0, days)
	start := time.Date(date.Year(), date.Month(), date.Day(), 0, 0, 0, 0, s.zone)
	for dateOf(start).Before(date) {
		start = start.Add(step)
	}
	for !dateOf(start.Add(-step)).Before(date) {
		start = start.Add(-step)
	}
	return start
}

func (s Span) bucketStart(t time.Time) time.Time {
	switch s.bucket {
	case "day":
		return s.dayStart(t, 0)
	case "hour":
		return t.Add(-time.Duration(t.In(s.zone).Minute()) * time.Minute)
	default:
		return t
	}
}

func (s Span) nextBucket(start time.Time) time.Time {
	switch s.bucket {
	case "day":
		return s.dayStart(start, 1)
	case "hour":
		return s.bucketStart(start.Add(time.Hour)) // some clocks move by half an hour
	default:
		return start.Add(time.Minute)
	}
}

// lastWeek returns the seven days up to and including today.
func (s Span) lastWeek() Span {
	week := Span{from: s.dayStart(s.now, -6), to: s.dayStart(s.now, 1), zone: s.zone, bucket: "day"}
	for days := -6; days <= 0; days++ {
		week.starts = append(week.starts, s.dayStart(s.now, days))
	}
	return week
}

// hourRows returns the first and the last stored hour that may be in the span.
func (s Span) hourRows() (first, last int64) {
	return s.from.Unix() / secondsPerHour, s.to.Unix() / secondsPerHour
}

// dayRows is hourRows for days, which are shown under their own date in any zone.
func (s Span) dayRows() (first, last int64) {
	return max(s.from.Unix()/secondsPerDay-1, 0), s.to.Unix()/secondsPerDay + 1
}

// rangesOf returns the rows that some spans need, in order and without overlap.
func rangesOf(spans ...Span) (ranges []clickrows.Range) {
	var wanted []clickrows.Range
	for _, span := range spans {
		first, last := span.dayRows()
		wanted = append(wanted, clickrows.Range{Unit: clickrows.Day, First: uint32(first), Last: uint32(last)})
		first, last = span.hourRows()
		wanted = append(wanted, clickrows.Range{Unit: clickrows.Hourly, First: uint32(max(first, 0)), Last: uint32(last)})
	}
	slices.SortFunc(wanted, func(a, b clickrows.Range) int {
		return cmp.Or(cmp.Compare(a.Unit, b.Unit), cmp.Compare(a.First, b.First))
	})
	for _, next := range wanted {
		if last := len(ranges) - 1; last >= 0 && ranges[last].Unit == next.Unit && next.First <= ranges[last].Last {
			ranges[last].Last = max(ranges[last].Last, next.Last)
		} else {
			ranges = append(ranges, next)
		}
	}
	return ranges
}

// clicksOf returns how many of the clicks in a day's or an hour's entry are in the span.
func (s Span) clicksOf(entry clickrows.Entry) uint64 {
	if entry.Unit == clickrows.Hourly {
		start := int64(entry.Number) * 60
		hour := clickrows.Hour(entry.Body)
		return hour.Clicks(s.from.Unix()/60-start) - hour.Clicks(s.to.Unix()/60-start)
	}
	if noon := s.noonOf(time.Unix(int64(entry.Number)*secondsPerDay, 0)); noon.Before(s.from) || !noon.Before(s.to) {
		return 0
	}
	return clickrows.ReadTotals(entry.Body).Clicks
}

// bucketOf returns -1 for a time outside the span. It looks from a hint on, since times come in order.
func (s Span) bucketOf(t time.Time, hint int) int {
	if t.Before(s.from) || !t.Before(s.to) {
		return -1
	}
	for hint+1 < len(s.starts) && !t.Before(s.starts[hint+1]) {
		hint++
	}
	return hint
}
