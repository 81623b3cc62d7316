package fsm

import (
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/pb"
)

func (a *applier) moveLinks(command *pb.MoveLinks) *pb.Result {
	for _, name := range []string{command.From, command.To} {
		if a.account(name) == nil {
			return refuseWith(pb.NoSuchAccount(name))
		}
	}
	if command.From == command.To {
		return &pb.Result{}
	}
	moved, next := a.nextLinks(command.From, command.Tag, command.Before)
	if moved == nil {
		return &pb.Result{}
	}
	var names []*pb.LinkName
	for _, stored := range moved {
		changed := proto.CloneOf(stored)
		changed.Account = command.To
		a.revise(changed, revisionOf(stored, changed))
		a.relist(stored, changed)
		names = append(names, stored.Name())
	}
	a.moveRanks(command.From, command.To, moved...)

	var changes changes
	if command.Tag != "" {
		changes.note("tag", command.Tag)
	}
	changes.note("account", command.To)
	changes.note("links", fmt.Sprint(len(moved)))
	event := &pb.Event{Action: "links.move", Target: command.From, Detail: changes.String(), Links: names}
	a.auditIn(event, command.From, command.To)
	return &pb.Result{Changed: uint64(len(moved)), Next: next}
}

// moveRanks takes links from one account's most clicked to another's. Their counts are kept by position, and stay.
func (a *applier) moveRanks(from, to string, moved ...*pb.Link) {
	oldOwner, newOwner := clickrows.Owner(from), clickrows.Owner(to)
	rankings := map[uint32]*pb.Ranking{oldOwner: a.tx.Ranking(oldOwner), newOwner: a.tx.Ranking(newOwner)}
	for _, stored := range moved {
		unrank(rankings[oldOwner], stored.Position)
		rank(rankings[newOwner], stored.Position, a.tx.ClickTotals(stored.Position).Clicks)
	}
	for _, owner := range slices.Sorted(maps.Keys(rankings)) {
		a.tx.PutRanking(owner, rankings[owner])
	}
}
