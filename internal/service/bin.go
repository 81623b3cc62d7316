package service

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/format"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// DeleteLink moves a link to the bin or, if permanent is set, removes it for good, also from there. Its code stays taken.
// Below format level 2 there is no bin.
func (s *Service) DeleteLink(ctx context.Context, caller Caller, domain, code string, permanent bool) (link.Unconfirmed, error) {
	if err := caller.may(WriteLinks, caller.account); err != nil {
		return nil, err
	}
	hasBin := func() bool { return format.LinksBinned.In(s.config.State.Settings()) }
	if permanent && !hasBin() {
		// This node may not have heard that the level was raised.
		if err := s.barrier(ctx, caller); err != nil {
			return nil, notWritten(err)
		}
	}
	_, unconfirmed, err := s.changeLink(ctx, caller, domain, code, &pb.ChangeLink{Delete: true, Permanent: permanent && hasBin()})
	return unconfirmed, err
}

// RestoreLink brings a link back from the bin as it was, and returns it. A link that is not deleted is left alone.
func (s *Service) RestoreLink(ctx context.Context, caller Caller, domain, code string) (link.Link, link.Unconfirmed, error) {
	if err := caller.may(WriteLinks, caller.account); err != nil {
		return link.Link{}, nil, err
	}
	name, err := s.nameOf(ctx, caller, domain, code)
	if err != nil {
		return link.Link{}, nil, err
	}
	return s.describeChanged(s.change(ctx, caller, &pb.Command{Kind: &pb.Command_RestoreLink{RestoreLink: name}}))
}

// ListBin returns a page of the links that can be restored. The account "" is the caller's.
func (s *Service) ListBin(ctx context.Context, caller Caller, account, text string, paging link.Paging) (link.BinPage, error) {
	page := link.BinPage{Deleted: []link.DeletedLink{}}
	account, scopeErr := caller.scope(ReadLinks, account)
	pages, err := newPager("bin", paging)
	if err := cmp.Or(scopeErr, err); err != nil {
		return page, err
	}
	var before store.BinPlace
	_, _ = fmt.Sscan(pages.place, &before.DeletedAt, &before.Position) // the first page has no place
	err = s.read(ctx, caller, func(cat *catalog, view *store.View) error {
		if view.Account(account) == nil {
			return pb.NoSuchAccount(account)
		}
		bytesLeft := pageBytes
		wanted, began := wordsOf(text), time.Now()
		defer s.chargeSince(began)
		for tombstone := range view.Bin(account, before) {
			stored, deletedAt := tombstone.Restorable(s.config.Now().UnixMilli()), tombstone.Binned.DeletedAt
			if stored == nil {
				break // the rest wait to be swept too
			}
			if len(page.Deleted) == pages.limit || bytesLeft < 0 || time.Since(began) > link.SearchTimeout {
				page.NextCursor = pages.cursorAt(fmt.Sprint(deletedAt, stored.Position+1))
				break
			}
			// It may have been restored, moved and deleted again since the bin was opened.
			if stored.Account == account && wanted.areIn(append([]string{stored.Code, stored.Title, stored.LongUrl}, stored.Tags...)...) {
				bytesLeft -= answerSize(stored)
				page.Deleted = append(page.Deleted, link.DeletedLink{
					Link: s.describe(cat, view, stored), DeletedAt: timeOf(deletedAt), RestorableUntil: timeOf(deletedAt + pb.BinLifetime),
				})
			}
		}
		return nil
	})
	return page, err
}
