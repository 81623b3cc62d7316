package fsm

import (
	"cmp"
	"slices"
	"time"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/format"
	"github.com/skifflinks/skiff/link"
)

// rankedLinks is twice what can be asked for, since a deleted link leaves a gap
// that only the next click on another can fill. It changes only with the format level.
const rankedLinks = 200

// countClicks applies a batch once. A node sends its batches one at a time, and repeats each until it is answered.
func (a *applier) countClicks(command *pb.CountClicks) *pb.Result {
	session := a.clientSession
	if command.Stream != session.ClickStream || command.Sequence > session.ClickSequence {
		session.ClickStream = command.Stream
		session.ClickSequence = command.Sequence
		a.addClicks(command.Pages)
		a.addVisitors(command.Visitors)
	}
	return &pb.Result{}
}

func (a *applier) addClicks(pages []*pb.ClickPage) {
	sums := accountSums{}
	isSummed := format.ClicksSummed.In(a.settings)
	rankings := map[uint32]*pb.Ranking{}
	var changed []uint32
	var ranking *pb.Ranking
	var owner uint32
	a.tx.AddClicks(pages, func(page *pb.ClickPage, row clickrows.Row) {
		if isSummed && page.Page >= a.progress.UnsummedPages {
			sums.addPage(page)
		}
		var totals [clickrows.PageLinks][]byte
		for slot, body := range row.Entries() {
			totals[slot] = body
		}
		owners := page.Owners
		for slot := range clickrows.Row(page.Totals).Entries() {
			if len(owners) == 0 {
				return
			}
			if ranking == nil || owner != owners[0] {
				owner = owners[0]
				if rankings[owner] == nil {
					rankings[owner] = a.tx.Ranking(owner)
				}
				ranking = rankings[owner]
			}
			owners = owners[1:]
			position := page.Page*clickrows.PageLinks + uint64(slot)
			moved := rank(ranking, position, clickrows.ReadTotals(totals[slot]).Clicks)
			if moved {
				changed = append(changed, owner)
			}
		}
	})
	sums.store(a.tx)
	slices.Sort(changed)
	for _, owner := range slices.Compact(changed) {
		a.tx.PutRanking(owner, rankings[owner])
	}
}

// addVisitors keeps a sketch only if its link's account counts visitors. The node that sent it knew only the owner.
func (a *applier) addVisitors(sketches []*pb.VisitorSketch) {
	if len(sketches) == 0 {
		return
	}
	accounts := map[uint32][]string{}
	for _, account := range a.settings.VisitorAccounts {
		owner := clickrows.Owner(account)
		accounts[owner] = append(accounts[owner], account)
	}
	type ownersDay struct{ owner, day uint32 }
	sums := map[ownersDay]clickrows.Sketch{}
	var order []ownersDay
	for _, sketch := range sketches {
		hasLink := func(account string) bool { return a.tx.LinkAt(account, sketch.Position) != nil }
		if !slices.ContainsFunc(accounts[sketch.Owner], hasLink) {
			continue
		}
		a.tx.AddVisitors(sketch.Day, sketch.Position, sketch.Sketch)
		sum := ownersDay{sketch.Owner, sketch.Day}
		if sums[sum] == nil {
			order = append(order, sum)
		}
		sums[sum] = sums[sum].Union(sketch.Sketch)
	}
	for _, sum := range order {
		a.tx.AddVisitors(sum.day, clickrows.SumPosition(sum.owner), sums[sum])
	}
}

// rank reports whether a link's new total changes the ranking. Totals only
// rise, so a link that is not among the first now can get there only by a click of its own.
func rank(ranking *pb.Ranking, position, clicks uint64) bool {
	if clicks == 0 || len(ranking.Clicks) == rankedLinks && clicks <= ranking.Clicks[rankedLinks-1] {
		return false
	}
	unrank(ranking, position)
	// The list falls, and a link goes behind those with as many clicks.
	descending := func(ranked, below uint64) int { return cmp.Compare(below, ranked) }
	place, _ := slices.BinarySearchFunc(ranking.Clicks, clicks-1, descending)
	kept := min(len(ranking.Clicks)+1, rankedLinks)
	ranking.Positions = slices.Insert(ranking.Positions, place, position)[:kept]
	ranking.Clicks = slices.Insert(ranking.Clicks, place, clicks)[:kept]
	return true
}

func unrank(ranking *pb.Ranking, position uint64) bool {
	place := slices.Index(ranking.Positions, position)
	if place >= 0 {
		ranking.Positions = slices.Delete(ranking.Positions, place, place+1)
		ranking.Clicks = slices.Delete(ranking.Clicks, place, place+1)
	}
	return place >= 0
}

// useClick takes one of a limited link's clicks, or refuses with Conflict. Only then is the visitor sent on.
func (a *applier) useClick(command *pb.LinkName) *pb.Result {
	stored := a.tx.Link(command.GetDomain(), command.GetCode())
	if stored == nil || stored.Exhausted() {
		return refuse(link.Conflict, "the link has no clicks left")
	}
	if stored.MaxClicks == 0 {
		return &pb.Result{}
	}
	stored.ClicksUsed++
	a.rewrite(stored)
	if stored.Exhausted() {
		a.noteEdit(stored)
	}
	return &pb.Result{}
}

// resendWindow, in milliseconds, outlasts a double click on a slow network.
const resendWindow = 30_000

// useClickOnce lets a form through again without a click. A browser drops the answer to the first when it sends the second.
func (a *applier) useClickOnce(command *pb.UseClickOnce) *pb.Result {
	earlier := a.tx.Receipt(command.Hash)
	if earlier != nil && a.progress.Time-earlier.Created.GetCreatedAt() < resendWindow {
		return &pb.Result{Replayed: true}
	}
	result := a.useClick(command.Link)
	if result.Refusal == nil {
		a.keepReceipt(command.Hash, nil, &pb.Created{CreatedAt: a.progress.Time})
	}
	return result
}

// detailHorizon returns the first hour whose detail is kept. It starts a day, so that days are rolled up whole.
func detailHorizon(settings *pb.Settings, now int64) int64 {
	return (now/int64(24*time.Hour/time.Millisecond) - settings.DetailDays()) * 24
}
