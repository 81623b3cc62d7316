package service

import (
	"context"
	"fmt"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

const maxSuggestions = 3

// explainTaken adds to the refusal of an alias what the caller can do about it, as far as this node can tell.
func (s *Service) explainTaken(ctx context.Context, caller Caller, asked *pb.Link, refusal error) error {
	// Without the leader, a suggestion is only likelier to be taken.
	if err := s.barrier(ctx, caller); isDenial(err) {
		return refusal
	}
	explained := link.Errorf(link.AliasTaken, "%v", refusal)
	err := s.readLocal(func(cat *catalog, view *store.View) error {
		if binned := view.Record(asked.Domain, asked.Code).GetBinned().GetLink(); caller.canSee(binned) {
			explained = inTheBin(link.AliasTaken, binned.Code)
		}
		explained.Suggestions = s.suggest(cat, view, asked.Domain, asked.Code)
		return nil
	})
	if err != nil {
		return refusal
	}
	return explained
}

// suggest returns aliases like a taken one that are free. Beneath a link that forwards paths, none is.
func (s *Service) suggest(cat *catalog, view *store.View, domain uint32, taken string) (free []string) {
	var path link.Path
	rules := cat.aliasRules(domain)
	for number := 2; number < 1e6 && len(free) < maxSuggestions; number += 1 + number/10 {
		suffix := fmt.Sprintf("-%d", number)
		candidate := fmt.Sprintf("%.*s%s", link.MaxAliasLength-len(suffix), taken, suffix)
		if rules.Check(candidate) != nil || !path.Set(candidate) {
			continue
		}
		if _, segments := s.config.State.Route(view, domain, &path); segments != 0 {
			return nil
		}
		if view.OldestAlike(domain, &path) == 0 {
			free = append(free, candidate)
		}
	}
	return free
}
