package fsm

import (
	"fmt"
	"math"
	"testing"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
)

func (r *replica) sweepNow() {
	r.run(&pb.Command{Kind: &pb.Command_Sweep{Sweep: &pb.Sweep{Now: r.now.UnixMilli()}}})
}

// summed returns the first account's lifetime clicks, and the sum of its days and hours.
func (r *replica) summed() [2]uint64 {
	return viewed(r, func(view *store.View) (sums [2]uint64) {
		position := clickrows.SumPosition(clickrows.Owner(firstAccount))
		sums[0] = view.ClickTotals(position).Clicks
		for _, body := range view.ClickDays(position, 0, math.MaxInt32) {
			sums[1] += clickrows.ReadTotals(body).Clicks
		}
		for _, body := range view.ClickHours(position, 0, math.MaxInt32) {
			sums[1] += clickrows.Hour(body).Clicks(0)
		}
		return sums
	})
}

func TestClicksOfFormat1AreSummedOnceWhileNewOnesCome(t *testing.T) {
	const links = 2*pagesPerSweep*clickrows.PageLinks + 5
	r := newEmptyReplica(t)
	r.run(initialize(numbering(1)))
	var creates []*pb.Command
	for i := range links {
		creates = append(creates, create(fmt.Sprint("link-", i), "https://a.test/", true))
	}
	r.propose(r.once(creates...))
	var sequence, want uint64
	clickAcross := func() {
		for _, position := range []uint64{1, links / 3, links / 2, links - 20, links} {
			sequence++
			want += sequence
			r.run(r.clicks(1, sequence, position, sequence))
		}
	}
	clickAcross()
	r.now = r.now.AddDate(0, 0, 100)
	r.sweepNow()
	clickAcross()
	if got := r.summed(); got != [2]uint64{} {
		t.Fatalf("format 1 has the sums %v", got)
	}
	last := viewed(r, func(view *store.View) uint64 { return view.LastClick(links) })
	if want := uint64(r.now.Unix() / 3600 * 60); last != want {
		t.Errorf("the latest click is found in minute %d, want %d", last, want)
	}

	r.run(raise(2))
	sweeps := 0
	for ; must(r.SweepIsDue(r.now)); sweeps++ {
		clickAcross()
		r.sweepNow()
	}
	clickAcross()
	if got := r.summed(); got != [2]uint64{want, want} || sweeps != 3 {
		t.Errorf("got the sums %v after %d sweeps, want %d after 3", got, sweeps, want)
	}
}

func TestSketchesAreKeptOnlyWhileAskedForAndAsLongAsDetail(t *testing.T) {
	r := newEmptyReplica(t)
	r.run(initialize(numbering(2)))
	r.run(create("first", "https://a.test/", true))
	today, owner := uint32(r.now.Unix()/86400), clickrows.Owner(firstAccount)
	sight := func(register uint16, position uint64) {
		sketch := &pb.VisitorSketch{Position: position, Owner: owner, Day: today, Sketch: clickrows.Sketch{}.Append(register, 1)}
		batch := &pb.CountClicks{Stream: 1, Sequence: uint64(register), Visitors: []*pb.VisitorSketch{sketch}}
		r.run(&pb.Command{Kind: &pb.Command_CountClicks{CountClicks: batch}})
	}
	count := func(isOn bool) {
		r.run(&pb.Command{Kind: &pb.Command_ChangeAccount{ChangeAccount: &pb.ChangeAccount{Name: firstAccount, CountVisitors: &isOn}}})
	}
	stored := func() string {
		return viewed(r, func(view *store.View) (text string) {
			sum, _ := clickrows.Place(clickrows.SumPosition(owner))
			for _, sketch := range view.Visitors([]clickrows.Selection{{Slots: math.MaxUint16}, {Page: sum, Slots: 1}}, 0, today) {
				text += fmt.Sprintf("%x;", sketch)
			}
			return text
		})
	}
	sight(1, 1)
	count(true)
	sight(2, 1)
	sight(3, 1)
	sight(4, 2) // which is no link of the account's
	count(false)
	sight(5, 1)
	if got, want := stored(), "000201000301;000201000301;"; got != want {
		t.Errorf("got %s, want %s for the link and the account", got, want)
	}
	r.now = r.now.AddDate(0, 0, 91)
	isDue := must(r.SweepIsDue(r.now))
	if r.sweepNow(); !isDue || stored() != "" {
		t.Errorf("after 91 days, a sweep was due: %t, and left %s", isDue, stored())
	}
}
