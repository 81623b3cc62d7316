package fsm

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

// maxDomains decides what is stored, so it changes only with the format level.
const maxDomains = 1000

func (a *applier) changeDomain(command *pb.ChangeDomain) *pb.Result {
	number, exists := a.settings.DomainWith(command.Host)
	if refusal := cmp.Or(a.checkHost(command, exists), a.checkRules(command)); refusal != nil {
		return refusal
	}
	if command.Create {
		number = uint32(len(a.settings.Domains) + 1)
	}
	if refusal := cmp.Or(a.checkHosts(number, command), a.checkBasePath(number, command.BaseUrl)); refusal != nil {
		return refusal
	}
	event := &pb.Event{Action: "domain.change", Target: command.Host}
	var changes changes
	a.changeSettings(func(settings *pb.Settings) {
		if command.Create {
			settings.Domains = append(settings.Domains, &pb.Domain{Unconfirmed: true})
			event.Action = "domain.create"
		}
		base, root, notFound, rules := &settings.BaseUrl, &settings.RootUrl, &settings.NotFoundUrl, &settings.Rules
		if domain := settings.Domain(number); domain != nil {
			base, root, notFound, rules = &domain.BaseUrl, &domain.RootUrl, &domain.NotFoundUrl, &domain.Rules
		}
		assign(&changes, "base_url", base, command.BaseUrl)
		assign(&changes, "root_url", root, command.RootUrl)
		assign(&changes, "not_found_url", notFound, command.NotFoundUrl)
		*rules = changeRules(&changes, *rules, command)
	})
	// Until now a new host answered with the default domain's links, and a restricted one answered a CDN.
	event.PurgeAll = command.Create || len(command.Hosts.GetWords()) > 0 || len(command.Networks.GetWords()) > 0
	event.Detail = changes.String()
	a.audit(event)
	return &pb.Result{Domain: a.settings.AllDomains()[number]}
}

func (a *applier) checkHost(command *pb.ChangeDomain, exists bool) *pb.Result {
	count := 0
	for range a.settings.CurrentDomains() {
		count++
	}
	switch {
	case command.BaseUrl != nil && pb.HostOf(*command.BaseUrl) != command.Host || command.Create && command.BaseUrl == nil:
		return refuse(link.InvalidRequest, "a domain keeps its host, since its links may be in print; add another domain")
	case !command.Create && !exists:
		return refuseWith(pb.NoSuchDomain(command.Host))
	case !command.Create:
		return nil
	case exists:
		return refuse(link.Conflict, "the domain %s exists", command.Host)
	case slices.Contains(a.settings.FormerHosts, command.Host):
		return refuse(link.Conflict, "%s was once the default domain's host and still leads to its links, "+
			"so it cannot have codes of its own", command.Host)
	case count >= maxDomains:
		return refuse(link.Conflict, "the cluster has %d domains, which is the limit", count)
	default:
		return nil
	}
}

// checkHosts keeps each host to one domain, and with that domain for as long as its links may be in print.
func (a *applier) checkHosts(number uint32, command *pb.ChangeDomain) *pb.Result {
	wanted := command.Hosts.GetWords()
	if slices.Contains(wanted, command.Host) {
		return refuse(link.InvalidRequest, "%s is the domain's own name; leave it out of hosts", command.Host)
	}
	for other, domain := range a.settings.CurrentDomains() {
		taken := domain.AllHosts()
		if other == 0 {
			taken = append(taken, a.settings.FormerHosts...)
		}
		for _, host := range taken {
			isClaimed := slices.Contains(wanted, host) || command.Create && host == command.Host
			if other != number && isClaimed {
				return refuse(link.Conflict, "%s already leads to the links of %s", host, domain.Host())
			}
		}
	}
	if command.Hosts == nil || !a.mayHaveLinks(number) {
		return nil
	}
	for _, host := range a.settings.RulesOf(number).GetHosts() {
		if !slices.Contains(wanted, host) {
			return refuse(link.Conflict, "%s has led to the domain's links, which may be in print under it; keep it in hosts", host)
		}
	}
	return nil
}

// mayHaveLinks reports whether a domain has ever had a link, or a restore may have lost one. It takes every link
// for the default domain's, whose numbered links leave no mark.
func (a *applier) mayHaveLinks(number uint32) bool {
	if int(number) > len(a.settings.Domains) {
		return false
	}
	if number == 0 {
		return a.progress.LastPosition > 0 || a.settings.AliasesFrozen
	}
	return a.settings.Domain(number).HasNumberedLinks || a.tx.HasNamedLinks(number) || a.settings.AliasesFrozen
}

func (a *applier) checkRules(command *pb.ChangeDomain) *pb.Result {
	for _, name := range command.Accounts.GetWords() {
		if a.account(name) == nil {
			return refuseWith(pb.NoSuchAccount(name))
		}
	}
	if longest := a.settings.MaxLifetime; longest != 0 && command.GetDefaultLifetime() > longest {
		return refuse(link.InvalidRequest,
			"default_lifetime_seconds would be above the cluster's max_lifetime_seconds, which is %d", longest)
	}
	return nil
}

// changeRules returns nil for a domain that is left with none, which is then stored as format 1 stores it.
func changeRules(c *changes, rules *pb.DomainRules, command *pb.ChangeDomain) *pb.DomainRules {
	rules = cmp.Or(rules, &pb.DomainRules{})
	assignWords(c, "accounts", &rules.Accounts, command.Accounts)
	assign(c, "default_lifetime_seconds", &rules.DefaultLifetime, command.DefaultLifetime)
	assignWords(c, "reserved_words", &rules.ReservedWords, command.ReservedWords)
	assignWords(c, "networks", &rules.Networks, command.Networks)
	assign(c, "editable", &rules.Editable, command.Editable)
	assign(c, "min_alias_length", &rules.MinAliasLength, command.MinAliasLength)
	assignWords(c, "alias_characters", &rules.AliasCharacters, command.AliasCharacters)
	assignWords(c, "schemes", &rules.Schemes, command.Schemes)
	assign(c, "gone_url", &rules.GoneUrl, command.GoneUrl)
	assignWords(c, "hosts", &rules.Hosts, command.Hosts)
	assign(c, "brand_name", &rules.BrandName, command.BrandName)
	assign(c, "brand_color", &rules.BrandColor, command.BrandColor)
	if proto.Size(rules) == 0 {
		return nil
	}
	return rules
}

// removeDomain gives up a host, but not its number: a node that is behind may still propose a link under that.
func (a *applier) removeDomain(host string) *pb.Result {
	number, exists := a.settings.DomainWith(host)
	switch {
	case !exists:
		return refuseWith(pb.NoSuchDomain(host))
	case number == 0:
		return refuse(link.Conflict, "%s is the default domain, which cannot be removed", host)
	case a.settings.Domain(number).HasNumberedLinks || a.tx.HasNamedLinks(number):
		return refuse(link.Conflict, "%s has had links, which may be in print, so it cannot be removed", host)
	case a.settings.AliasesFrozen:
		return refuse(link.Conflict, "a restore or recovery may have lost links of %s; "+
			"an admin can accept that with: skiff cluster unfreeze-aliases", host)
	}
	for _, account := range a.tx.Accounts() {
		if account.DefaultDomain == number {
			return refuse(link.Conflict, "%s is the default domain of the account %s; change that first", host, account.Name)
		}
	}
	for _, name := range a.settings.RulesOf(number).GetFiles() {
		a.tx.DeleteFile(number, name)
	}
	a.audit(&pb.Event{Action: "domain.remove", Target: host})
	return a.changeSettings(func(settings *pb.Settings) { settings.Domains[number-1] = &pb.Domain{Removed: true} })
}

// checkOwner refuses a link of an account that may not create on its domain.
func (a *applier) checkOwner(created *pb.Link) *pb.Result {
	owners := a.settings.RulesOf(created.Domain).GetAccounts()
	if len(owners) == 0 || slices.Contains(owners, created.Account) {
		return nil
	}
	return refuse(link.Forbidden, "the account %s may not create links on %s; choose another domain, or ask an admin",
		created.Account, pb.HostOf(a.settings.BaseOf(created.Domain)))
}

// noteNumberedLink keeps a domain from being removed.
func (a *applier) noteNumberedLink(number uint32) {
	if domain := a.settings.Domain(number); domain != nil && !domain.HasNumberedLinks {
		a.changeSettings(func(settings *pb.Settings) { settings.Domain(number).HasNumberedLinks = true })
	}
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
	isTaken := func(domain *pb.Domain) bool { return !domain.Removed && slices.Contains(domain.AllHosts(), host) }
	if slices.ContainsFunc(to.Domains, isTaken) {
		return refuse(link.Conflict, "%s is a domain with codes of its own, so the default domain cannot move there", host)
	}
	if host != old && !slices.Contains(to.FormerHosts, old) {
		to.FormerHosts = append(to.FormerHosts, old)
	}
	if to.Rules != nil {
		to.Rules.Hosts = slices.DeleteFunc(to.Rules.Hosts, func(other string) bool { return other == host })
	}
	return nil
}

// auditLink records a change to a link, whose cached copies are then wrong.
func (a *applier) auditLink(action string, stored *pb.Link, detail string, owners ...string) {
	target := stored.Code
	if stored.Domain != 0 {
		target = pb.HostOf(a.settings.BaseOf(stored.Domain)) + "/" + target
	}
	a.auditIn(&pb.Event{Action: action, Target: target, Detail: detail, Links: []*pb.LinkName{stored.Name()}}, owners...)
}
