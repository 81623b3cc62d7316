package grpcapi

import (
	"context"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/link"
	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

type historyServer struct {
	skiffv1.UnimplementedHistoryServiceServer
	front
}

func (s *historyServer) GetLinkHistory(
	ctx context.Context, request *skiffv1.GetLinkHistoryRequest,
) (*skiffv1.GetLinkHistoryResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.GetLinkHistoryResponse, error) {
		page, err := s.service.History(ctx, caller, request.Domain, request.Code, pagingOf(request))
		return &skiffv1.GetLinkHistoryResponse{Revisions: each(page.Revisions, revisionMessage), NextCursor: page.NextCursor}, err
	})
}

func (s *historyServer) ListBin(ctx context.Context, request *skiffv1.ListBinRequest) (*skiffv1.ListBinResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.ListBinResponse, error) {
		page, err := s.service.ListBin(ctx, caller, request.Account, request.Q, pagingOf(request))
		return &skiffv1.ListBinResponse{Deleted: each(page.Deleted, deletedMessage), NextCursor: page.NextCursor}, err
	})
}

func (s *historyServer) RestoreLink(ctx context.Context, request *skiffv1.RestoreLinkRequest) (*skiffv1.RestoreLinkResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.RestoreLinkResponse, error) {
		restored, unconfirmed, err := s.service.RestoreLink(ctx, caller, request.Domain, request.Code)
		return &skiffv1.RestoreLinkResponse{Link: linkMessage(restored), UnconfirmedNodes: unconfirmed}, err
	})
}

func revisionMessage(r link.Revision) *skiffv1.Revision {
	changeMessage := func(c link.FieldChange) *skiffv1.FieldChange {
		return &skiffv1.FieldChange{Field: c.Field, From: c.From, To: c.To}
	}
	return &skiffv1.Revision{
		Time: timestamppb.New(r.Time), Account: r.Account, By: r.By, Action: r.Action, Changes: each(r.Changes, changeMessage),
	}
}

func deletedMessage(d link.DeletedLink) *skiffv1.DeletedLink {
	return &skiffv1.DeletedLink{
		Link: linkMessage(d.Link), DeletedAt: timestamppb.New(d.DeletedAt), RestorableUntil: timestamppb.New(d.RestorableUntil),
	}
}
