package service

import (
	"context"
	"math/bits"
	"strings"
	"time"

	"github.com/skifflinks/skiff/internal/analytics/stats"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// Totals are those of some links, over their whole lives.
type Totals struct{ Links, Clicks, BotClicks int64 }

func totalsOf(ctx context.Context, view *store.View, lists []store.List) (totals Totals, err error) {
	links := view.Select(ctx, lists, nil)
	for _, selection := range links {
		totals.Links += int64(bits.OnesCount16(uint16(selection.Slots)))
	}
	totals.Clicks, totals.BotClicks, err = stats.Clicks(ctx, view, links)
	return totals, err
}

// AccountTotals are those of the links that the caller's account has now.
func (s *Service) AccountTotals(ctx context.Context, caller Caller) (totals Totals, err error) {
	err = s.read(ctx, caller, func(_ *catalog, view *store.View) (err error) {
		defer s.chargeSince(time.Now())
		totals, err = totalsOf(ctx, view, []store.List{{Account: caller.account}})
		return err
	})
	return totals, err
}

// TagTotals is a tag, as ListTags names it.
type TagTotals struct {
	Name string
	Totals
}

// AllTags returns every tag of the caller's account that contains a text, in any letter case. Their totals are zero unless
// they are asked for.
func (s *Service) AllTags(ctx context.Context, caller Caller, text string, withTotals bool) (tags []TagTotals, err error) {
	err = s.read(ctx, caller, func(_ *catalog, view *store.View) error {
		defer s.chargeSince(time.Now())
		for name := range view.Tags(caller.account, "") {
			if ctx.Err() != nil {
				return link.Errorf(link.Unavailable, "the account has too many tags to list at once; GET /v1/tags has them in pages")
			}
			if !strings.Contains(strings.ToLower(name), strings.ToLower(text)) {
				continue
			}
			lists := listsUnder(view, caller.account, name)
			if lists == nil {
				continue
			}
			tag := TagTotals{Name: name}
			if withTotals {
				if tag.Totals, err = totalsOf(ctx, view, lists); err != nil {
					return err
				}
			}
			tags = append(tags, tag)
		}
		return nil
	})
	return tags, err
}
