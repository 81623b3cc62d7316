package stats

import (
	"context"
	"time"

	"github.com/axiomhq/hyperloglog"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/link"
)

// Visitors estimates how many people clicked any of some links, on each day of a span that has a sketch.
// A day was sketched in UTC, and is shown under the same date in any zone.
func Visitors(ctx context.Context, rows Rows, links []clickrows.Selection, span Span) (days []link.Visitors, err error) {
	numberOf := func(t time.Time) uint32 {
		_, offset := t.In(span.zone).Zone()
		return uint32(max(t.Unix()+int64(offset), 0) / secondsPerDay)
	}
	var union *hyperloglog.Sketch
	var current uint32
	finishDay := func() {
		if union != nil {
			date := time.Unix(int64(current)*secondsPerDay, 0).UTC().Format(time.DateOnly)
			days = append(days, link.Visitors{Date: date, Visitors: int64(union.Estimate())})
		}
	}
	visited := 0
	for day, sketch := range rows.Visitors(links, numberOf(span.from), numberOf(span.to.Add(-time.Second))) {
		if visited++; visited%checkEvery == 0 && ctx.Err() != nil {
			return nil, checkDeadline(ctx)
		}
		if union == nil || day != current {
			finishDay()
			current = day
			union, _ = hyperloglog.NewSketch(clickrows.SketchPrecision, false) // it takes 4 to 18
		}
		for register, rank := range sketch.Registers() {
			union.InsertHash(clickrows.HashOf(register, rank))
		}
	}
	finishDay()
	return days, nil
}
