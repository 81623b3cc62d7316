package service

import (
	"context"
	"maps"
	"slices"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/search"
	"github.com/skifflinks/skiff/internal/storage/format"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// The index that finds a destination is local to a node, so the state machine cannot use it. The node looks for a
// link to reuse, and the state machine checks it. The state machine also notes which link each such create got,
// and so creates that all found nothing, being sent at once, still make one link.

func prepareReuse(cat *catalog, draft link.Draft, command *pb.CreateLink) (*pb.Reuse, error) {
	if draft.Password != "" {
		return nil, link.Errorf(link.InvalidRequest,
			"reuse cannot go with a password, since that would tell whether it is an existing link's; leave out one of them")
	}
	if refusal := format.Check(uint32(format.LinksReused), format.Level(cat.settings)); refusal != nil {
		return nil, refusal
	}
	asked := command.Link
	sorted := &pb.Link{
		Domain: asked.Domain, LongUrl: asked.LongUrl, Title: asked.Title, Tags: slices.Sorted(slices.Values(asked.Tags)),
		StartsAt: asked.StartsAt, ExpiresAt: asked.ExpiresAt, RedirectStatus: asked.RedirectStatus,
		MaxClicks: asked.MaxClicks, ForwardQuery: asked.ForwardQuery, Rules: asked.Rules, ForwardPath: asked.ForwardPath,
	}
	hash := hashCreate(&pb.CreateLink{Link: sorted, Lifetime: command.Lifetime}, &asked.Editable)
	return &pb.Reuse{Hash: hashFields(asked.Account, string(hash))}, nil
}

// findReusable gives each create that may reuse a link the code of one, if there is one. An alias needs no search.
func (s *Service) findReusable(ctx context.Context, caller Caller, creates []*pb.CreateLink) error {
	needsSearch := func(command *pb.CreateLink) bool { return command.Reuse != nil && !command.Alias }
	if !slices.ContainsFunc(creates, needsSearch) {
		return nil
	}
	if err := s.barrier(ctx, caller); err != nil {
		return notWritten(err)
	}
	return s.readLocal(func(_ *catalog, view *store.View) error {
		now := s.config.Now().UnixMilli()
		isSettledBy := func(stored *pb.Link) func(*pb.CreateLink) bool {
			return func(command *pb.CreateLink) bool {
				if !s.config.State.CanReuse(view, stored, command, now) {
					return false
				}
				command.Reuse.Code = stored.Code
				return true
			}
		}
		open := map[string][]*pb.CreateLink{}
		for _, command := range creates {
			if needsSearch(command) && !isSettledBy(view.Reused(command.Reuse.Hash))(command) {
				open[command.Link.LongUrl] = append(open[command.Link.LongUrl], command)
			}
		}
		if len(open) == 0 {
			return nil
		}

		sieve := search.NewSieve(view, search.Criteria{Destinations: slices.Collect(maps.Keys(open))})
		scan, stop := s.newScan(ctx, sieve)
		defer stop()
		for stored := range scan.links(view, []store.List{{Account: caller.account}}, 0) {
			if scan.isOver {
				return link.Errorf(link.Unavailable, "the search for a link to reuse took too long, "+
					"as it does while a node is busy or builds its search index; nothing was written, try again")
			}
			waiting, isWanted := open[stored.LongUrl]
			if !isWanted {
				continue
			}
			if open[stored.LongUrl] = slices.DeleteFunc(waiting, isSettledBy(stored)); len(open[stored.LongUrl]) == 0 {
				delete(open, stored.LongUrl)
				sieve.Drop(stored.LongUrl)
			}
			if len(open) == 0 {
				break
			}
		}
		return nil
	})
}

// describeReused returns a reused link with its clicks and its status. If this node lacks it, it is as good as new,
// and what was asked for describes it.
func (s *Service) describeReused(asked link.Link, domain uint32) link.Link {
	described := asked
	err := s.readLocal(func(cat *catalog, view *store.View) error {
		if stored := view.Link(domain, asked.Code); stored != nil {
			described = s.describe(cat, view, stored)
		}
		return nil
	})
	if err != nil {
		return asked
	}
	return described
}
