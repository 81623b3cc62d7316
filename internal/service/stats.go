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
func (s *Service) Stats(ctx context.Context, caller Caller, domain, code string, query link.StatsQuery) (result link.Stats, err error) {
	span, err := stats.ParseSpan(query, s.config.Now())
	if err != nil {
		return result, err
	}
	err = s.read(ctx, caller, func(at *site, view *store.View) error {
		stored, err := at.find(view, caller, domain, code)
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
	top, limit := []link.Link{}, cmp.Or(limit, defaultTopLinks)
	if limit < 1 || limit > link.MaxTopLinks {
		return nil, link.Errorf(link.InvalidRequest, "limit is %d; use 1 to %d", limit, link.MaxTopLinks)
	}
	err := s.read(ctx, caller, func(at *site, view *store.View) error {
		wanted, err := s.newSelection(at, view, caller, link.Query{Account: account})
		if err != nil {
			return err
		}
		for _, position := range view.Ranking(clickrows.Owner(wanted.account)).Positions {
			if stored := view.LinkAt(wanted.account, position); stored != nil {
				if top = append(top, s.describe(at, view, stored)); len(top) == limit {
					break
				}
			}
		}
		return nil
	})
	return top, err
}
