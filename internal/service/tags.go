package service

import (
	"cmp"
	"context"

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

// UpdateTag turns all of an account's links with a tag off or on, and counts those that changed.
func (s *Service) UpdateTag(
	ctx context.Context, caller Caller, account, tag string, disabled link.Change[bool],
) (changed int, unconfirmed link.Unconfirmed, err error) {
	account, scopeErr := caller.scope(ChangeAnyLink, account)
	tags, tagErr := link.CleanTags([]string{tag})
	if err := cmp.Or(scopeErr, tagErr); err != nil {
		return 0, nil, err
	}
	if !disabled.Set {
		return 0, nil, link.Errorf(link.InvalidRequest, "disabled is missing; send true or false")
	}
	return s.changeList(ctx, caller, account, tags[0], func(spelling string, before uint64) *pb.Command {
		command := &pb.ChangeTag{Account: account, Tag: spelling, Disabled: disabled.Value, Before: before}
		return &pb.Command{Kind: &pb.Command_ChangeTag{ChangeTag: command}}
	})
}

// changeList applies a command to one part after another of an account's links, or of those with a tag in any letter
// case, and counts those that changed.
func (s *Service) changeList(
	ctx context.Context, caller Caller, account, tag string, part func(spelling string, before uint64) *pb.Command,
) (changed int, unconfirmed link.Unconfirmed, err error) {
	var spellings []string
	err = s.read(ctx, caller, func(_ *catalog, view *store.View) (err error) {
		spellings, err = spellingsOf(view, account, tag)
		return err
	})
	if err != nil {
		return 0, nil, notWritten(err)
	}
	if spellings == nil {
		spellings = []string{tag} // the command still checks the rest of the request
	}
	unconfirmed, err = s.changeInSteps(ctx, caller, func(last *pb.Result) *pb.Command {
		changed += int(last.GetChanged())
		if last != nil && last.Next == 0 {
			spellings = spellings[1:]
		}
		if len(spellings) == 0 {
			return nil
		}
		return part(spellings[0], last.GetNext())
	})
	return changed, unconfirmed, err
}
