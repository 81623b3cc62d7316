package main

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/link"
)

// onLink completes a command whose first argument is for invocation.link.
func onLink(command *cobra.Command) *cobra.Command {
	command.Flags().String("domain", "", "the domain of CODE, if not the default one; CODE may also be a whole short URL")
	return command
}

// link reads the first argument, a code or a short URL, and returns the code with a client for its domain.
func (in invocation) link() (*client.Client, string, error) {
	domain, err := in.flags.GetString("domain")
	argument := in.args[0]
	if lower := strings.ToLower(argument); err != nil || !strings.HasPrefix(lower, "http://") && !strings.HasPrefix(lower, "https://") {
		return in.In(domain), argument, err
	}
	shortURL, err := link.ParseDestination(argument)
	if err != nil {
		return nil, "", err
	}
	on, err := in.domainOf(shortURL.Host)
	if err != nil {
		return nil, "", err
	}
	if domain != "" && !strings.EqualFold(domain, shortURL.Host) && !strings.EqualFold(domain, on.Name) {
		return nil, "", fmt.Errorf("--domain is %s, but the short URL is on %s; give one of the two", domain, shortURL.Host)
	}
	found, err := in.Resolve(in.ctx, shortURL.URL)
	switch {
	case link.ReasonOf(err) == link.NotFound:
		// It may be in the bin. If not, the call itself says so.
		return in.In(on.Name), codeIn(shortURL.URL, on.BaseURL), nil
	case found.ForwardedPath != "":
		return nil, "", fmt.Errorf("that is a path beneath the link %q, which has many; give its code if you mean them all", found.Code)
	default:
		return in.In(on.Name), found.Code, err
	}
}

// domainOf refuses a host that is not registered. Visitors of one get the default domain, but another shortener's URL
// must not delete the link that has the same code here.
func (in invocation) domainOf(host string) (link.Domain, error) {
	domains, err := in.ListDomains(in.ctx)
	for _, domain := range domains {
		if domain.Name == host || slices.Contains(domain.Hosts.Items(), host) {
			return domain, nil
		}
	}
	return link.Domain{}, cmp.Or(err, fmt.Errorf("%s is not a domain of this cluster; see skiff domain list, or give only the code", host))
}

// codeIn returns the decoded path of a short URL, without that of its base URL.
func codeIn(shortURL, baseURL string) string {
	short, shortErr := url.Parse(shortURL)
	base, baseErr := url.Parse(baseURL)
	if shortErr != nil || baseErr != nil {
		return shortURL
	}
	return strings.TrimPrefix(strings.TrimPrefix(short.Path, base.Path+"/"), "/")
}

// updateLink changes the link that the first argument names.
func (in invocation) updateLink(patch link.Patch) (link.Link, link.Unconfirmed, error) {
	domain, code, err := in.link()
	if err != nil {
		return link.Link{}, nil, err
	}
	return domain.UpdateLink(in.ctx, code, patch)
}
