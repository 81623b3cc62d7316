package service

import (
	"cmp"
	"context"
	"time"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/format"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// Export returns a page of records, oldest first. That is the order in which
// they must be imported, since of two links that match a path the older wins.
func (s *Service) Export(ctx context.Context, caller Caller, query link.Query) (link.RecordPage, error) {
	page, everyone := link.RecordPage{Records: []link.Record{}}, query.Account == link.AllAccounts
	if everyone {
		if err := caller.requireAdmin(); err != nil {
			return page, err
		}
		query.Account = ""
	}
	pages, err := newPager("export", query.Paging)
	if err != nil {
		return page, err
	}
	err = s.read(ctx, caller, func(at *site, view *store.View) error {
		wanted, err := s.newSelection(at, view, caller, query)
		if err != nil {
			return err
		}
		accounts, searched, room := []string{wanted.account}, pages.limit+1, pageBytes
		if everyone {
			accounts = append(each(view.Accounts(), (*pb.Account).GetName), "")
		}
		if wanted.filters() {
			searched = link.MaxSearchedLinks + 1
		}
		for stored := range view.OldestLinks(accounts, wanted.tag, pages.number(), searched) {
			if searched--; searched == 0 || len(page.Records) == pages.limit || room < 0 {
				page.NextCursor = pages.cursorAtNumber(stored.Position)
				break
			}
			if (everyone || !stored.Deleted) && wanted.matches(stored) {
				page.Records, room = append(page.Records, s.recordOf(at, view, stored)), room-answerSize(stored)
			}
		}
		return nil
	})
	if err == nil && query.Cursor == "" {
		err = s.auditExport(ctx, caller, query, everyone)
	}
	return page, err
}

// auditExport records an export once, at its first page.
func (s *Service) auditExport(ctx context.Context, caller Caller, query link.Query, everyone bool) error {
	if !format.OperationsAudited.In(s.config.State.Settings()) {
		return nil
	}
	operation := &pb.Audit{Action: "links.export", Target: cmp.Or(query.Account, caller.account)}
	if everyone {
		operation.Target = link.AllAccounts
	}
	_, err := s.proposeOneAs(ctx, caller, &pb.Command{Actor: caller.actor(), Kind: &pb.Command_Audit{Audit: operation}})
	return err
}

func (s *Service) recordOf(at *site, view *store.View, stored *pb.Link) link.Record {
	base := at.settings.BaseOf(stored.Domain)
	record := link.Record{Code: stored.Code, ShortURL: link.ShortURL(base, stored.Code), AnyCase: stored.AnyCase, Deleted: stored.Deleted}
	if stored.Domain != 0 {
		record.Domain = pb.HostOf(base)
	}
	if stored.Deleted {
		return record
	}
	orZero := func(millis int64) time.Time { return *cmp.Or(optionalTime(millis), &time.Time{}) }
	totals := view.ClickTotals(stored.Position)
	record.LongURL, record.Account, record.CreatedBy = stored.LongUrl, stored.Account, stored.CreatedBy
	record.CreatedAt, record.StartsAt, record.ExpiresAt = orZero(stored.CreatedAt), orZero(stored.StartsAt), orZero(stored.ExpiresAt)
	record.Disabled, record.Moderation, record.Title, record.Tags = stored.Disabled, stored.Moderation.Word(), stored.Title, stored.Tags
	record.RedirectStatus, record.ForwardQuery, record.PasswordHash = int(stored.RedirectStatus), stored.ForwardQuery, stored.PasswordHash
	record.MaxClicks, record.ClicksUsed = int32(stored.MaxClicks), int32(stored.ClicksUsed)
	// Neither the blocklist nor a suspension moves with the link, which must not come back to life without them.
	if s.config.State.Marks(view, stored)&link.MarkBlocked != 0 {
		record.Moderation = link.StatusBlocked
	}
	record.ClicksTotal, record.BotClicksTotal = int64(totals.Clicks), int64(totals.Bots)
	return record
}
