package fsm

import (
	"cmp"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
)

// clicks counts clicks on the link at a position, in the replica's present hour.
func (r *replica) clicks(stream, sequence, position, clicks uint64) *pb.Command {
	page, slot := clickrows.Place(position)
	var hour clickrows.HourBuilder
	hour.AddMinute(0, clicks)
	counts := &pb.ClickPage{
		Page:   page,
		Totals: clickrows.Row(nil).Append(slot, clickrows.Totals{Clicks: clicks}.Append(nil)),
		Owners: []uint32{clickrows.Owner(firstAccount)},
		Hours: []*pb.ClickHour{
			{Hour: uint32(r.now.Unix() / 3600), Row: clickrows.Row(nil).Append(slot, hour.Finish(nil))},
		},
	}
	batch := &pb.CountClicks{Stream: stream, Sequence: sequence, Pages: []*pb.ClickPage{counts}}
	return &pb.Command{Kind: &pb.Command_CountClicks{CountClicks: batch}}
}

func viewed[T any](r *replica, read func(*store.View) T) (result T) {
	if err := r.Read(func(view *store.View) { result = read(view) }); err != nil {
		r.t.Fatal(err)
	}
	return result
}

func TestABatchOfClicksCountsOnceAcrossProposalsAndBoots(t *testing.T) {
	r := newReplica(t)
	r.run(r.clicks(7, 1, 1, 1))
	r.run(r.clicks(7, 1, 1, 1))
	afterRestart := r.once(r.clicks(7, 1, 1, 1), r.clicks(7, 2, 1, 10), r.clicks(8, 1, 1, 100))
	afterRestart.Boot = 1
	r.propose(afterRestart)
	if got := viewed(r, func(view *store.View) uint64 { return view.ClickTotals(1).Clicks }); got != 111 {
		t.Errorf("got %d clicks, want 111", got)
	}
}

func TestTheRankingHasTheMostClickedLinks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		totals, ranking := map[uint64]uint64{}, &pb.Ranking{}
		for i := range uint64(4 * rankedLinks) {
			position := (i + rapid.Uint64Range(0, 50).Draw(t, "link")) % (2 * rankedLinks)
			totals[position] += rapid.Uint64Range(1, 20).Draw(t, "clicks")
			rank(ranking, position, totals[position])
		}
		want := slices.SortedFunc(maps.Values(totals), func(a, b uint64) int { return cmp.Compare(b, a) })
		want = want[:min(len(totals), rankedLinks)]
		for i, position := range ranking.Positions {
			if slices.Index(ranking.Positions, position) != i {
				t.Fatalf("link %d is ranked twice", position)
			}
			if totals[position] != ranking.Clicks[i] {
				t.Fatalf("place %d has link %d with %d clicks, not %d", i, position, ranking.Clicks[i], totals[position])
			}
		}
		if !slices.Equal(ranking.Clicks, want) {
			t.Fatalf("got %v, want %v", ranking.Clicks, want)
		}
	})
}

func TestADeletedLinkLeavesTheRanking(t *testing.T) {
	r := newReplica(t)
	r.propose(r.once(
		create("first", "https://a.test/", true), create("second", "https://a.test/", true),
		r.clicks(1, 1, 1, 9), r.clicks(1, 2, 2, 5),
	))
	deletion := &pb.ChangeLink{Code: "first", Delete: true}
	r.run(&pb.Command{Actor: &pb.Actor{Admin: true}, Kind: &pb.Command_ChangeLink{ChangeLink: deletion}})
	got := viewed(r, func(view *store.View) []uint64 { return view.Ranking(clickrows.Owner(firstAccount)).Positions })
	if !slices.Equal(got, []uint64{2}) {
		t.Errorf("the ranking is %v", got)
	}
}

func TestASweepRollsUpWholeDaysPastTheDetail(t *testing.T) {
	r := newReplica(t)
	r.now = r.now.Add(23 * time.Hour)
	r.run(r.clicks(1, 1, 1, 5))
	lastDetailed := r.now.AddDate(0, 0, 90).Add(59 * time.Minute)
	for _, c := range []struct {
		now         time.Time
		hours, days int
	}{{lastDetailed, 1, 0}, {lastDetailed.Add(time.Minute), 0, 1}} {
		due := must(r.SweepIsDue(c.now))
		r.run(&pb.Command{Kind: &pb.Command_Sweep{Sweep: &pb.Sweep{Now: c.now.UnixMilli()}}})
		if want := c.days == 1; due != want {
			t.Errorf("at %s a sweep was due: %t, want %t", c.now, due, want)
		}
		hours := viewed(r, func(view *store.View) int { return len(maps.Collect(view.ClickHours(1, 0, 1<<30))) })
		if hours != c.hours {
			t.Errorf("at %s the sweep left %d hours, want %d", c.now, hours, c.hours)
		}
		days := viewed(r, func(view *store.View) int { return len(maps.Collect(view.ClickDays(1, 0, 1<<30))) })
		if days != c.days {
			t.Errorf("at %s the sweep left %d days, want %d", c.now, days, c.days)
		}
		if must(r.SweepIsDue(c.now)) {
			t.Errorf("at %s another sweep is due", c.now)
		}
	}
}
