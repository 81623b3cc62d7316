package main

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/skifflinks/skiff/internal/test/load"
)

// row is one line of the table. A row without a target has no verdict.
type row struct {
	work, skiff, peer, ratio, target, verdict string
	// cpu is that of Skiff and its peer for each request, and busy how much of a core they and the load took.
	cpu, busy string
}

func printHeading() {
	fmt.Println("| Work | Skiff | Beside | Ratio | Target | Result | CPU each | Busy: server, load |")
	fmt.Println("|---|---|---|---|---|---|---|---|")
}

func (r row) print() {
	cells := []string{r.work, r.skiff, r.peer, r.ratio, r.target, r.verdict, r.cpu, r.busy}
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(strings.Join(strings.Fields(cell), " "), "|", `\|`)
	}
	fmt.Println("|", strings.Join(cells, " | "), "|")
}

// against gives the row a target.
func (r row) against(target string, met bool) row {
	if r.target, r.verdict = target, "met"; !met {
		r.verdict = "**missed**"
	}
	return r
}

// unanswered prints a missed row if a load failed because the server stopped answering. It returns any other error.
func unanswered(work, target string, err error) error {
	if !errors.Is(err, load.ErrUnanswered) {
		return err
	}
	row{work: work, skiff: fmt.Sprintf("%.200s", err)}.against(target, false).print()
	return nil
}

// rateRow shows the rate of one server.
func rateRow(work string, ours turn) row {
	return row{work: work, skiff: perSecond(ours.rate()), cpu: short(ours.cpuEach()), busy: ours.busy()}
}

// compareRates shows two rates, of which the first should be at least a share of the second.
func compareRates(work string, ours turn, peer string, theirs turn, least float64) row {
	r, ratio := rateRow(work, ours), ours.rate()/theirs.rate()
	r.peer, r.ratio = peer+": "+perSecond(theirs.rate()), times(ratio)
	r.cpu += " vs " + short(theirs.cpuEach())
	r.busy += " vs " + theirs.busy()
	return r.against("≥ "+times(least), ratio >= least)
}

// compareWaits shows two latencies, of which the first should be at most a multiple of the second.
func compareWaits(work string, ours time.Duration, peer string, theirs time.Duration, most float64) row {
	ratio := float64(ours) / float64(theirs)
	return row{work: work, skiff: short(ours), peer: peer + ": " + short(theirs), ratio: times(ratio)}.against("≤ "+times(most), ratio <= most)
}

// timeRow shows a time that should be under a limit.
func timeRow(work string, took, limit time.Duration) row {
	return row{work: work, skiff: short(took)}.against("< "+short(limit), took < limit)
}

func times(ratio float64) string { return fmt.Sprintf("%.2f×", ratio) }

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func grouped(n int) string { return humanize.Comma(int64(n)) }

func mebibytes(size int64) string { return grouped(int(size>>20)) + " MiB" }

func perSecond(rate float64) string { return grouped(int(math.Round(rate))) + "/s" }

// short gives a time to three digits.
func short(d time.Duration) string {
	value, unit := d.Seconds(), "s"
	if d < time.Millisecond {
		value, unit = value*1e6, "µs"
	} else if d < time.Second {
		value, unit = value*1e3, "ms"
	}
	if value >= 100 {
		return fmt.Sprintf("%.0f %s", value, unit)
	}
	return fmt.Sprintf("%.3g %s", value, unit)
}
