package service

import (
	"cmp"
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// ListAudit returns a page of the events that concern an account, which may be empty. The account "" is the whole
// cluster for an admin, and for anyone else their own.
func (s *Service) ListAudit(
	ctx context.Context, caller Caller, account, text string, paging link.Paging,
) (link.AuditPage, error) {
	page := link.AuditPage{Events: []link.Event{}}
	var scopeErr error
	if account != "" || !caller.can(ReadCluster, theCluster) {
		account, scopeErr = caller.scope(ReadTeam, account)
	}
	pages, err := newPager("audit", paging)
	if err := cmp.Or(scopeErr, err); err != nil {
		return page, err
	}
	err = s.read(ctx, caller, func(_ *catalog, view *store.View) error {
		if account != "" && view.Account(account) == nil {
			return pb.NoSuchAccount(account)
		}
		last := s.config.State.Progress().LastEvent
		first := min(cmp.Or(pages.number(), last), last)
		bytesLeft := pageBytes
		wanted, began := wordsOf(text), time.Now()
		defer s.chargeSince(began)
		for id := first; id > 0; id-- {
			event := view.Event(id)
			// A sweep may run beside this read, so the trail's start is read after the event.
			if event == nil && id <= view.Progress().LastSweptEvent {
				break
			}
			isSpent := first-id == link.MaxSearchedLinks || id < first && time.Since(began) > link.SearchTimeout
			if len(page.Events) == pages.limit || bytesLeft < 0 || isSpent {
				page.NextCursor = pages.cursorAtNumber(id)
				break
			}
			actor := event.GetActor()
			isWanted := wanted.areIn(event.GetAction(), event.GetTarget(), event.GetDetail(), actor.GetAccount(), actor.GetKey())
			if isWanted && (account == "" || concerns(event, account)) {
				bytesLeft -= proto.Size(event)
				page.Events = append(page.Events, presentEvent(event))
			}
		}
		return nil
	})
	return page, err
}

func concerns(event *pb.Event, account string) bool {
	return event.GetActor().GetAccount() == account || slices.Contains(event.GetAccounts(), account)
}

func presentEvent(event *pb.Event) link.Event {
	return link.Event{
		Time: timeOf(event.GetTime()), Account: event.GetActor().GetAccount(), Key: event.GetActor().GetKey(),
		Action: event.GetAction(), Target: event.GetTarget(), Detail: event.GetDetail(),
	}
}
