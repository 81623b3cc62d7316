package grpcapi

import (
	"context"

	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/link"
	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

func (s *linkServer) GetLinkStats(ctx context.Context, request *skiffv1.GetLinkStatsRequest) (*skiffv1.GetLinkStatsResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.GetLinkStatsResponse, error) {
		query := link.StatsQuery{From: request.From, To: request.To, Bucket: request.Bucket, TZ: request.Tz}
		stats, err := s.service.Stats(ctx, caller, request.Domain, request.Code, query)
		return &skiffv1.GetLinkStatsResponse{Stats: statsMessage(stats)}, err
	})
}

func (s *linkServer) ListTopLinks(ctx context.Context, request *skiffv1.ListTopLinksRequest) (*skiffv1.ListTopLinksResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.ListTopLinksResponse, error) {
		links, err := s.service.TopLinks(ctx, caller, link.TopQuery{
			Scope: link.Scope{Account: request.Account, Tag: request.Tag, Domain: request.Domain},
			From:  request.From, To: request.To, TZ: request.Tz, Limit: int(request.Limit),
		})
		return &skiffv1.ListTopLinksResponse{Links: each(links, linkMessage)}, err
	})
}

func statsMessage(s link.Stats) *skiffv1.Stats {
	return &skiffv1.Stats{
		Clicks: s.Clicks, BotClicks: s.BotClicks, Last_7Days: s.Last7Days,
		Tz: s.TZ, From: timestampOf(&s.From), To: timestampOf(&s.To), Bucket: s.Bucket, Series: each(s.Series, bucketMessage),
		Referrers: each(s.Referrers, shareMessage), Countries: each(s.Countries, shareMessage),
		Devices: each(s.Devices, shareMessage), Browsers: each(s.Browsers, shareMessage),
		Os: each(s.OS, shareMessage), Rules: each(s.Rules, shareMessage), Visitors: each(s.Visitors, visitorsMessage),
	}
}

func visitorsMessage(v link.Visitors) *skiffv1.Visitors {
	return &skiffv1.Visitors{Date: v.Date, Visitors: v.Visitors}
}

func bucketMessage(b link.Bucket) *skiffv1.Bucket {
	return &skiffv1.Bucket{T: timestampOf(&b.Start), Clicks: b.Clicks, TopReferrers: each(b.TopReferrers, shareMessage)}
}

func shareMessage(s link.Share) *skiffv1.Share { return &skiffv1.Share{Name: s.Name, Clicks: s.Clicks} }
