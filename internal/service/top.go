package service

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/analytics/stats"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

const defaultTopLinks = 10

// TopLinks returns the most clicked links of a scope, most first.
func (s *Service) TopLinks(ctx context.Context, caller Caller, query link.TopQuery) ([]link.Link, error) {
	top := []link.Link{}
	limit := cmp.Or(query.Limit, defaultTopLinks)
	if limit < 1 || limit > link.MaxTopLinks {
		return nil, link.Errorf(link.InvalidRequest, "limit is %d; use 1 to %d", limit, link.MaxTopLinks)
	}
	var span *stats.Span
	if query.From != "" || query.To != "" {
		parsed, err := stats.ParseSpan(link.StatsQuery{From: query.From, To: query.To, TZ: query.TZ}, s.config.Now())
		if err != nil {
			return nil, err
		}
		span = &parsed
	}
	err := s.read(ctx, caller, func(cat *catalog, view *store.View) error {
		filter, err := s.newScopeFilter(cat, view, caller, query.Scope)
		if err != nil {
			return err
		}
		var ranked []rankedLink
		if span == nil && query.Tag == "" && query.Domain == "" {
			ranked = storedRankings(view, filter.lists)
		} else if ranked, err = s.rankAnew(ctx, view, filter, span, limit); err != nil {
			return err
		}
		slices.SortStableFunc(ranked, func(a, b rankedLink) int { return cmp.Compare(b.Clicks, a.Clicks) })
		for i := 0; i < len(ranked) && len(top) < limit; i++ {
			// It may have left its account since it was ranked.
			stored := view.LinkAt(ranked[i].account, ranked[i].Position)
			if stored == nil {
				continue
			}
			described := s.describe(cat, view, stored)
			if span != nil {
				described.ClicksInSpan = int64(ranked[i].Clicks)
			}
			top = append(top, described)
		}
		return nil
	})
	return top, err
}

type rankedLink struct {
	account string
	stats.Ranked
}

func storedRankings(view *store.View, lists []store.List) (ranked []rankedLink) {
	for _, list := range lists {
		ranking := view.Ranking(clickrows.Owner(list.Account))
		for i, position := range ranking.Positions {
			ranked = append(ranked, rankedLink{list.Account, stats.Ranked{Position: position, Clicks: ranking.Clicks[i]}})
		}
	}
	return ranked
}

// rankAnew returns the first of each account that a filter has.
func (s *Service) rankAnew(
	ctx context.Context, view *store.View, filter *linkFilter, span *stats.Span, limit int,
) (ranked []rankedLink, err error) {
	defer s.chargeSince(time.Now())
	byAccount := map[string][]store.List{}
	for _, list := range filter.lists {
		byAccount[list.Account] = append(byAccount[list.Account], list)
	}
	for _, account := range slices.Sorted(maps.Keys(byAccount)) {
		top, err := stats.Top(ctx, view, view.Select(ctx, byAccount[account], filter.Domain), span, limit)
		if err != nil {
			return nil, err
		}
		for _, place := range top {
			ranked = append(ranked, rankedLink{account, place})
		}
	}
	return ranked, nil
}
