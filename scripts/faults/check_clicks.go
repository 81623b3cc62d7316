package main

import (
	"fmt"
	"time"
)

// tally sets the count of a link against its visits.
type tally struct {
	counted int64
	// served are the redirects that a client saw, and kept those of them by a process that later stopped gracefully.
	served, kept int64
	unanswered   int64
}

// tallies has every link that is not deleted. Most have a few visits, so a lost click does not hide a double one.
func tallies(operations []operation) map[string]*tally {
	byCode, lastStart := map[string]*tally{}, map[string]time.Duration{}
	for _, r := range finalRows(operations) {
		if !r.Deleted {
			byCode[r.Code] = &tally{counted: r.Clicks}
		}
	}
	for _, op := range operations {
		if op.Kind == kindLife {
			lastStart[op.Node] = op.Start
		}
	}
	for _, op := range operations {
		t := byCode[op.Code]
		switch {
		case t == nil || !op.isVisit():
		case op.redirected():
			t.served++
			if started, stopped := lastStart[op.Node]; stopped && started <= op.Start {
				t.kept++
			}
		case op.unanswered(), op.Crawler: // the page that a preview gets may count as a bot's click
			t.unanswered++
		}
	}
	return byCode
}

func checkClicksCountOnce(operations []operation) (violations []string) {
	for code, t := range tallies(operations) {
		if t.counted > t.served+t.unanswered {
			violations = append(violations, fmt.Sprintf("%s: %+v", code, *t))
		}
	}
	return violations
}

func checkClicksSurvive(operations []operation) (violations []string) {
	for code, t := range tallies(operations) {
		if t.counted < t.kept {
			violations = append(violations, fmt.Sprintf("%s: %+v", code, *t))
		}
	}
	return violations
}
