package main

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/link"
)

func TestTheChartIsLabelledInItsZoneAndScaledToItsPeak(t *testing.T) {
	midnight := time.Date(2031, 1, 9, 18, 30, 0, 0, time.UTC)
	stats := link.Stats{
		Clicks: 12_345, BotClicks: 50, TZ: "Asia/Kolkata", Bucket: "day",
		Referrers: []link.Share{{Name: "\x1b[2Jnews.test", Clicks: 3}, {Name: "direct", Clicks: 1}},
	}
	for i, clicks := range []int64{1, 0, 8000, 300} {
		stats.Series = append(stats.Series, link.Bucket{Start: midnight.AddDate(0, 0, i), Clicks: clicks})
	}
	var output strings.Builder
	command := &cobra.Command{}
	command.SetOut(&output)
	const want = `Clicks        12,345
Bots          50
In this span  8,301

Clicks per day, in Asia/Kolkata:
Fri 2031-01-10      1 ▏
Sat 2031-01-11      0
Sun 2031-01-12  8,000 ████████████████████████████████████████
Mon 2031-01-13    300 █▌

REFERRER       CLICKS  SHARE
 [2Jnews.test  3       75%
direct         1       25%
`
	if err := show(command, stats, printStats); err != nil || output.String() != want {
		t.Errorf("error %v, and the output:\n%s", err, &output)
	}
}

func TestALongSeriesFitsAScreenAndKeepsEveryClick(t *testing.T) {
	for length, wantStep := range map[int]int{0: 1, 1: 1, maxChartRows: 1, maxChartRows + 1: 2, 1441: 60, 9529: 360, 31_000: 1000} {
		rows, step := chartRows(slices.Repeat([]link.Bucket{{Clicks: 1}}, length), "minute")
		var total int64
		for _, row := range rows {
			total += row.Clicks
		}
		if len(rows) > maxChartRows || total != int64(length) || step != wantStep {
			t.Errorf("%d buckets became %d rows of %d, with %d clicks", length, len(rows), step, total)
		}
	}
}
