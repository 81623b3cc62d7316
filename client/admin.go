package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/skifflinks/skiff/link"
)

func accountPath(name string) string { return "accounts/" + url.PathEscape(name) }

// CreateAccount makes an account, without a key.
func (c *Client) CreateAccount(ctx context.Context, name string, with link.AccountPatch) (link.Account, link.Unconfirmed, error) {
	body := encode(struct {
		Name string `json:"name"`
		link.AccountPatch
	}{name, with})
	return change[link.Account](ctx, c, request{method: http.MethodPost, path: "accounts", body: body, once: true})
}

// GetAccount returns one account.
func (c *Client) GetAccount(ctx context.Context, name string) (link.Account, error) {
	return fetch[link.Account](ctx, c, request{method: http.MethodGet, path: accountPath(name)})
}

// ListAccounts returns every account.
func (c *Client) ListAccounts(ctx context.Context) ([]link.Account, error) {
	reply, err := fetch[struct {
		Accounts []link.Account `json:"accounts"`
	}](ctx, c, request{method: http.MethodGet, path: "accounts"})
	return reply.Accounts, err
}

// UpdateAccount changes an account, and returns it.
func (c *Client) UpdateAccount(ctx context.Context, name string, patch link.AccountPatch) (link.Account, link.Unconfirmed, error) {
	return change[link.Account](ctx, c, request{method: http.MethodPatch, path: accountPath(name), body: encode(patch)})
}

// Settings returns the cluster's settings.
func (c *Client) Settings(ctx context.Context) (link.Settings, error) {
	return fetch[link.Settings](ctx, c, request{method: http.MethodGet, path: "settings"})
}

// UpdateSettings changes the settings, and returns them.
func (c *Client) UpdateSettings(ctx context.Context, patch link.SettingsPatch) (link.Settings, link.Unconfirmed, error) {
	return change[link.Settings](ctx, c, request{method: http.MethodPatch, path: "settings", body: encode(patch)})
}

// ListAudit returns a page of the audit trail, newest first. A manager gets its own account's.
func (c *Client) ListAudit(ctx context.Context, paging link.Paging) (link.AuditPage, error) {
	return fetch[link.AuditPage](ctx, c, paged("audit", paging, url.Values{}))
}

// ListAccountAudit is ListAudit for the events that concern one account. A page may be empty.
func (c *Client) ListAccountAudit(ctx context.Context, account string, paging link.Paging) (link.AuditPage, error) {
	return fetch[link.AuditPage](ctx, c, paged("audit", paging, url.Values{"account": {account}}))
}
