package main

import (
	"fmt"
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
	if domain != "" && !strings.EqualFold(domain, shortURL.Host) {
		return nil, "", fmt.Errorf("--domain is %s, but the short URL is on %s; give one of the two", domain, shortURL.Host)
	}
	found, err := in.Resolve(in.ctx, shortURL.URL)
	if err != nil {
		return nil, "", err
	}
	// Any host resolves, as the default domain. Another shortener's URL must not delete the link that has the same code here.
	if found.Domain != shortURL.Host {
		return nil, "", fmt.Errorf("%s is not a domain of this cluster; see skiff domain list, or give only the code", shortURL.Host)
	}
	return in.In(found.Domain), found.Code, nil
}

// updateLink changes the link that the first argument names.
func (in invocation) updateLink(patch link.Patch) (link.Link, link.Unconfirmed, error) {
	domain, code, err := in.link()
	if err != nil {
		return link.Link{}, nil, err
	}
	return domain.UpdateLink(in.ctx, code, patch)
}
