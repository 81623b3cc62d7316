package service

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/search"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// Skiff's own lists go by cursor, in the order of creation, at any size. The APIs of other shorteners promise numbered pages in
// several orders, with a total. That takes a pass over the account's links for each page.
const (
	// maxBrowsedLinks and maxBrowsedBytes bound one page.
	maxBrowsedLinks = 10_000
	maxBrowsedBytes = 4 * link.MaxBulkBodyBytes
	// maxSortedByDate is the most links whose unfiltered list is sorted by their dates. A longer one is in the order in which
	// the cluster got them, which differs only after an import, and needs no pass.
	maxSortedByDate = 20_000
	// sortedBytes is how much of a text decides its place.
	sortedBytes = 200
)

// Order is what links are sorted by.
type Order uint8

// The orders. Texts are compared in lower case.
const (
	ByCreation Order = iota
	ByCode
	ByLongURL
	ByTitle
	ByClicks
	ByClicksWithBots
	AtRandom
)

// Browsing selects a numbered page of the links of the caller's account.
type Browsing struct {
	// Text, Domain and CreatedBy are as in link.Query.
	Text, Domain, CreatedBy string
	With, Without           TagSet
	// CreatedFrom and CreatedTo are both included, and zero for no bound.
	CreatedFrom, CreatedTo           time.Time
	WithoutExhausted, WithoutExpired bool

	Order         Order
	Descending    bool
	Offset, Limit int
}

// TagSet is met by a link with any of its tags, in any letter case, or if All is set only by one with them all.
type TagSet struct {
	Tags []string
	All  bool
}

func (set TagSet) isMetBy(stored *pb.Link) bool {
	has := func(wanted string) bool {
		return slices.ContainsFunc(stored.Tags, func(tag string) bool { return strings.EqualFold(tag, wanted) })
	}
	if set.All {
		return set.Tags != nil && !slices.ContainsFunc(set.Tags, func(tag string) bool { return !has(tag) })
	}
	return slices.ContainsFunc(set.Tags, has)
}

// narrows reports whether matches can be false.
func (b *Browsing) narrows() bool {
	hasDates := !b.CreatedFrom.IsZero() || !b.CreatedTo.IsZero()
	return hasDates || b.With.Tags != nil || b.Without.Tags != nil || b.WithoutExhausted || b.WithoutExpired
}

func (b *Browsing) matches(stored *pb.Link, now int64) bool {
	// Those APIs give times in whole seconds.
	created := timeOf(stored.CreatedAt).Truncate(time.Second)
	switch {
	case b.With.Tags != nil && !b.With.isMetBy(stored), b.Without.isMetBy(stored):
		return false
	case created.Before(b.CreatedFrom), !b.CreatedTo.IsZero() && created.After(b.CreatedTo):
		return false
	case b.WithoutExhausted && stored.Exhausted():
		return false
	default:
		return !b.WithoutExpired || stored.ExpiresAt == 0 || stored.ExpiresAt > now
	}
}

// CountedLink is a link with the clicks that link.Link leaves out.
type CountedLink struct {
	link.Link
	BotClicks int64
}

// GetCountedLink is GetLink with those.
func (s *Service) GetCountedLink(ctx context.Context, caller Caller, domain, code string) (found CountedLink, err error) {
	err = s.read(ctx, caller, func(cat *catalog, view *store.View) error {
		stored, err := cat.find(view, caller, domain, code)
		if err == nil {
			found = s.describeCounted(cat, view, stored)
		}
		return err
	})
	return found, err
}

func (s *Service) describeCounted(cat *catalog, view *store.View, stored *pb.Link) CountedLink {
	return CountedLink{s.describe(cat, view, stored), int64(view.ClickTotals(stored.Position).Bots)}
}

// DefaultDomain returns the domain that the caller's calls mean when they name none.
func (s *Service) DefaultDomain(caller Caller) string {
	return cmp.Or(caller.defaultDomain, pb.HostOf(s.config.State.Settings().GetBaseUrl()))
}

// Browse returns a page, and how many links there are on all pages.
func (s *Service) Browse(ctx context.Context, caller Caller, query Browsing) (links []CountedLink, total int, err error) {
	err = s.read(ctx, caller, func(cat *catalog, view *store.View) error {
		filter, err := s.newLinkFilter(cat, view, caller, link.Query{Text: query.Text, Domain: query.Domain, CreatedBy: query.CreatedBy})
		if err != nil {
			return err
		}
		var positions []uint64
		if query.Order == ByCreation && !query.narrows() && !filter.narrowsList() {
			positions, total = s.pageByPosition(ctx, view, filter.lists, query)
		}
		if total <= maxSortedByDate {
			positions, total, err = s.pageBySorting(ctx, view, filter, query)
		}
		size := 0
		for _, position := range positions {
			// It may have been deleted since.
			if stored := view.LinkAt(caller.account, position); stored != nil {
				links = append(links, s.describeCounted(cat, view, stored))
				size += answerSize(stored)
			}
			if len(positions) > maxBrowsedLinks || size > maxBrowsedBytes {
				return link.Errorf(link.InvalidRequest, "the page would have %d links, which is too many at once; ask for 1000 at a time", len(positions))
			}
		}
		return err
	})
	return links, total, err
}

func (s *Service) pageByPosition(ctx context.Context, view *store.View, lists []store.List, query Browsing) (page []uint64, total int) {
	defer s.chargeSince(time.Now())
	selected := view.Select(ctx, lists, nil)
	if query.Descending {
		slices.Reverse(selected)
	}
	for _, selection := range selected {
		for slot := range byte(clickrows.PageLinks) {
			if query.Descending {
				slot = clickrows.PageLinks - 1 - slot
			}
			if !selection.Slots.Has(slot) {
				continue
			}
			if total >= query.Offset && len(page) < query.Limit {
				page = append(page, selection.Page*clickrows.PageLinks+uint64(slot))
			}
			total++
		}
	}
	return page, total
}

// place is where a link stands in an order.
type place struct {
	number   int64
	text     string
	position uint64
}

func placeOf(view *store.View, stored *pb.Link, order Order) place {
	at := place{position: stored.Position}
	fold := func(text string) string { return strings.Clone(strings.ToLower(text[:min(len(text), sortedBytes)])) }
	switch order {
	case ByCreation:
		at.number = stored.CreatedAt
	case ByCode:
		at.text = fold(stored.Code)
	case ByLongURL:
		at.text = fold(stored.LongUrl)
	case ByTitle:
		at.text = fold(stored.Title)
	case ByClicks:
		at.number = int64(view.ClickTotals(stored.Position).Clicks)
	case ByClicksWithBots:
		totals := view.ClickTotals(stored.Position)
		at.number = int64(totals.Clicks + totals.Bots)
	case AtRandom:
		at.number = rand.Int64() //nolint:gosec // The order is no secret.
	}
	return at
}

func (s *Service) pageBySorting(ctx context.Context, view *store.View, filter *linkFilter, query Browsing) (page []uint64, total int, _ error) {
	var first []place
	wanted := query.Offset + query.Limit
	keepFirst := func() {
		slices.SortFunc(first, func(a, b place) int {
			if query.Descending {
				a, b = b, a
			}
			return cmp.Or(cmp.Compare(a.number, b.number), cmp.Compare(a.text, b.text), cmp.Compare(a.position, b.position))
		})
		first = first[:min(len(first), wanted)]
	}
	scan, stop := s.newScan(ctx, search.NewSieve(view, filter.Criteria))
	defer stop()
	for stored := range scan.links(view, filter.lists, 0) {
		if scan.isOver {
			return nil, 0, link.Errorf(link.Unavailable,
				"sorting and counting the account's links took too long; search for fewer, or use GET /v1/links, which has pages at any size")
		}
		if !filter.matches(stored) || !query.matches(stored, filter.Now) {
			continue
		}
		total++
		if first = append(first, placeOf(view, stored, query.Order)); len(first) > 2*wanted+link.MaxPageSize {
			keepFirst()
		}
	}
	keepFirst()
	return mapSlice(first[min(len(first), query.Offset):], func(at place) uint64 { return at.position }), total, nil
}
