package grpcapi

import (
	"context"

	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/link"
	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

type campaignServer struct {
	skiffv1.UnimplementedCampaignServiceServer
	front
}

func (s *campaignServer) GetStats(ctx context.Context, request *skiffv1.GetStatsRequest) (*skiffv1.GetStatsResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.GetStatsResponse, error) {
		scope := link.Scope{Account: request.Account, Tag: request.Tag, Domain: request.Domain}
		query := link.StatsQuery{From: request.From, To: request.To, Bucket: request.Bucket, TZ: request.Tz}
		stats, err := s.service.GroupStats(ctx, caller, scope, query)
		return &skiffv1.GetStatsResponse{Stats: statsMessage(stats)}, err
	})
}

func (s *campaignServer) ListTags(ctx context.Context, request *skiffv1.ListTagsRequest) (*skiffv1.ListTagsResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.ListTagsResponse, error) {
		page, err := s.service.ListTags(ctx, caller, request.Account, request.Q, pagingOf(request))
		return &skiffv1.ListTagsResponse{Tags: each(page.Tags, tagMessage), NextCursor: page.NextCursor}, err
	})
}

func (s *campaignServer) RemoveTag(ctx context.Context, request *skiffv1.RemoveTagRequest) (*skiffv1.RemoveTagResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.RemoveTagResponse, error) {
		done, unconfirmed, err := s.service.RemoveTag(ctx, caller, request.Account, request.Tag, pagingOf(request))
		return &skiffv1.RemoveTagResponse{
			Changed: int32(done.Changed), Remaining: done.Remaining, NextCursor: done.NextCursor, UnconfirmedNodes: unconfirmed,
		}, err
	})
}

func tagMessage(t link.Tag) *skiffv1.Tag {
	return &skiffv1.Tag{Name: t.Name, Links: t.Links, Clicks: t.Clicks}
}
