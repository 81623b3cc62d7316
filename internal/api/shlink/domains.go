package shlink

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/skifflinks/skiff/internal/api/rest"
	"github.com/skifflinks/skiff/link"
)

// redirects has Skiff's one URL for unknown paths twice, since any path could be a code.
type redirects struct {
	BaseURL         *string `json:"baseUrlRedirect"`
	Regular404      *string `json:"regular404Redirect"`
	InvalidShortURL *string `json:"invalidShortUrlRedirect"`
}

func redirectsOf(domain link.Domain) redirects {
	return redirects{nullIfEmpty(domain.RootURL), nullIfEmpty(domain.NotFoundURL), nullIfEmpty(domain.NotFoundURL)}
}

func (c call) listDomains() error {
	type domain struct {
		Domain    string    `json:"domain"`
		IsDefault bool      `json:"isDefault"`
		Redirects redirects `json:"redirects"`
	}
	var list struct {
		Domains struct {
			Data []domain `json:"data"`
			// DefaultRedirects stay empty, since no domain of Skiff's falls back on another's.
			DefaultRedirects redirects `json:"defaultRedirects"`
		} `json:"domains"`
	}
	domains, err := c.service.ListDomains(c.ctx, c.caller)
	for _, d := range domains {
		list.Domains.Data = append(list.Domains.Data, domain{d.Name, d.Name == c.service.DefaultDomain(c.caller), redirectsOf(d)})
	}
	return answer(c, list, err)
}

func (c call) setRedirects() error {
	body, bodyErr := readJSON[struct {
		Domain          string              `json:"domain"`
		BaseURL         link.Change[string] `json:"baseUrlRedirect"`
		Regular404      link.Change[string] `json:"regular404Redirect"`
		InvalidShortURL link.Change[string] `json:"invalidShortUrlRedirect"`
	}](c)
	domains, err := c.service.ListDomains(c.ctx, c.caller)
	if err := cmp.Or(bodyErr, err); err != nil {
		return err
	}
	i := slices.IndexFunc(domains, func(domain link.Domain) bool { return strings.EqualFold(domain.Name, body.Domain) })
	if i < 0 {
		return invalid(fmt.Sprintf("%.255q is not a domain of this cluster; add it with skiff domain add", body.Domain), "domain")
	}
	// A form sends both of Shlink's fields, so the one that was changed is meant.
	patch := link.DomainPatch{RootURL: body.BaseURL}
	for _, sent := range []link.Change[string]{body.Regular404, body.InvalidShortURL} {
		if !sent.Set || sent.Value == domains[i].NotFoundURL {
			continue
		}
		if patch.NotFoundURL.Set && patch.NotFoundURL != sent {
			return invalid("Skiff has one URL for all unknown paths; send the same in both fields", "regular404Redirect", "invalidShortUrlRedirect")
		}
		patch.NotFoundURL = sent
	}
	updated, unconfirmed, err := c.service.UpdateDomain(c.ctx, c.caller, domains[i].Name, patch)
	if link.ReasonOf(err) == link.InvalidURL {
		return invalid(err.Error(), "baseUrlRedirect", "regular404Redirect", "invalidShortUrlRedirect")
	}
	rest.NoteUnconfirmed(c.http, unconfirmed)
	return answer(c, redirectsOf(updated), err)
}
