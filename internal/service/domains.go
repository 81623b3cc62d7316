package service

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// ListDomains returns every domain, the default one first. Anyone who makes links needs to know them.
func (s *Service) ListDomains(ctx context.Context, caller Caller) (domains []link.Domain, err error) {
	err = s.read(ctx, caller, func(at *site, _ *store.View) error {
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
	created, unconfirmed, err := s.changeDomain(ctx, caller, &pb.ChangeDomain{Create: true}, patch)
	if err == nil && len(unconfirmed) == 0 {
		_, _ = s.siteWith(ctx, caller, created.Name) // if this fails, the domain's first link tries again
	}
	return created, unconfirmed, err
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
		if len(at.numbers) >= link.MaxDomains {
			return link.Domain{}, nil, link.Errorf(link.Conflict, "the cluster has %d domains, which is the limit", len(at.numbers))
		}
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

// siteWith returns a site on which those of the named domains that exist can take links.
func (s *Service) siteWith(ctx context.Context, caller Caller, names ...string) (*site, error) {
	at, err := s.currentSite()
	if err != nil || !slices.ContainsFunc(names, at.isUnsure) {
		return at, err
	}
	if err := s.barrier(ctx, caller); err != nil {
		return nil, err
	}
	if at, err = s.currentSite(); err != nil {
		return nil, err
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if number, _ := at.domain(name); at.settings.Domain(number).GetUnconfirmed() {
			if err := s.confirmDomain(ctx, caller, number, name); err != nil {
				return nil, err
			}
		}
	}
	return at, nil
}

// isUnsure reports whether a domain may be newer than this node's state, or than another's.
func (at *site) isUnsure(name string) bool {
	number, err := at.domain(name)
	return err != nil || at.settings.Domain(number).GetUnconfirmed()
}

// confirmDomain opens a domain for links if every member has it. One that had not would send their visitors to the default domain's.
func (s *Service) confirmDomain(ctx context.Context, caller Caller, number uint32, name string) error {
	if late := s.config.Cluster.Confirm(ctx, s.config.State.Progress().Index); len(late) > 0 {
		return link.Errorf(link.Unavailable, "the domain %.255s takes no links until every node knows it, and %s does not answer; "+
			"nothing was written; start that node again, or remove it", name, strings.Join(late, ", "))
	}
	_, err := s.proposeOneAs(ctx, caller, &pb.Command{Kind: &pb.Command_ConfirmDomain{ConfirmDomain: number}})
	if err == nil {
		err = s.config.Cluster.Barrier(ctx)
	}
	return err
}
