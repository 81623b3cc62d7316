package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// linksPerStep is about how many links the state machine takes in one command.
const linksPerStep = 256

// listChange is a change to all an account's links, or to those with a tag in any letter case.
type listChange struct {
	account, tag string
	// except is a spelling whose links need no change, or "".
	except string
	// prepare may be nil. It reads what part needs, and may refuse.
	prepare func(*store.View) error
	// part returns the command for the links of one spelling from a position down.
	part func(spelling string, before uint64) *pb.Command
}

// changeList applies one part of a change after another, until it is finished or has passed the limit.
// A cursor is a position and a spelling, and spellings are taken in order.
func (s *Service) changeList(
	ctx context.Context, caller Caller, change listChange, paging link.Paging,
) (progress link.Progress, unconfirmed link.Unconfirmed, err error) {
	pages, err := newPager("change "+change.account+" "+change.tag, link.Paging{Cursor: paging.Cursor})
	if paging.Limit < 0 {
		err = link.Errorf(link.InvalidRequest, "limit is %d; use 1 or more, or leave it out", paging.Limit)
	}
	if err != nil {
		return progress, nil, err
	}
	position, from, _ := strings.Cut(pages.place, " ")
	before, _ := strconv.ParseUint(position, 10, 64) // the first call has no place
	spellings, err := s.spellingsLeft(ctx, caller, change, from)
	if err != nil {
		return progress, nil, notWritten(err)
	}
	if spellings[0] != from {
		before = 0
	}
	passed := 0
	unconfirmed, err = s.changeInSteps(ctx, caller, func(last *pb.Result) *pb.Command {
		if last != nil {
			progress.Changed += int(last.Changed)
			before = last.Next
			if before == 0 {
				spellings = spellings[1:]
			} else {
				passed += linksPerStep
			}
		}
		if len(spellings) == 0 || paging.Limit != 0 && passed >= paging.Limit {
			return nil
		}
		return change.part(spellings[0], before)
	})
	if err != nil || len(spellings) == 0 {
		return progress, unconfirmed, err
	}
	progress.NextCursor = pages.cursorAt(fmt.Sprint(before, " ", spellings[0]))
	err = s.config.State.Read(func(view *store.View) {
		for _, list := range listsOf(change.account, spellings) {
			progress.Remaining += view.CountLinks(list, before)
			before = 0
		}
	})
	return progress, unconfirmed, err
}

// spellingsLeft returns those from one on, in order. There is always one, since a command also checks the rest of the request.
func (s *Service) spellingsLeft(ctx context.Context, caller Caller, change listChange, from string) (spellings []string, err error) {
	err = s.read(ctx, caller, func(_ *catalog, view *store.View) (err error) {
		if spellings, err = spellingsOf(view, change.account, change.tag); err != nil || change.prepare == nil {
			return err
		}
		return change.prepare(view)
	})
	spellings = slices.DeleteFunc(spellings, func(spelling string) bool {
		return spelling < from || spelling != "" && spelling == change.except
	})
	slices.Sort(spellings)
	if len(spellings) == 0 {
		spellings = []string{cmp.Or(from, change.tag)}
	}
	return spellings, err
}
