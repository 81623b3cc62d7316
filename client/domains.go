package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/skifflinks/skiff/link"
)

// ListDomains returns every short domain, the default one first.
func (c *Client) ListDomains(ctx context.Context) ([]link.Domain, error) {
	reply, err := fetch[struct {
		Domains []link.Domain `json:"domains"`
	}](ctx, c, request{method: http.MethodGet, path: "domains"})
	return reply.Domains, err
}

// CreateDomain adds a short domain. The patch must set BaseURL.
func (c *Client) CreateDomain(ctx context.Context, with link.DomainPatch) (link.Domain, link.Unconfirmed, error) {
	return change[link.Domain](ctx, c, request{method: http.MethodPost, path: "domains", body: encode(with), once: true})
}

// UpdateDomain changes a domain, and returns it.
func (c *Client) UpdateDomain(ctx context.Context, name string, patch link.DomainPatch) (link.Domain, link.Unconfirmed, error) {
	return change[link.Domain](ctx, c, request{method: http.MethodPatch, path: "domains/" + url.PathEscape(name), body: encode(patch)})
}

// DeleteDomain removes a domain that never had a link. After a lost answer it may report NotFound for its own success.
func (c *Client) DeleteDomain(ctx context.Context, name string) (link.Unconfirmed, error) {
	return c.remove(ctx, "domains/"+url.PathEscape(name))
}

func filePath(domain, name string) string {
	return "domains/" + url.PathEscape(domain) + "/files/" + url.PathEscape(name)
}

// PutDomainFile stores a file that a domain serves, and returns the domain. link.Domain says which names there are.
func (c *Client) PutDomainFile(ctx context.Context, domain, name string, content []byte) (link.Domain, link.Unconfirmed, error) {
	return change[link.Domain](ctx, c, request{method: http.MethodPut, path: filePath(domain, name), body: content})
}

// DomainFile returns a file of a domain.
func (c *Client) DomainFile(ctx context.Context, domain, name string) ([]byte, error) {
	return c.download(ctx, filePath(domain, name))
}

// DeleteDomainFile removes a file of a domain. After a lost answer it may report NotFound for its own success.
func (c *Client) DeleteDomainFile(ctx context.Context, domain, name string) (link.Unconfirmed, error) {
	return c.remove(ctx, filePath(domain, name))
}

// ListCertificates returns the hosts that get automatic certificates, by name.
func (c *Client) ListCertificates(ctx context.Context) ([]link.Certificate, error) {
	list, err := fetch[struct {
		Certificates []link.Certificate `json:"certificates"`
	}](ctx, c, request{method: http.MethodGet, path: "certificates"})
	return list.Certificates, err
}
