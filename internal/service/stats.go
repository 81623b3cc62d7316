package service

import (
	"cmp"
	"context"
	"time"

	"github.com/skifflinks/skiff/internal/admission"
	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/analytics/stats"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

const defaultTopLinks = 10

// Stats returns a link's statistics.
func (s *Service) Stats(
	ctx context.Context, caller Caller, domain, code string, query link.StatsQuery,
) (result link.Stats, err error) {
	span, err := stats.ParseSpan(query, s.config.Now())
	if err != nil {
		return result, err
	}
	err = s.read(ctx, caller, func(cat *catalog, view *store.View) error {
		stored, err := cat.find(view, caller, domain, code)
		if err == nil {
			began := time.Now()
			result, err = stats.Read(view, stored.Position, span)
			s.config.Admission.Charge(admission.BulkRead, time.Since(began))
		}
		return err
	})
	return result, err
}

// TopLinks returns an account's most clicked links, most first. The account "" is the caller's.
func (s *Service) TopLinks(ctx context.Context, caller Caller, account string, limit int) ([]link.Link, error) {
	top := []link.Link{}
	limit = cmp.Or(limit, defaultTopLinks)
	if limit < 1 || limit > link.MaxTopLinks {
		return nil, link.Errorf(link.InvalidRequest, "limit is %d; use 1 to %d", limit, link.MaxTopLinks)
	}
	err := s.read(ctx, caller, func(cat *catalog, view *store.View) error {
		filter, err := s.newLinkFilter(cat, view, caller, link.Query{Account: account})
		if err != nil {
			return err
		}
		for _, position := range view.Ranking(clickrows.Owner(filter.account)).Positions {
			stored := view.LinkAt(filter.account, position)
			if stored == nil {
				continue
			}
			top = append(top, s.describe(cat, view, stored))
			if len(top) == limit {
				break
			}
		}
		return nil
	})
	return top, err
}
