package service

import (
	"context"
	"time"

	"github.com/skifflinks/skiff/link"
)

var errPending = link.Errorf(link.Internal, "this call is not built yet")

// Stats returns a link's statistics.
func (s *Service) Stats(ctx context.Context, caller Caller, domain, code string, query link.StatsQuery) (link.Stats, error) {
	return link.Stats{}, errPending
}

// TopLinks returns an account's most clicked links, most first. The account "" is the caller's; limit 0 is 10, and at most 100.
func (s *Service) TopLinks(ctx context.Context, caller Caller, account string, limit int) ([]link.Link, error) {
	return nil, errPending
}

// ListDomains is for any caller; the default domain is first.
func (s *Service) ListDomains(ctx context.Context, caller Caller) ([]link.Domain, error) {
	return nil, errPending
}

// CreateDomain is for admins.
func (s *Service) CreateDomain(ctx context.Context, caller Caller, patch link.DomainPatch) (link.Domain, link.Unconfirmed, error) {
	return link.Domain{}, nil, errPending
}

// UpdateDomain is for admins.
func (s *Service) UpdateDomain(ctx context.Context, caller Caller, name string, patch link.DomainPatch) (link.Domain, link.Unconfirmed, error) {
	return link.Domain{}, nil, errPending
}

// Import takes up to link.MaxBatchLinks records and answers each in order. It is safe to repeat.
func (s *Service) Import(ctx context.Context, caller Caller, records []link.Record, dryRun bool) ([]link.ImportResult, error) {
	return nil, errPending
}

// Export returns a page of records, oldest first.
func (s *Service) Export(ctx context.Context, caller Caller, query link.Query) (link.RecordPage, error) {
	return link.RecordPage{}, errPending
}

// Identity says who the caller is.
func (c Caller) Identity() link.Identity {
	return link.Identity{Account: c.account, KeyName: c.keyName, Admin: c.admin, ReadOnly: c.readOnly}
}

// CreateSignInLink makes a one-time link to the console.
func (s *Service) CreateSignInLink(ctx context.Context, caller Caller, invitation link.Invitation) (link.SignInLink, link.Unconfirmed, error) {
	return link.SignInLink{}, nil, errPending
}

// Session is a signed token that Authenticate takes as "Bearer TOKEN", on any node, until it expires, it is ended or its key is revoked.
type Session struct {
	Token    string
	Lifetime time.Duration
	Identity link.Identity
}

// SignIn takes an API key, which needs no leader, or the token of a sign-in link, which it uses up.
func (s *Service) SignIn(ctx context.Context, credential string) (Session, error) {
	return Session{}, errPending
}

// SignOut ends a session on every node.
func (s *Service) SignOut(ctx context.Context, token string) error { return errPending }
