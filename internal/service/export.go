package service

import (
	"cmp"
	"context"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/format"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// Export returns a page of records, oldest first. That is the order in which
// they must be imported, since of two links that match a path the older wins.
func (s *Service) Export(ctx context.Context, caller Caller, query link.Query) (link.RecordPage, error) {
	page := link.RecordPage{Records: []link.Record{}}
	allAccounts := query.Account == link.AllAccounts
	pages, err := newPager("export", query.Paging)
	if err != nil {
		return page, err
	}
	err = s.read(ctx, caller, func(cat *catalog, view *store.View) error {
		filter, err := s.newLinkFilter(cat, view, caller, query)
		if err != nil {
			return err
		}
		if allAccounts && query.Tag == "" {
			filter.lists = append(filter.lists, store.List{}) // the deleted codes
		}
		// One link more is read than may be used, to learn where the next page starts.
		maxScanned := pages.limit + 1
		if filter.narrowsList() {
			maxScanned = link.MaxSearchedLinks + 1
		}
		scanned := 0
		bytesLeft := pageBytes
		for stored := range view.OldestLinks(filter.lists, pages.number(), maxScanned) {
			scanned++
			isFull := len(page.Records) == pages.limit || bytesLeft < 0
			if isFull || scanned == maxScanned {
				page.NextCursor = pages.cursorAtNumber(stored.Position)
				break
			}
			isVisible := allAccounts || !stored.Deleted
			if isVisible && filter.matches(stored) {
				page.Records = append(page.Records, s.recordOf(cat, view, stored))
				bytesLeft -= answerSize(stored)
			}
		}
		return nil
	})
	if err == nil && query.Cursor == "" {
		err = s.auditExport(ctx, caller, query)
	}
	return page, err
}

// auditExport records an export once, at its first page.
func (s *Service) auditExport(ctx context.Context, caller Caller, query link.Query) error {
	if !format.OperationsAudited.In(s.config.State.Settings()) {
		return nil
	}
	operation := &pb.Audit{Action: "links.export", Target: cmp.Or(query.Account, caller.account)}
	command := &pb.Command{Actor: caller.actor(), Kind: &pb.Command_Audit{Audit: operation}}
	_, err := s.proposeOneAs(ctx, caller, command)
	return err
}

func (s *Service) recordOf(cat *catalog, view *store.View, stored *pb.Link) link.Record {
	base := cat.settings.BaseOf(stored.Domain)
	record := link.Record{
		Code: stored.Code, ShortURL: link.ShortURL(base, stored.Code), AnyCase: stored.AnyCase, Deleted: stored.Deleted,
		ForwardPath: stored.ForwardPath,
	}
	if stored.Domain != 0 {
		record.Domain = pb.HostOf(base)
	}
	if stored.Deleted {
		return record
	}
	totals := view.ClickTotals(stored.Position)
	record.LongURL = stored.LongUrl
	record.Account = stored.Account
	record.CreatedBy = stored.CreatedBy
	record.CreatedAt = timeOrZero(stored.CreatedAt)
	record.StartsAt = timeOrZero(stored.StartsAt)
	record.ExpiresAt = timeOrZero(stored.ExpiresAt)
	record.Disabled = stored.Disabled
	record.Moderation = stored.Moderation.Word()
	record.Title = stored.Title
	record.Tags = stored.Tags
	record.RedirectStatus = int(stored.RedirectStatus)
	record.ForwardQuery = stored.ForwardQuery
	record.PasswordHash = stored.PasswordHash
	record.MaxClicks = int32(stored.MaxClicks)
	record.ClicksUsed = int32(stored.ClicksUsed)
	record.Editable = stored.Editable
	if len(stored.Rules) > 0 {
		record.Rules = stored.ShownRules()
		record.HasRedirectRules = true
	}
	// Neither the blocklist nor a suspension moves with the link, which must not come back to life without them.
	if s.config.State.Marks(view, stored)&link.MarkBlocked != 0 {
		record.Moderation = link.StatusBlocked
	}
	record.ClicksTotal = int64(totals.Clicks)
	record.BotClicksTotal = int64(totals.Bots)
	return record
}
