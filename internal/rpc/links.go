package rpc

import (
	"context"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/link"
	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

type linkServer struct {
	skiffv1.UnimplementedLinkServiceServer
	front
}

func (s *linkServer) CreateLink(ctx context.Context, request *skiffv1.CreateLinkRequest) (*skiffv1.CreateLinkResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.CreateLinkResponse, error) {
		created, replayed, err := s.service.CreateLink(ctx, caller, draftOf(request), header(ctx, "idempotency-key"))
		return &skiffv1.CreateLinkResponse{Link: linkMessage(created), Replayed: replayed}, err
	})
}

func (s *linkServer) GetLink(ctx context.Context, request *skiffv1.GetLinkRequest) (*skiffv1.GetLinkResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.GetLinkResponse, error) {
		found, err := s.service.GetLink(ctx, caller, request.Domain, request.Code)
		return &skiffv1.GetLinkResponse{Link: linkMessage(found)}, err
	})
}

func draftOf(request *skiffv1.CreateLinkRequest) link.Draft {
	return link.Draft{
		LongURL: request.GetLongUrl(), Alias: request.GetAlias(), ExpiresAt: timeText(request.GetExpiresAt()), Title: request.GetTitle(),
		Tags: request.GetTags(), RedirectStatus: int(request.GetRedirectStatus()), Domain: request.GetDomain(),
	}
}

func timeText(t *timestamppb.Timestamp) string {
	if t == nil {
		return ""
	}
	return t.AsTime().Format(time.RFC3339Nano)
}

func linkMessage(l link.Link) *skiffv1.Link {
	return &skiffv1.Link{
		Code: l.Code, Domain: l.Domain, ShortUrl: l.ShortURL, LongUrl: l.LongURL, Status: string(l.Status),
		Account: l.Account, CreatedBy: l.CreatedBy, CreatedAt: timestampOf(&l.CreatedAt), ExpiresAt: timestampOf(l.ExpiresAt),
		Disabled: l.Disabled, Title: l.Title, Tags: l.Tags, RedirectStatus: int32(l.RedirectStatus),
	}
}
