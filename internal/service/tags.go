package service

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// maxTagSpellings bounds the lists that one tag stands for.
const maxTagSpellings = 256

// spellingsOf returns each way in which an account's links have a tag. For no tag it returns "", which is all links.
func spellingsOf(view *store.View, account, tag string) (spellings []string, err error) {
	if tag == "" {
		return []string{""}, nil
	}
	for spelling := range view.TagSpellings(account, tag) {
		if len(spellings) == maxTagSpellings {
			return nil, link.Errorf(link.Conflict,
				"the account's links spell the tag %q in over %d mixes of capitals; find them with a search, and give them one", tag, maxTagSpellings)
		}
		spellings = append(spellings, spelling)
	}
	return spellings, nil
}

func listsOf(account string, spellings []string) []store.List {
	return mapSlice(spellings, func(spelling string) store.List { return store.List{Account: account, Tag: spelling} })
}

func cleanTag(tag string) (string, error) {
	tags, err := link.CleanTags([]string{tag})
	if err != nil {
		return "", err
	}
	return tags[0], nil
}

// ListTags returns a page of an account's tags. Each stands under the spelling of it that comes first in the order of
// bytes, so capitals come first. A page ends early if its tags have very many links.
func (s *Service) ListTags(ctx context.Context, caller Caller, account, text string, paging link.Paging) (link.TagPage, error) {
	page := link.TagPage{Tags: []link.Tag{}}
	account, scopeErr := caller.scope(ReadLinks, account)
	pages, err := newPager("tags", paging)
	if err := cmp.Or(scopeErr, err); err != nil {
		return page, err
	}
	err = s.read(ctx, caller, func(_ *catalog, view *store.View) error {
		if view.Account(account) == nil {
			return pb.NoSuchAccount(account)
		}
		began := time.Now()
		defer s.chargeSince(began)
		passed, wanted := pages.place, wordsOf(text)
		for name := range view.Tags(account, pages.place) {
			if len(page.Tags) == pages.limit || time.Since(began) > link.SearchTimeout {
				page.NextCursor = pages.cursorAt(passed)
				break
			}
			passed = name
			if !wanted.areIn(name) {
				continue
			}
			lists := listsUnder(view, account, name)
			if lists == nil {
				continue
			}
			totals, err := totalsOf(ctx, view, lists)
			if err != nil {
				return err
			}
			page.Tags = append(page.Tags, link.Tag{Name: name, Links: totals.Links, Clicks: totals.Clicks})
		}
		return nil
	})
	return page, err
}

// listsUnder returns the lists of all the spellings of a tag, or nil unless the tag stands under this one.
func listsUnder(view *store.View, account, spelling string) []store.List {
	spellings := slices.Collect(view.TagSpellings(account, spelling))
	if len(spellings) == 0 || spelling != slices.Min(spellings) {
		return nil
	}
	return listsOf(account, spellings)
}

// UpdateTag makes one change to all of an account's links with a tag. With a limit it stops after about that many.
func (s *Service) UpdateTag(
	ctx context.Context, caller Caller, account, tag string, patch link.TagPatch, paging link.Paging,
) (link.Progress, link.Unconfirmed, error) {
	account, scopeErr := caller.scope(ChangeAnyLink, account)
	tag, tagErr := cleanTag(tag)
	switch err := cmp.Or(scopeErr, tagErr); {
	case err != nil:
		return link.Progress{}, nil, err
	case patch == link.TagPatch{}:
		return link.Progress{}, nil, link.Errorf(link.InvalidRequest, "disabled is missing; send true or false, or else a name")
	case patch == link.TagPatch{Account: patch.Account}:
		return s.MoveLinks(ctx, caller, account, tag, patch.Account.Value, paging)
	case patch == link.TagPatch{Name: patch.Name}:
		name, err := cleanTag(patch.Name.Value)
		if err != nil {
			return link.Progress{}, nil, err
		}
		return s.renameTag(ctx, caller, account, tag, name, paging)
	case patch != link.TagPatch{Disabled: patch.Disabled}:
		return link.Progress{}, nil, link.Errorf(link.InvalidRequest, "disabled, name and account are different changes; send one at a time")
	}
	return s.changeList(ctx, caller, listChange{account: account, tag: tag, part: func(spelling string, before uint64) *pb.Command {
		command := &pb.ChangeTag{Account: account, Tag: spelling, Disabled: patch.Disabled.Value, Before: before}
		return &pb.Command{Kind: &pb.Command_ChangeTag{ChangeTag: command}}
	}}, paging)
}

// RemoveTag is UpdateTag for taking the tag off its links.
func (s *Service) RemoveTag(
	ctx context.Context, caller Caller, account, tag string, paging link.Paging,
) (link.Progress, link.Unconfirmed, error) {
	account, scopeErr := caller.scope(ChangeAnyLink, account)
	tag, tagErr := cleanTag(tag)
	if err := cmp.Or(scopeErr, tagErr); err != nil {
		return link.Progress{}, nil, err
	}
	return s.renameTag(ctx, caller, account, tag, "", paging)
}

// renameTag takes "" for no name.
func (s *Service) renameTag(
	ctx context.Context, caller Caller, account, tag, name string, paging link.Paging,
) (link.Progress, link.Unconfirmed, error) {
	var alike []string
	prepare := func(view *store.View) error {
		for _, webhook := range view.Webhooks(account) {
			if strings.EqualFold(webhook.Tag, tag) && !strings.EqualFold(tag, name) {
				return link.Errorf(link.Conflict,
					"the webhook %s listens to this tag, and would hear nothing more; have a manager replace or delete it first", webhook.Id)
			}
		}
		alike = slices.Collect(view.TagSpellings(account, tag))
		if name != "" {
			alike = slices.AppendSeq(alike, view.TagSpellings(account, name))
		}
		return nil
	}
	part := func(spelling string, before uint64) *pb.Command {
		command := &pb.RenameTag{Account: account, Tag: spelling, Name: name, Alike: alike, Before: before}
		return &pb.Command{Kind: &pb.Command_RenameTag{RenameTag: command}}
	}
	return s.changeList(ctx, caller, listChange{account: account, tag: tag, except: name, prepare: prepare, part: part}, paging)
}
