package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/link"
)

type domainList struct {
	Domains []link.Domain `json:"domains"`
}

func newDomainCommand() *cobra.Command {
	return group("domain", "Manage short domains", newDomainAddCommand(), newDomainUpdateCommand(),
		reading(&cobra.Command{Use: "list", Short: "List the short domains", Args: cobra.NoArgs}, printDomains,
			func(in invocation) (list domainList, err error) {
				list.Domains, err = in.ListDomains(in.ctx)
				return list, err
			}))
}

func newDomainAddCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "add BASE_URL", Aliases: []string{"create"}, Short: "Add a short domain with codes of its own; it can never be removed", Args: cobra.ExactArgs(1),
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
		Use: "update NAME", Short: "Change where a domain's / and its unknown codes lead", Args: cobra.ExactArgs(1),
		Example: "  skiff domain update go.example --not-found-url https://www.example.com/search",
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
	return func() link.DomainPatch {
		return link.DomainPatch{RootURL: given(flags, "root-url", blank(*root, "none")), NotFoundURL: given(flags, "not-found-url", blank(*notFound, "none"))}
	}
}

func printDomain(p *printer, domain link.Domain) { printDomains(p, domainList{[]link.Domain{domain}}) }

func printDomains(p *printer, list domainList) {
	p.row("NAME", "DEFAULT", "BASE URL", "ROOT URL", "NOT-FOUND URL")
	for _, domain := range list.Domains {
		p.row(domain.Name, either(domain.Default, "yes", "no"), domain.BaseURL, cmp.Or(domain.RootURL, "-"), cmp.Or(domain.NotFoundURL, "-"))
	}
}
