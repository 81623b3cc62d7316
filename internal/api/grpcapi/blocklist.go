package grpcapi

import (
	"context"

	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/link"
	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

type blocklistServer struct {
	skiffv1.UnimplementedBlocklistServiceServer
	front
}

func (s *blocklistServer) TryBlocklist(ctx context.Context, request *skiffv1.TryBlocklistRequest) (*skiffv1.TryBlocklistResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.TryBlocklistResponse, error) {
		page, err := s.service.TryBlocklist(ctx, caller, request.Entries, pagingOf(request))
		return &skiffv1.TryBlocklistResponse{Links: each(page.Links, linkMessage), NextCursor: page.NextCursor}, err
	})
}

func (s *blocklistServer) CreateFeed(ctx context.Context, request *skiffv1.CreateFeedRequest) (*skiffv1.CreateFeedResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.CreateFeedResponse, error) {
		feed, unconfirmed, err := s.service.CreateFeed(ctx, caller, request.Name, link.FeedPatch{
			URL:             link.To(request.Url),
			IntervalSeconds: link.Change[int32]{Set: request.IntervalSeconds != nil, Value: request.GetIntervalSeconds()},
			MaxStoppedLinks: link.Change[int32]{Set: request.MaxStoppedLinks != nil, Value: request.GetMaxStoppedLinks()},
			Except:          link.Change[[]string]{Set: request.Except != nil, Value: request.Except},
		})
		return &skiffv1.CreateFeedResponse{Feed: feedMessage(feed), UnconfirmedNodes: unconfirmed}, err
	})
}

func (s *blocklistServer) ListFeeds(ctx context.Context, _ *skiffv1.ListFeedsRequest) (*skiffv1.ListFeedsResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.ListFeedsResponse, error) {
		feeds, err := s.service.ListFeeds(ctx, caller)
		return &skiffv1.ListFeedsResponse{Feeds: each(feeds, feedMessage)}, err
	})
}

func (s *blocklistServer) UpdateFeed(ctx context.Context, request *skiffv1.UpdateFeedRequest) (*skiffv1.UpdateFeedResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.UpdateFeedResponse, error) {
		fields := maskOf(request.UpdateMask)
		patch := link.FeedPatch{
			URL:             change(fields, "url", request.Url),
			IntervalSeconds: change(fields, "interval_seconds", request.IntervalSeconds),
			MaxStoppedLinks: change(fields, "max_stopped_links", request.MaxStoppedLinks),
			Except:          change(fields, "except", request.Except),
			Accept:          change(fields, "accept", request.Accept).Value,
		}
		if err := fields.check(); err != nil {
			return nil, err
		}
		feed, unconfirmed, err := s.service.UpdateFeed(ctx, caller, request.Name, patch)
		return &skiffv1.UpdateFeedResponse{Feed: feedMessage(feed), UnconfirmedNodes: unconfirmed}, err
	})
}

func (s *blocklistServer) DeleteFeed(ctx context.Context, request *skiffv1.DeleteFeedRequest) (*skiffv1.DeleteFeedResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.DeleteFeedResponse, error) {
		unconfirmed, err := s.service.DeleteFeed(ctx, caller, request.Name)
		return &skiffv1.DeleteFeedResponse{UnconfirmedNodes: unconfirmed}, err
	})
}

func feedMessage(f link.Feed) *skiffv1.Feed {
	return &skiffv1.Feed{
		Name: f.Name, Host: f.Host, IntervalSeconds: f.IntervalSeconds, MaxStoppedLinks: f.MaxStoppedLinks, Except: f.Except,
		Entries: f.Entries, Status: string(f.Status), CheckedAt: timestampOf(f.CheckedAt), Problem: f.Problem,
		UnreadableLines: f.UnreadableLines, HeldLinks: f.HeldLinks, HeldEntries: f.HeldEntries,
	}
}
