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
			Accounts: ifSet(link.ListOf(request.Accounts...)), DefaultLifetimeSeconds: ifSet(request.DefaultLifetimeSeconds),
			ReservedWords: ifSet(link.ListOf(request.ReservedWords...)), Networks: ifSet(link.ListOf(request.Networks...)),
			GoneURL: ifSet(request.GoneUrl), Hosts: ifSet(link.ListOf(request.Hosts...)), Editable: ifSet(link.Editable(request.Editable)),
			MinAliasLength: ifSet(request.MinAliasLength), AliasCharacters: ifSet(link.ListOf(request.AliasCharacters...)),
			Schemes: ifSet(link.ListOf(request.Schemes...)), BrandName: ifSet(request.BrandName), BrandColor: ifSet(request.BrandColor),
		})
		return &skiffv1.CreateDomainResponse{Domain: domainMessage(domain), UnconfirmedNodes: unconfirmed}, err
	})
}

func (s *adminServer) UpdateDomain(ctx context.Context, request *skiffv1.UpdateDomainRequest) (*skiffv1.UpdateDomainResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.UpdateDomainResponse, error) {
		fields := maskOf(request.UpdateMask)
		patch := link.DomainPatch{
			BaseURL: change(fields, "base_url", request.BaseUrl), RootURL: change(fields, "root_url", request.RootUrl),
			NotFoundURL:            change(fields, "not_found_url", request.NotFoundUrl),
			Accounts:               change(fields, "accounts", link.ListOf(request.Accounts...)),
			DefaultLifetimeSeconds: change(fields, "default_lifetime_seconds", request.DefaultLifetimeSeconds),
			ReservedWords:          change(fields, "reserved_words", link.ListOf(request.ReservedWords...)),
			Networks:               change(fields, "networks", link.ListOf(request.Networks...)),
			GoneURL:                change(fields, "gone_url", request.GoneUrl),
			Hosts:                  change(fields, "hosts", link.ListOf(request.Hosts...)),
			Editable:               change(fields, "editable", link.Editable(request.Editable)),
			MinAliasLength:         change(fields, "min_alias_length", request.MinAliasLength),
			AliasCharacters:        change(fields, "alias_characters", link.ListOf(request.AliasCharacters...)),
			Schemes:                change(fields, "schemes", link.ListOf(request.Schemes...)),
			BrandName:              change(fields, "brand_name", request.BrandName),
			BrandColor:             change(fields, "brand_color", request.BrandColor),
		}
		if err := fields.check(); err != nil {
			return nil, err
		}
		domain, unconfirmed, err := s.service.UpdateDomain(ctx, caller, request.Name, patch)
		return &skiffv1.UpdateDomainResponse{Domain: domainMessage(domain), UnconfirmedNodes: unconfirmed}, err
	})
}

type domainServer struct {
	skiffv1.UnimplementedDomainServiceServer
	front
}

func (s *domainServer) DeleteDomain(ctx context.Context, request *skiffv1.DeleteDomainRequest) (*skiffv1.DeleteDomainResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.DeleteDomainResponse, error) {
		unconfirmed, err := s.service.DeleteDomain(ctx, caller, request.Name)
		return &skiffv1.DeleteDomainResponse{UnconfirmedNodes: unconfirmed}, err
	})
}

func (s *domainServer) PutDomainFile(ctx context.Context, request *skiffv1.PutDomainFileRequest) (*skiffv1.PutDomainFileResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.PutDomainFileResponse, error) {
		domain, unconfirmed, err := s.service.PutDomainFile(ctx, caller, request.Name, request.File, request.Content)
		return &skiffv1.PutDomainFileResponse{Domain: domainMessage(domain), UnconfirmedNodes: unconfirmed}, err
	})
}

func (s *domainServer) GetDomainFile(ctx context.Context, request *skiffv1.GetDomainFileRequest) (*skiffv1.GetDomainFileResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.GetDomainFileResponse, error) {
		content, contentType, err := s.service.DomainFile(ctx, caller, request.Name, request.File)
		return &skiffv1.GetDomainFileResponse{Content: content, ContentType: contentType}, err
	})
}

func (s *domainServer) DeleteDomainFile(
	ctx context.Context, request *skiffv1.DeleteDomainFileRequest,
) (*skiffv1.DeleteDomainFileResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.DeleteDomainFileResponse, error) {
		unconfirmed, err := s.service.DeleteDomainFile(ctx, caller, request.Name, request.File)
		return &skiffv1.DeleteDomainFileResponse{UnconfirmedNodes: unconfirmed}, err
	})
}

func (s *domainServer) ListCertificates(ctx context.Context, _ *skiffv1.ListCertificatesRequest) (*skiffv1.ListCertificatesResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.ListCertificatesResponse, error) {
		certificates, err := s.service.ListCertificates(ctx, caller)
		return &skiffv1.ListCertificatesResponse{Certificates: each(certificates, certificateMessage)}, err
	})
}

func certificateMessage(c link.Certificate) *skiffv1.Certificate {
	return &skiffv1.Certificate{
		Host: c.Host, Domain: c.Domain, Status: string(c.Status), ExpiresAt: timestampOf(c.ExpiresAt),
		NextOrderAt: timestampOf(c.NextOrderAt), Problem: c.Problem,
	}
}

func domainMessage(d link.Domain) *skiffv1.Domain {
	return &skiffv1.Domain{
		Name: d.Name, BaseUrl: d.BaseURL, Default: d.Default, RootUrl: d.RootURL, NotFoundUrl: d.NotFoundURL,
		Accounts: d.Accounts.Items(), DefaultLifetimeSeconds: d.DefaultLifetimeSeconds,
		ReservedWords: d.ReservedWords.Items(), Networks: d.Networks.Items(), GoneUrl: d.GoneURL, Hosts: d.Hosts.Items(),
		Editable: string(d.Editable), MinAliasLength: d.MinAliasLength, AliasCharacters: d.AliasCharacters.Items(),
		Schemes: d.Schemes.Items(), BrandName: d.BrandName, BrandColor: d.BrandColor, Files: d.Files.Items(),
	}
}
