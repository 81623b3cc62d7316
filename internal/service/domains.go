package service

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/format"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/internal/visit/routing"
	"github.com/skifflinks/skiff/link"
)

// ListDomains returns every domain, the default one first. Anyone who makes links needs to know them.
func (s *Service) ListDomains(ctx context.Context, caller Caller) (domains []link.Domain, err error) {
	err = s.read(ctx, caller, func(cat *catalog, _ *store.View) error {
		for _, domain := range cat.settings.CurrentDomains() {
			domains = append(domains, presentDomain(cat.settings, domain))
		}
		return nil
	})
	return domains, err
}

// ListCertificates says how each host stands with automatic certificates.
func (s *Service) ListCertificates(ctx context.Context, caller Caller) (certificates []link.Certificate, err error) {
	err = s.readAsAdmin(ctx, caller, func(*catalog, *store.View) error { return nil })
	if err != nil {
		return nil, err
	}
	return s.config.Certificates(), nil
}

// CreateDomain gives a host codes of its own.
func (s *Service) CreateDomain(
	ctx context.Context, caller Caller, patch link.DomainPatch,
) (link.Domain, link.Unconfirmed, error) {
	patch.BaseURL.Set = true
	created, unconfirmed, err := s.changeDomain(ctx, caller, &pb.ChangeDomain{Create: true}, patch)
	if err == nil && len(unconfirmed) == 0 {
		_, _ = s.catalogWith(ctx, caller, created.Name) // if this fails, the domain's first link tries again
	}
	return created, unconfirmed, err
}

// UpdateDomain changes a domain.
func (s *Service) UpdateDomain(
	ctx context.Context, caller Caller, name string, patch link.DomainPatch,
) (link.Domain, link.Unconfirmed, error) {
	return s.changeDomain(ctx, caller, &pb.ChangeDomain{Host: canonicalHost(name)}, patch)
}

// DeleteDomain removes a domain that never had a link.
func (s *Service) DeleteDomain(ctx context.Context, caller Caller, name string) (link.Unconfirmed, error) {
	if err := caller.may(ManageCluster, theCluster); err != nil {
		return nil, err
	}
	_, unconfirmed, err := s.change(ctx, caller, &pb.Command{Kind: &pb.Command_RemoveDomain{RemoveDomain: canonicalHost(name)}})
	return unconfirmed, err
}

func (s *Service) changeDomain(
	ctx context.Context, caller Caller, command *pb.ChangeDomain, patch link.DomainPatch,
) (link.Domain, link.Unconfirmed, error) {
	var baseErr, rootErr, notFoundErr error
	command.BaseUrl, baseErr = s.optionalBaseURL(patch.BaseURL)
	command.RootUrl, rootErr = optionalURL("root_url", patch.RootURL, link.ParseDestination)
	command.NotFoundUrl, notFoundErr = optionalURL("not_found_url", patch.NotFoundURL, link.ParseDestination)
	cat, catalogErr := s.currentCatalog()
	err := cmp.Or(caller.may(ManageCluster, theCluster), baseErr, rootErr, notFoundErr, setRules(command, patch), catalogErr)
	if err != nil {
		return link.Domain{}, nil, err
	}
	if command.Create {
		if cat.domainCount >= link.MaxDomains {
			return link.Domain{}, nil, link.Errorf(link.Conflict, "the cluster has %d domains, which is the limit", cat.domainCount)
		}
		command.Host = pb.HostOf(command.GetBaseUrl())
	}
	if err := cat.checkCircles(command); err != nil {
		return link.Domain{}, nil, err
	}
	return s.presentChangedDomain(s.change(ctx, caller, &pb.Command{Kind: &pb.Command_ChangeDomain{ChangeDomain: command}}))
}

// presentChangedDomain takes what change returns for a command whose result has a domain.
func (s *Service) presentChangedDomain(result *pb.Result, unconfirmed link.Unconfirmed, err error) (link.Domain, link.Unconfirmed, error) {
	if err != nil {
		return link.Domain{}, nil, err
	}
	return presentDomain(s.config.State.Settings(), result.Domain), unconfirmed, nil
}

// checkCircles refuses a domain whose visitors would be sent back to this shortener.
func (cat *catalog) checkCircles(command *pb.ChangeDomain) error {
	for _, to := range []string{command.GetRootUrl(), command.GetNotFoundUrl(), command.GetGoneUrl()} {
		destination, _ := link.ParseDestination(to) // "" has no host
		isThisDomain := command.Create && isBeneath(destination, command.GetBaseUrl())
		if cat.isOwnSite(destination) || isThisDomain || slices.Contains(command.Hosts.GetWords(), destination.Host) {
			return link.Errorf(link.InvalidURL,
				"%.200s is on this shortener, where it could send visitors round in a circle; use the final address", to)
		}
	}
	return nil
}

// isOwnSite reports whether a destination is on a registered host, and beneath the base URL if that host is shared with
// another site. A host that only differs by "www." is often such a site.
func (cat *catalog) isOwnSite(destination link.Destination) bool {
	number, isRegistered := cat.domainNumbers[destination.Host]
	if !isRegistered {
		return false
	}
	base := cat.settings.BaseOf(number)
	return destination.Host != pb.HostOf(base) || isBeneath(destination, base)
}

func isBeneath(destination link.Destination, baseURL string) bool {
	path, base := []byte(pb.PathOf(destination.URL)), pb.PathOf(baseURL)
	return destination.Host == pb.HostOf(baseURL) && (base == "" || len(routing.CutBase(path, base)) < len(path))
}

// optionalURL parses a URL that "" clears.
func optionalURL(
	field string, change link.Change[string], parse func(string) (link.Destination, error),
) (*string, error) {
	parsed, err := parse(change.Value)
	if change.Value != "" && err != nil {
		return nil, link.Errorf(link.InvalidURL, "%s: %v", field, err)
	}
	return optional(link.Change[string]{Set: change.Set, Value: parsed.URL}), nil
}

func (s *Service) optionalBaseURL(change link.Change[string]) (*string, error) {
	if change == link.To("") {
		return nil, link.Errorf(link.InvalidURL, "base_url cannot be empty; send one such as https://sk.example")
	}
	base, err := optionalURL("base_url", change, link.ParseBaseURL)
	// The field is as old as format 1, so the gate before the log cannot see that this value is new.
	if base != nil && pb.PathOf(*base) != "" {
		if refusal := format.Check(uint32(format.BasePaths), format.Level(s.config.State.Settings())); refusal != nil {
			return nil, refusal
		}
	}
	return base, err
}

func presentDomain(settings *pb.Settings, domain *pb.Domain) link.Domain {
	rules := cmp.Or(domain.Rules, &pb.DomainRules{})
	return link.Domain{
		Name: domain.Host(), BaseURL: domain.BaseUrl, Default: domain.Host() == pb.HostOf(settings.BaseUrl),
		RootURL: domain.RootUrl, NotFoundURL: domain.NotFoundUrl, GoneURL: rules.GoneUrl, Hosts: link.ListOf(rules.Hosts...),
		Accounts: link.ListOf(rules.Accounts...), DefaultLifetimeSeconds: int32(rules.DefaultLifetime),
		ReservedWords: link.ListOf(rules.ReservedWords...), Networks: link.ListOf(rules.Networks...),
		Editable: cmp.Or(link.Editable(rules.Editable), link.EditableNever), Schemes: link.ListOf(rules.Schemes...),
		MinAliasLength: int32(cmp.Or(rules.MinAliasLength, link.MinAliasLength)), AliasCharacters: link.ListOf(rules.AliasCharacters...),
		BrandName: rules.BrandName, BrandColor: rules.BrandColor, Files: link.ListOf(rules.Files...),
	}
}

// canonicalHost also takes a base URL, and a host in capitals or in Unicode.
func canonicalHost(name string) string {
	if parsed, err := link.ParseBaseURL(name); err == nil {
		return parsed.Host
	}
	return strings.ToLower(strings.ToValidUTF8(name, "?"))
}

// domain returns the number of the domain that a call names. The name "" is the default one.
func (cat *catalog) domain(name string) (uint32, error) {
	if number, known := cat.domainNumbers[name]; known || name == "" {
		return number, nil
	}
	if number, known := cat.domainNumbers[canonicalHost(name)]; known {
		return number, nil
	}
	return 0, link.Errorf(link.InvalidRequest,
		"the domain %.255q is not one of this cluster's; leave it out for %s, or have an admin add it",
		name, pb.HostOf(cat.settings.BaseUrl))
}

// domainOfHost returns the domain that a visitor of a host gets: the one with that host and port, or else the one with
// that host alone, or else the default. Package redirect decides the same for real visitors, and a test compares them.
func (cat *catalog) domainOfHost(host string) uint32 {
	number, known := cat.hostNumbers[host]
	if colon := strings.LastIndexByte(host, ':'); !known && colon >= 0 {
		return cat.hostNumbers[host[:colon]]
	}
	return number
}

// catalogWith returns a catalog in which those of the named domains that exist can take links.
//
// A node takes a host that it does not know for the default domain. If go.example/menu were created while one node
// still lacked go.example, that node would send its visitors to the default domain's /menu. So a new domain starts
// unconfirmed, and its first write waits until every member has it.
func (s *Service) catalogWith(ctx context.Context, caller Caller, names ...string) (*catalog, error) {
	cat, err := s.currentCatalog()
	if err != nil || !slices.ContainsFunc(names, cat.needsBarrier) {
		return cat, err
	}
	if err := s.barrier(ctx, caller); err != nil {
		return nil, err
	}
	cat, err = s.currentCatalog()
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		number, _ := cat.domain(name)
		if cat.settings.Domain(number).GetUnconfirmed() {
			if err := s.confirmDomain(ctx, caller, number, name); err != nil {
				return nil, err
			}
		}
	}
	return cat, nil
}

// needsBarrier reports whether a domain may be newer than this node's state, or than another's.
func (cat *catalog) needsBarrier(name string) bool {
	number, err := cat.domain(name)
	return err != nil || cat.settings.Domain(number).GetUnconfirmed()
}

// confirmDomain opens a domain for links if every member has it.
func (s *Service) confirmDomain(ctx context.Context, caller Caller, number uint32, name string) error {
	lagging := s.config.Cluster.Confirm(ctx, s.config.State.Progress().Index)
	if len(lagging) > 0 {
		return link.Errorf(link.Unavailable,
			"the domain %.255s takes no links until every node knows it, and %s does not answer; "+
				"nothing was written; start that node again, or remove it", name, strings.Join(lagging, ", "))
	}
	_, err := s.proposeOneAs(ctx, caller, &pb.Command{Kind: &pb.Command_ConfirmDomain{ConfirmDomain: number}})
	if err == nil {
		err = s.config.Cluster.Barrier(ctx)
	}
	return err
}
