package grpcapi

import (
	"context"

	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/link"
	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

type teamServer struct {
	skiffv1.UnimplementedTeamServiceServer
	front
}

func (s *teamServer) AddMember(ctx context.Context, request *skiffv1.AddMemberRequest) (*skiffv1.AddMemberResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.AddMemberResponse, error) {
		member, unconfirmed, err := s.service.AddMember(ctx, caller, request.Account, request.Email, link.AccountRole(request.Role))
		return &skiffv1.AddMemberResponse{Member: memberMessage(member), UnconfirmedNodes: unconfirmed}, err
	})
}

func (s *teamServer) ListMembers(ctx context.Context, request *skiffv1.ListMembersRequest) (*skiffv1.ListMembersResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.ListMembersResponse, error) {
		page, err := s.service.ListMembers(ctx, caller, request.Account, pagingOf(request))
		return &skiffv1.ListMembersResponse{Members: each(page.Members, memberMessage), NextCursor: page.NextCursor}, err
	})
}

func (s *teamServer) UpdateMember(ctx context.Context, request *skiffv1.UpdateMemberRequest) (*skiffv1.UpdateMemberResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.UpdateMemberResponse, error) {
		member, unconfirmed, err := s.service.UpdateMember(ctx, caller, request.Account, request.Member, link.AccountRole(request.Role))
		return &skiffv1.UpdateMemberResponse{Member: memberMessage(member), UnconfirmedNodes: unconfirmed}, err
	})
}

func (s *teamServer) RemoveMember(ctx context.Context, request *skiffv1.RemoveMemberRequest) (*skiffv1.RemoveMemberResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.RemoveMemberResponse, error) {
		unconfirmed, err := s.service.RemoveMember(ctx, caller, request.Account, request.Member)
		return &skiffv1.RemoveMemberResponse{UnconfirmedNodes: unconfirmed}, err
	})
}

func (s *teamServer) ListGroups(ctx context.Context, request *skiffv1.ListGroupsRequest) (*skiffv1.ListGroupsResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.ListGroupsResponse, error) {
		groups, err := s.service.ListGroups(ctx, caller, request.Account)
		return &skiffv1.ListGroupsResponse{Groups: each(groups, groupMessage)}, err
	})
}

func (s *teamServer) MapGroup(ctx context.Context, request *skiffv1.MapGroupRequest) (*skiffv1.MapGroupResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.MapGroupResponse, error) {
		group, unconfirmed, err := s.service.MapGroup(ctx, caller, request.Account, request.Group, link.AccountRole(request.Role))
		return &skiffv1.MapGroupResponse{Group: groupMessage(group), UnconfirmedNodes: unconfirmed}, err
	})
}

func (s *teamServer) UnmapGroup(ctx context.Context, request *skiffv1.UnmapGroupRequest) (*skiffv1.UnmapGroupResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.UnmapGroupResponse, error) {
		unconfirmed, err := s.service.UnmapGroup(ctx, caller, request.Account, request.Group)
		return &skiffv1.UnmapGroupResponse{UnconfirmedNodes: unconfirmed}, err
	})
}

func (s *teamServer) MoveLinks(ctx context.Context, request *skiffv1.MoveLinksRequest) (*skiffv1.MoveLinksResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.MoveLinksResponse, error) {
		moved, unconfirmed, err := s.service.MoveLinks(ctx, caller, request.From, request.Tag, request.Account, link.Paging{})
		return &skiffv1.MoveLinksResponse{Changed: int32(moved.Changed), UnconfirmedNodes: unconfirmed}, err
	})
}

func (s *teamServer) CreatePersonalKey(ctx context.Context, request *skiffv1.CreatePersonalKeyRequest) (*skiffv1.CreatePersonalKeyResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.CreatePersonalKeyResponse, error) {
		key, unconfirmed, err := s.service.CreatePersonalKey(ctx, caller, keyDraftOf(request))
		return &skiffv1.CreatePersonalKeyResponse{Key: keyMessage(key), UnconfirmedNodes: unconfirmed}, err
	})
}

func (s *teamServer) ListPersonalKeys(ctx context.Context, _ *skiffv1.ListPersonalKeysRequest) (*skiffv1.ListPersonalKeysResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.ListPersonalKeysResponse, error) {
		keys, err := s.service.ListPersonalKeys(ctx, caller)
		return &skiffv1.ListPersonalKeysResponse{Keys: each(keys, keyMessage)}, err
	})
}

func (s *teamServer) RevokePersonalKey(ctx context.Context, request *skiffv1.RevokePersonalKeyRequest) (*skiffv1.RevokePersonalKeyResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.RevokePersonalKeyResponse, error) {
		unconfirmed, err := s.service.RevokePersonalKey(ctx, caller, request.Id)
		return &skiffv1.RevokePersonalKeyResponse{UnconfirmedNodes: unconfirmed}, err
	})
}

func memberMessage(m link.Member) *skiffv1.Member {
	return &skiffv1.Member{
		Id: m.ID, Account: m.Account, Email: m.Email, Name: m.Name, Role: string(m.Role), Group: m.Group,
		Status: string(m.Status), ConfirmedAt: timestampOrNil(m.ConfirmedAt),
	}
}

func groupMessage(g link.Group) *skiffv1.Group {
	return &skiffv1.Group{Group: g.Name, Account: g.Account, Role: string(g.Role)}
}
