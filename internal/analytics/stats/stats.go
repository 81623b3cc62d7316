// Package stats turns the stored counts of a link, or of many, into the statistics that their owner asks for.
package stats

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/link"
)

const (
	topReferrers = 5
	// maxShares is how many names a breakdown has beside "other".
	maxShares = 50
)

// Counts are the stored counts of the link at each position.
type Counts interface {
	ClickTotals(position uint64) clickrows.Totals
	ClickHours(position uint64, first, last int64) iter.Seq2[int64, []byte]
	ClickDays(position uint64, first, last int64) iter.Seq2[int64, []byte]
}

// LastDay returns a link's clicks by people in the last 24 hours.
func LastDay(counts Counts, position uint64, now time.Time) (lastDay int64) {
	first := now.Add(-day).Unix()/60 + 1
	for hour, body := range counts.ClickHours(position, first/60, first/60+25) {
		lastDay += int64(clickrows.Hour(body).Clicks(first - hour*60))
	}
	return lastDay
}

// source is the counts of one link, or the sums of many. Its ranges include their last.
type source interface {
	totals() clickrows.Totals
	hours(first, last int64) iter.Seq2[int64, []byte]
	days(first, last int64) iter.Seq2[int64, []byte]
}

type oneLink struct {
	counts   Counts
	position uint64
}

func (l oneLink) totals() clickrows.Totals { return l.counts.ClickTotals(l.position) }

func (l oneLink) hours(first, last int64) iter.Seq2[int64, []byte] {
	return l.counts.ClickHours(l.position, first, last)
}

func (l oneLink) days(first, last int64) iter.Seq2[int64, []byte] {
	return l.counts.ClickDays(l.position, first, last)
}

// Read returns a link's statistics, but for its visitors.
func Read(counts Counts, position uint64, span Span) (link.Stats, error) {
	return read(oneLink{counts, position}, span)
}

func read(counts source, span Span) (link.Stats, error) {
	totals := counts.totals()
	result := link.Stats{
		Clicks: int64(totals.Clicks), BotClicks: int64(totals.Bots),
		TZ: span.zone.String(), From: span.from.UTC(), To: span.to.UTC(), Bucket: span.bucket,
	}
	sums := collect(counts, span)
	if sums.rolledUp && span.bucket != "day" {
		return result, link.Errorf(link.InvalidRequest, "part of the span is so old that only daily totals are kept; use bucket=day, or a later from")
	}
	var all int64
	for i, start := range span.starts {
		named := sums.referrers[i].ranked(0)
		result.Series = append(result.Series, link.Bucket{Start: start.UTC(), Clicks: sums.clicks[i], TopReferrers: named[:min(len(named), topReferrers)]})
		all += sums.clicks[i]
	}
	result.Referrers, result.Countries = sums.facets[clickrows.Referrer].ranked(all), sums.facets[clickrows.Country].ranked(all)
	result.Devices, result.Browsers = sums.facets[clickrows.Device].ranked(all), sums.facets[clickrows.Browser].ranked(all)
	result.OS = sums.facets[clickrows.OS].ranked(all)
	if rules := sums.facets[clickrows.Rule]; len(rules.shares) > 0 {
		result.Rules = rules.ranked(all)
	}
	result.Last7Days = collect(counts, span.lastWeek()).clicks
	return result, nil
}

// sums are the counts within a span.
type sums struct {
	// clicks and referrers are by bucket.
	clicks    []int64
	referrers []breakdown
	facets    [clickrows.Facets]breakdown
	rolledUp  bool
}

// part is the clicks of one stored hour that fall into one bucket.
type part struct {
	bucket int
	clicks uint64
}

func collect(counts source, span Span) *sums {
	s := &sums{clicks: make([]int64, len(span.starts)), referrers: make([]breakdown, len(span.starts))}
	hint := 0
	// A day was added up in UTC, and is shown under the same date in any zone.
	for number, body := range counts.days(span.dayRows()) {
		if bucket := span.bucketOf(span.noonOf(time.Unix(number*secondsPerDay, 0)), hint); bucket >= 0 {
			s.clicks[bucket] += int64(clickrows.ReadTotals(body).Clicks)
			s.rolledUp, hint = true, bucket
		}
	}
	hint = 0
	var parts []part
	var facets [clickrows.Facets][]clickrows.Item
	for hour, body := range counts.hours(span.hourRows()) {
		for facet := range facets {
			facets[facet] = facets[facet][:0]
		}
		for item := range clickrows.Hour(body).Items() {
			facets[item.Facet()] = append(facets[item.Facet()], item)
		}
		var whole, within uint64
		parts = parts[:0]
		for _, minute := range facets[clickrows.Minute] {
			whole += minute.Clicks
			bucket := span.bucketOf(time.Unix(hour*secondsPerHour+int64(minute.Number())*60, 0), hint)
			if bucket < 0 {
				continue
			}
			if hint = bucket; len(parts) == 0 || parts[len(parts)-1].bucket != bucket {
				parts = append(parts, part{bucket: bucket})
			}
			parts[len(parts)-1].clicks += minute.Clicks
			within += minute.Clicks
		}
		if len(parts) != 1 || within != whole {
			for _, items := range facets[clickrows.Referrer:] {
				slices.SortStableFunc(items, func(a, b clickrows.Item) int { return cmp.Compare(b.Clicks, a.Clicks) })
			}
		}
		for facet := clickrows.Referrer; facet < clickrows.Facets; facet++ {
			s.facets[facet].add(facets[facet], within, whole)
		}
		for _, p := range parts {
			s.clicks[p.bucket] += int64(p.clicks)
			s.referrers[p.bucket].add(facets[clickrows.Referrer], p.clicks, whole)
		}
	}
	return s
}
