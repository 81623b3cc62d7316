package fsm

import (
	"slices"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

// maxDomains decides what is stored, so it changes only with the format level.
const maxDomains = 1000

func (a *applier) changeDomain(command *pb.ChangeDomain) *pb.Result {
	domains := a.settings.AllDomains()
	event := &pb.Event{Action: "domain.change", Target: command.Host}
	id := slices.IndexFunc(domains, func(domain *pb.Domain) bool { return domain.Host() == command.Host })
	switch {
	case command.BaseUrl != nil && pb.HostOf(*command.BaseUrl) != command.Host || command.Create && command.BaseUrl == nil:
		return refuse(link.InvalidRequest, "a domain keeps its host, since its links may be in print; add another domain")
	case !command.Create && id < 0:
		return refuse(link.NotFound, "there is no domain %.255q; skiff domain list shows them", command.Host)
	case !command.Create:
	case id >= 0:
		return refuse(link.Conflict, "the domain %s exists", command.Host)
	case slices.Contains(a.settings.FormerHosts, command.Host):
		return refuse(link.Conflict, "%s was once the default domain's host and still leads to its links, "+
			"so it cannot have codes of its own", command.Host)
	case len(domains) >= maxDomains:
		return refuse(link.Conflict, "the cluster has %d domains, which is the limit", len(domains))
	default:
		id = len(domains)
		event.Action = "domain.create"
	}
	var changes changes
	a.changeSettings(func(settings *pb.Settings) {
		if command.Create {
			settings.Domains = append(settings.Domains, &pb.Domain{Unconfirmed: true})
		}
		base, root, notFound := &settings.BaseUrl, &settings.RootUrl, &settings.NotFoundUrl
		if id > 0 {
			domain := settings.Domains[id-1]
			base, root, notFound = &domain.BaseUrl, &domain.RootUrl, &domain.NotFoundUrl
		}
		assign(&changes, "base_url", base, command.BaseUrl)
		assign(&changes, "root_url", root, command.RootUrl)
		assign(&changes, "not_found_url", notFound, command.NotFoundUrl)
	})
	// Until now the new host answered with the default domain's links.
	event.PurgeAll = command.Create
	event.Detail = changes.String()
	a.audit(event)
	return &pb.Result{Domain: a.settings.AllDomains()[id]}
}

func (a *applier) confirmDomain(number uint32) *pb.Result {
	if !a.settings.Domain(number).GetUnconfirmed() {
		return &pb.Result{}
	}
	return a.changeSettings(func(settings *pb.Settings) { settings.Domain(number).Unconfirmed = false })
}

// moveDefault checks that a change of the default domain's host gives no printed link to another domain.
func moveDefault(from, to *pb.Settings) *pb.Result {
	old, host := pb.HostOf(from.BaseUrl), pb.HostOf(to.BaseUrl)
	if slices.ContainsFunc(to.Domains, func(domain *pb.Domain) bool { return domain.Host() == host }) {
		return refuse(link.Conflict, "%s is a domain with codes of its own, so the default domain cannot move there", host)
	}
	if host != old && !slices.Contains(to.FormerHosts, old) {
		to.FormerHosts = append(to.FormerHosts, old)
	}
	return nil
}

// auditLink records a change to a link, whose cached copies are then wrong.
func (a *applier) auditLink(action string, stored *pb.Link, detail string) {
	target := stored.Code
	if stored.Domain != 0 {
		target = pb.HostOf(a.settings.BaseOf(stored.Domain)) + "/" + target
	}
	a.audit(&pb.Event{Action: action, Target: target, Detail: detail, Links: []*pb.LinkName{stored.Name()}})
}
