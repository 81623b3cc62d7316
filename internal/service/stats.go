package service

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/skifflinks/skiff/internal/admission"
	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/analytics/stats"
	"github.com/skifflinks/skiff/internal/pb"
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
		accounts, err := accountsOf(view, caller, account)
		if err != nil {
			return err
		}
		for _, place := range mergeRankings(view, accounts) {
			if stored := view.LinkAt(place.account, place.position); stored != nil {
				top = append(top, s.describe(cat, view, stored))
			}
			if len(top) == limit {
				break
			}
		}
		return nil
	})
	return top, err
}

type rankedLink struct {
	account          string
	position, clicks uint64
}

// mergeRankings returns the most clicked first. Some of them may have left their account since.
func mergeRankings(view *store.View, accounts []*pb.Account) (ranked []rankedLink) {
	for _, account := range accounts {
		ranking := view.Ranking(clickrows.Owner(account.Name))
		for i, position := range ranking.Positions {
			ranked = append(ranked, rankedLink{account.Name, position, ranking.Clicks[i]})
		}
	}
	slices.SortStableFunc(ranked, func(a, b rankedLink) int { return cmp.Compare(b.clicks, a.clicks) })
	return ranked
}
