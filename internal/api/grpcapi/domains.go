package grpcapi

import (
	"context"

	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/link"
	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

func (s *linkServer) ListDomains(ctx context.Context, _ *skiffv1.ListDomainsRequest) (*skiffv1.ListDomainsResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.ListDomainsResponse, error) {
		domains, err := s.service.ListDomains(ctx, caller)
		return &skiffv1.ListDomainsResponse{Domains: each(domains, domainMessage)}, err
	})
}

func (s *adminServer) CreateDomain(ctx context.Context, request *skiffv1.CreateDomainRequest) (*skiffv1.CreateDomainResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.CreateDomainResponse, error) {
		domain, unconfirmed, err := s.service.CreateDomain(ctx, caller, link.DomainPatch{
			BaseURL: ifSet(request.BaseUrl), RootURL: ifSet(request.RootUrl), NotFoundURL: ifSet(request.NotFoundUrl),
		})
		return &skiffv1.CreateDomainResponse{Domain: domainMessage(domain), UnconfirmedNodes: unconfirmed}, err
	})
}

func (s *adminServer) UpdateDomain(ctx context.Context, request *skiffv1.UpdateDomainRequest) (*skiffv1.UpdateDomainResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.UpdateDomainResponse, error) {
		fields := maskOf(request.UpdateMask)
		patch := link.DomainPatch{
			BaseURL: change(fields, "base_url", request.BaseUrl), RootURL: change(fields, "root_url", request.RootUrl),
			NotFoundURL: change(fields, "not_found_url", request.NotFoundUrl),
		}
		if err := fields.check(); err != nil {
			return nil, err
		}
		domain, unconfirmed, err := s.service.UpdateDomain(ctx, caller, request.Name, patch)
		return &skiffv1.UpdateDomainResponse{Domain: domainMessage(domain), UnconfirmedNodes: unconfirmed}, err
	})
}

func ifSet(text string) link.Change[string] { return link.Change[string]{Set: text != "", Value: text} }

func domainMessage(d link.Domain) *skiffv1.Domain {
	return &skiffv1.Domain{Name: d.Name, BaseUrl: d.BaseURL, Default: d.Default, RootUrl: d.RootURL, NotFoundUrl: d.NotFoundURL}
}
