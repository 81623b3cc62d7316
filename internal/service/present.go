package service

import (
	"time"

	"github.com/skifflinks/skiff/internal/analytics/stats"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

func timeOf(millis int64) time.Time { return time.UnixMilli(millis).UTC() }

func timeOrZero(millis int64) time.Time {
	if millis == 0 {
		return time.Time{}
	}
	return timeOf(millis)
}

func optionalTime(millis int64) *time.Time {
	if millis == 0 {
		return nil
	}
	return new(timeOf(millis))
}

func (s *Service) statusOf(view *store.View, stored *pb.Link) link.Status {
	marks := s.config.State.Marks(view, stored)
	target := link.Target{StartsAt: stored.StartsAt, ExpiresAt: stored.ExpiresAt, Marks: marks}
	return target.Status(s.config.Now)
}

// describe is present with what only the state can tell.
func (s *Service) describe(cat *catalog, view *store.View, stored *pb.Link) link.Link {
	described := present(cat, stored, s.statusOf(view, stored))
	totals := view.ClickTotals(stored.Position)
	if totals.Clicks == 0 {
		return described
	}
	if totals.LastMinute == 0 {
		totals.LastMinute = view.LastClick(stored.Position)
	}
	described.ClicksTotal = int64(totals.Clicks)
	described.Clicks24h = stats.LastDay(view, stored.Position, s.config.Now())
	described.LastClickedAt = optionalTime(int64(totals.LastMinute) * time.Minute.Milliseconds())
	return described
}

func present(cat *catalog, stored *pb.Link, status link.Status) link.Link {
	base := cat.settings.BaseOf(stored.Domain)
	return link.Link{
		Code: stored.Code, Domain: pb.HostOf(base), ShortURL: link.ShortURL(base, stored.Code),
		LongURL: stored.LongUrl, Status: status,
		Account: stored.Account, CreatedBy: stored.CreatedBy, CreatedByID: stored.CreatedById,
		CreatedAt: timeOf(stored.CreatedAt),
		StartsAt:  optionalTime(stored.StartsAt), ExpiresAt: optionalTime(stored.ExpiresAt),
		Title: stored.Title, Tags: append([]string{}, stored.Tags...), RedirectStatus: stored.Status(),
		Disabled: stored.Disabled, Moderation: stored.Moderation.Word(),
		ForwardQuery: stored.ForwardQuery, HasPassword: stored.PasswordHash != "",
		MaxClicks: pointerIf(stored.MaxClicks != 0, int32(stored.MaxClicks)), ClicksUsed: int32(stored.ClicksUsed),
		Editable: stored.Editable, Rules: stored.ShownRules(), ForwardPath: stored.ForwardPath,
	}
}
