package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/link"
)

type domainList struct {
	Domains []link.Domain `json:"domains"`
}

func newDomainCommand() *cobra.Command {
	return group("domain", "Manage short domains", newDomainAddCommand(), newDomainUpdateCommand(), newDomainGetCommand(),
		newDomainFileCommand(), newCertificatesCommand(),
		changing(&cobra.Command{
			Use: "remove NAME", Aliases: []string{"delete"}, Short: "Remove a domain that never had a link", Args: cobra.ExactArgs(1),
		}, func(p *printer, _ done) { p.row("Removed.") }, func(in invocation) (done, link.Unconfirmed, error) {
			unconfirmed, err := in.DeleteDomain(in.ctx, in.args[0])
			return done{1}, unconfirmed, err
		}),
		reading(&cobra.Command{Use: "list", Short: "List the short domains", Args: cobra.NoArgs}, printDomains,
			func(in invocation) (list domainList, err error) {
				list.Domains, err = in.ListDomains(in.ctx)
				return list, err
			}))
}

func newDomainAddCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "add BASE_URL", Aliases: []string{"create"}, Short: "Add a short domain with codes of its own; it stays for good once it has a link", Args: cobra.ExactArgs(1),
		Example: "  skiff domain add https://go.example --root-url https://www.example.com/",
	}
	redirects := addDomainFlags(command)
	return changing(command, printDomain, func(in invocation) (link.Domain, link.Unconfirmed, error) {
		with := redirects()
		with.BaseURL = link.To(in.args[0])
		return in.CreateDomain(in.ctx, with)
	})
}

func newDomainUpdateCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "update NAME", Short: "Change who may use a domain, what its links may be, and what its visitors see", Args: cobra.ExactArgs(1),
		Example: "  skiff domain update go.example --not-found-url https://www.example.com/search\n" +
			"  skiff domain update go.corp.example --accounts it,hr --networks 10.0.0.0/8\n" +
			"  skiff domain update go.corp.example --editable default --min-alias-length 1 --alias-characters dots,slashes",
	}
	redirects := addDomainFlags(command)
	baseURL := command.Flags().String("base-url", "", "front of each short URL; it must keep the host")
	needsAFlag(command)
	return changing(command, printDomain, func(in invocation) (link.Domain, link.Unconfirmed, error) {
		patch := redirects()
		patch.BaseURL = given(in.flags, "base-url", *baseURL)
		return in.UpdateDomain(in.ctx, in.args[0], patch)
	})
}

func addDomainFlags(command *cobra.Command) func() link.DomainPatch {
	flags := command.Flags()
	root := flags.String("root-url", "", "where / leads, or none")
	notFound := flags.String("not-found-url", "", "where unknown codes lead, or none")
	list := func(name, usage string) func() link.Change[link.List] {
		var items []string
		flags.Var(&listValue{items: &items}, name, usage+"; comma-separated, and replaces the list")
		return func() link.Change[link.List] { return given(flags, name, link.ListOf(items...)) }
	}
	accounts := list("accounts", "who may create links on it, or '' for everyone")
	words := list("reserved-words", "words that cannot be aliases on it")
	networks := list("networks", "from where its links may be followed, or '' for anywhere")
	hosts := list("hosts", "other hosts that lead to its links")
	characters := list("alias-characters", "what aliases may also have, of dots, slashes and unicode")
	schemes := list("schemes", "what destinations may have beside http and https, such as tel,mailto")
	gone := flags.String("gone-url", "", "where expired, disabled and used-up links lead, or none")
	editable := flags.String("editable", "", "whether new links may have a destination that can be changed: never, allowed or default")
	aliasLength := flags.Int32("min-alias-length", link.MinAliasLength, "the shortest alias, down to 1")
	brandName := flags.String("brand-name", "", "a name for visitors' pages, or ''")
	brandColor := flags.String("brand-color", "", "a colour for visitors' pages, as rrggbb, or none")
	var lifetime secondsValue
	flags.Var(&lifetime, "default-lifetime", "for new links without an expiry, such as 90d; 0 is the cluster's")
	return func() link.DomainPatch {
		return link.DomainPatch{
			RootURL: given(flags, "root-url", blank(*root, "none")), NotFoundURL: given(flags, "not-found-url", blank(*notFound, "none")),
			Accounts: accounts(), ReservedWords: words(), Networks: networks(),
			DefaultLifetimeSeconds: given(flags, "default-lifetime", int32(lifetime)),
			Hosts:                  hosts(), AliasCharacters: characters(), Schemes: schemes(),
			GoneURL:  given(flags, "gone-url", blank(*gone, "none")),
			Editable: given(flags, "editable", link.Editable(*editable)), MinAliasLength: given(flags, "min-alias-length", *aliasLength),
			BrandName: given(flags, "brand-name", *brandName), BrandColor: given(flags, "brand-color", blank(*brandColor, "none")),
		}
	}
}

func newDomainGetCommand() *cobra.Command {
	command := &cobra.Command{Use: "get NAME", Short: "Show all of a domain's settings", Args: cobra.ExactArgs(1)}
	return reading(command, printDomainSettings, func(in invocation) (link.Domain, error) {
		name := in.args[0]
		if base, err := link.ParseBaseURL(name); err == nil {
			name = base.Host
		}
		return in.domainOf(name)
	})
}

func printDomainSettings(p *printer, domain link.Domain) {
	p.row("Base URL", domain.BaseURL)
	p.row("Default", either(domain.Default, "yes", "no"))
	p.row("Other hosts", joined(domain.Hosts, "-"))
	p.row("Root URL", cmp.Or(domain.RootURL, "-"))
	p.row("Not-found URL", cmp.Or(domain.NotFoundURL, "-"))
	p.row("Gone URL", cmp.Or(domain.GoneURL, "-"))
	p.row("Accounts", joined(domain.Accounts, "all"))
	p.row("Networks", joined(domain.Networks, "all"))
	p.row("Editable links", string(domain.Editable))
	p.row("Default lifetime", cmp.Or(new(secondsValue(domain.DefaultLifetimeSeconds)).String(), "-"))
	p.row("Shortest alias", fmt.Sprint(domain.MinAliasLength))
	p.row("Also in aliases", joined(domain.AliasCharacters, "-"))
	p.row("Reserved words", joined(domain.ReservedWords, "-"))
	p.row("Other schemes", joined(domain.Schemes, "-"))
	p.row("Brand name", cmp.Or(domain.BrandName, "-"))
	p.row("Brand color", cmp.Or(domain.BrandColor, "-"))
	p.row("Files", joined(domain.Files, "-"))
}

func joined(list link.List, none string) string { return cmp.Or(strings.Join(list.Items(), ","), none) }

func printDomain(p *printer, domain link.Domain) { printDomains(p, domainList{[]link.Domain{domain}}) }

func printDomains(p *printer, list domainList) {
	p.row("NAME", "DEFAULT", "BASE URL", "ROOT URL", "NOT-FOUND URL", "ACCOUNTS", "NETWORKS", "LIFETIME", "RESERVED WORDS", "EDITABLE")
	for _, domain := range list.Domains {
		p.row(domain.Name, either(domain.Default, "yes", "no"), domain.BaseURL, cmp.Or(domain.RootURL, "-"), cmp.Or(domain.NotFoundURL, "-"),
			joined(domain.Accounts, "all"), joined(domain.Networks, "all"),
			cmp.Or(new(secondsValue(domain.DefaultLifetimeSeconds)).String(), "-"), clip(joined(domain.ReservedWords, ""), 40),
			string(domain.Editable))
	}
}
