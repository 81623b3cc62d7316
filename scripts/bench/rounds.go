package main

import (
	"fmt"
	"slices"
)

// side is one of the things that rounds compares.
type side struct {
	name string
	take func() (turn, error)
}

// series is a side's turns, one from each round.
type series struct {
	name  string
	turns []turn
}

// rounds gives each side a turn in each round. Sides that are given next to each other run next to each other, and
// every second round runs backwards, so that a machine whose speed drifts favours none.
func (b *bench) rounds(work string, count int, sides ...side) ([]series, error) {
	taken := make([]series, len(sides))
	for round := range count {
		for place := range sides {
			if round%2 == 1 {
				place = len(sides) - 1 - place
			}
			s := sides[place]
			t, err := s.take()
			if err != nil {
				return nil, fmt.Errorf("%s: %w", s.name, err)
			}
			b.describe(fmt.Sprintf("%s, turn %d, %s", work, round+1, s.name), t)
			taken[place] = series{s.name, append(taken[place].turns, t)}
		}
	}
	return taken, nil
}

// figure is something that is measured of a turn.
type figure func(turn) float64

// plainRate is answers over the time that the load ran, with nothing owed or lent.
func plainRate(t turn) float64 { return t.Rate() }

// perCPUSecond is the answers for each second of the server's CPU, with what it owed.
func perCPUSecond(t turn) float64 { return float64(t.Requests) / (t.serverCPU + t.owed).Seconds() }

func p99(t turn) float64 { return float64(t.P99) }

// middle returns the median. Of an even number it takes the mean of two, since either one would favour a side.
func middle(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func (s series) median(of figure) float64 {
	values := make([]float64, len(s.turns))
	for i, t := range s.turns {
		values[i] = of(t)
	}
	return middle(values)
}

// ratios has one for each round.
type ratios []float64

func ratiosOf(of figure, ours, theirs series) ratios {
	all := make(ratios, len(ours.turns))
	for i := range all {
		all[i] = of(ours.turns[i]) / of(theirs.turns[i])
	}
	return all
}

// String gives the median three decimals, so that rounding does not make a miss look like its target.
func (r ratios) String() string {
	return fmt.Sprintf("%.3f× (%.2f to %.2f)", middle(r), slices.Min(r), slices.Max(r))
}
