package service

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/skifflinks/skiff/internal/admission"
	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/analytics/stats"
	"github.com/skifflinks/skiff/internal/storage/format"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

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
		if err != nil {
			return err
		}
		defer s.chargeSince(time.Now())
		if result, err = stats.Read(view, stored.Position, span); err == nil {
			result.Visitors, err = stats.Visitors(ctx, view, stats.Only(stored.Position), span)
		}
		return err
	})
	return result, err
}

// GroupStats is Stats for the links of a scope together.
func (s *Service) GroupStats(ctx context.Context, caller Caller, scope link.Scope, query link.StatsQuery) (result link.Stats, err error) {
	span, err := stats.ParseSpan(query, s.config.Now())
	if err != nil {
		return result, err
	}
	err = s.read(ctx, caller, func(cat *catalog, view *store.View) error {
		defer s.chargeSince(time.Now())
		filter, err := s.newScopeFilter(cat, view, caller, scope)
		if err != nil {
			return err
		}
		var links []clickrows.Selection
		if scope.Tag == "" && scope.Domain == "" {
			links = s.sumsOf(cat, view, filter.lists)
		}
		if links == nil {
			links = view.Select(ctx, filter.lists, filter.Domain)
		}
		if result, err = stats.ReadGroup(ctx, view, links, span); err == nil {
			result.Visitors, err = stats.Visitors(ctx, view, links, span)
		}
		return err
	})
	return result, err
}

// chargeSince tells admission what a report has cost, which its request does not show.
func (s *Service) chargeSince(began time.Time) {
	s.config.Admission.Charge(admission.BulkRead, time.Since(began))
}

func (s *Service) newScopeFilter(cat *catalog, view *store.View, caller Caller, scope link.Scope) (*linkFilter, error) {
	return s.newLinkFilter(cat, view, caller, link.Query{Account: scope.Account, Tag: scope.Tag, Domain: scope.Domain})
}

// sumsOf selects the sums that stand for some accounts' whole lists. It returns nil if their links must be added up
// instead: the sums are not complete yet, or another account shares an owner with one of these.
func (s *Service) sumsOf(cat *catalog, view *store.View, lists []store.List) (sums []clickrows.Selection) {
	if !format.ClicksSummed.In(cat.settings) || s.config.State.Progress().UnsummedPages > 0 {
		return nil
	}
	wanted, owners := map[string]bool{}, map[uint32]bool{}
	for _, list := range lists {
		wanted[list.Account] = true
		owners[clickrows.Owner(list.Account)] = true
	}
	for _, account := range view.Accounts() {
		if owners[clickrows.Owner(account.Name)] && !wanted[account.Name] {
			return nil
		}
	}
	for _, owner := range slices.Sorted(maps.Keys(owners)) {
		sums = append(sums, stats.Only(clickrows.SumPosition(owner))...)
	}
	return sums
}
