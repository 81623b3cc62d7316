package service

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/store"
	"github.com/skifflinks/skiff/link"
)

// ListDomains returns every domain, the default one first. Anyone who makes links needs to know them.
func (s *Service) ListDomains(ctx context.Context, _ Caller) (domains []link.Domain, err error) {
	err = s.read(ctx, func(at *site, _ *store.View) error {
		for _, domain := range at.settings.AllDomains() {
			domains = append(domains, at.presentDomain(domain))
		}
		return nil
	})
	return domains, err
}

// CreateDomain gives a host codes of its own.
func (s *Service) CreateDomain(ctx context.Context, caller Caller, patch link.DomainPatch) (link.Domain, link.Unconfirmed, error) {
	patch.BaseURL.Set = true
	return s.changeDomain(ctx, caller, &pb.ChangeDomain{Create: true}, patch)
}

// UpdateDomain changes a domain.
func (s *Service) UpdateDomain(ctx context.Context, caller Caller, name string, patch link.DomainPatch) (link.Domain, link.Unconfirmed, error) {
	return s.changeDomain(ctx, caller, &pb.ChangeDomain{Host: hostNamed(name)}, patch)
}

func (s *Service) changeDomain(ctx context.Context, caller Caller, command *pb.ChangeDomain, patch link.DomainPatch) (link.Domain, link.Unconfirmed, error) {
	var baseErr, rootErr, notFoundErr error
	command.BaseUrl, baseErr = baseAddress(patch.BaseURL)
	command.RootUrl, rootErr = address("root_url", patch.RootURL, link.ParseDestination)
	command.NotFoundUrl, notFoundErr = address("not_found_url", patch.NotFoundURL, link.ParseDestination)
	at, siteErr := s.currentSite()
	if err := cmp.Or(caller.requireAdmin(), baseErr, rootErr, notFoundErr, siteErr); err != nil {
		return link.Domain{}, nil, err
	}
	if command.Create {
		command.Host = pb.HostOf(command.GetBaseUrl())
	}
	for _, to := range []string{command.GetRootUrl(), command.GetNotFoundUrl()} {
		destination, _ := link.ParseDestination(to) // "" has no host
		if _, own := at.numbers[destination.Host]; own || to != "" && destination.Host == command.Host {
			return link.Domain{}, nil, link.Errorf(link.InvalidURL, "%.200s is on this shortener, where it could send visitors round in a circle; use the final address", to)
		}
	}
	result, unconfirmed, err := s.change(ctx, caller, &pb.Command{Kind: &pb.Command_ChangeDomain{ChangeDomain: command}})
	if err != nil {
		return link.Domain{}, nil, err
	}
	return at.presentDomain(result.Domain), unconfirmed, nil
}

// address parses a URL that "" clears.
func address(field string, change link.Change[string], parse func(string) (link.Destination, error)) (*string, error) {
	parsed, err := parse(change.Value)
	if change.Value != "" && err != nil {
		return nil, link.Errorf(link.InvalidURL, "%s: %v", field, err)
	}
	return optional(link.Change[string]{Set: change.Set, Value: parsed.URL}), nil
}

func baseAddress(change link.Change[string]) (*string, error) {
	if change == link.To("") {
		return nil, link.Errorf(link.InvalidURL, "base_url cannot be empty; send one such as https://sk.example")
	}
	return address("base_url", change, link.ParseBaseURL)
}

func (at *site) presentDomain(domain *pb.Domain) link.Domain {
	return link.Domain{
		Name: domain.Host(), BaseURL: domain.BaseUrl, Default: domain.Host() == pb.HostOf(at.settings.BaseUrl),
		RootURL: domain.RootUrl, NotFoundURL: domain.NotFoundUrl,
	}
}

// hostNamed also takes a base URL, and a host in capitals or in Unicode.
func hostNamed(name string) string {
	if parsed, err := link.ParseBaseURL(name); err == nil {
		return parsed.Host
	}
	return strings.ToLower(strings.ToValidUTF8(name, "?"))
}

// domain returns the number of the domain that a call names. The name "" is the default one.
func (at *site) domain(name string) (uint32, error) {
	number, known := at.numbers[name]
	if !known && name != "" {
		if number, known = at.numbers[hostNamed(name)]; !known {
			return 0, link.Errorf(link.InvalidRequest, "the domain %.255q is not one of this cluster's; leave it out for %s, or have an admin add it", name, pb.HostOf(at.settings.BaseUrl))
		}
	}
	return number, nil
}

// domainAt returns the domain that a visitor of a host gets.
func (at *site) domainAt(host string) uint32 {
	number, known := at.numbers[host]
	if colon := strings.LastIndexByte(host, ':'); !known && colon >= 0 && !slices.Contains(at.settings.FormerHosts, host) {
		return at.numbers[host[:colon]]
	}
	return number
}

// siteWith returns a site that knows the named domains if they exist, since one may be newer than this node's state.
func (s *Service) siteWith(ctx context.Context, names ...string) (*site, error) {
	at, err := s.currentSite()
	for i := 0; err == nil && i < len(names); i++ {
		if _, unknown := at.domain(names[i]); unknown != nil {
			if err := s.config.Cluster.Barrier(ctx); err != nil {
				return nil, err
			}
			return s.currentSite()
		}
	}
	return at, err
}
