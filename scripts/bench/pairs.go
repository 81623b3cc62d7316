package main

import "time"

// pairRow shows the medians of two series, and the ratios of one figure between their neighbouring turns.
func pairRow(work string, of figure, ours, theirs series) row {
	return row{
		work:  work,
		skiff: perSecond(ours.median(plainRate)),
		peer:  theirs.name + ": " + perSecond(theirs.median(plainRate)),
		ratio: ratiosOf(of, ours, theirs).String(),
		cpu:   ours.cpuEach() + " vs " + theirs.cpuEach(),
		busy:  ours.busy() + " vs " + theirs.busy(),
	}
}

// comparePairs is pairRow with a least median ratio.
func comparePairs(work string, of figure, ours, theirs series, least float64) row {
	return pairRow(work, of, ours, theirs).against("≥ "+times(least), middle(ratiosOf(of, ours, theirs)) >= least)
}

// compareP99s has a highest median ratio.
func compareP99s(work string, ours, theirs series, most float64) row {
	all := ratiosOf(p99, ours, theirs)
	return row{
		work:  work,
		skiff: short(time.Duration(ours.median(p99))),
		peer:  theirs.name + ": " + short(time.Duration(theirs.median(p99))),
		ratio: all.String(),
	}.against("≤ "+times(most), middle(all) <= most)
}

func (s series) cpuEach() string {
	return short(time.Duration(s.median(func(t turn) float64 { return float64(t.cpuEach()) })))
}

func (s series) busy() string {
	server := s.median(func(t turn) float64 { return t.serverCPU.Seconds() / t.Elapsed.Seconds() })
	load := s.median(func(t turn) float64 { return t.loadCPU.Seconds() / t.Elapsed.Seconds() })
	return percent(server) + ", " + percent(load)
}
