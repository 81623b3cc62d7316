// Package pb holds the commands, the stored records and the calls between nodes.
package pb

import (
	"encoding/hex"
	"net/http"
	"time"

	"github.com/skifflinks/skiff/link"
)

// RefusalOf puts an error into a result.
func RefusalOf(err *link.Error) *Refusal {
	return &Refusal{Reason: string(err.Reason), Message: err.Message, RetryAfterMillis: err.RetryAfter.Milliseconds()}
}

// Err returns the refusal as a *link.Error, or nil if there is none.
func (r *Refusal) Err() error {
	if r == nil {
		return nil
	}
	return &link.Error{Reason: link.Reason(r.Reason), Message: r.Message, RetryAfter: time.Duration(r.RetryAfterMillis) * time.Millisecond}
}

// Status returns the HTTP status with which the link redirects.
func (l *Link) Status() int {
	if l.RedirectStatus == 0 {
		return http.StatusFound
	}
	return int(l.RedirectStatus)
}

// Name returns what identifies the link.
func (l *Link) Name() *LinkName { return &LinkName{Domain: l.Domain, Code: l.Code} }

// Exhausted reports whether the link has a click limit and has reached it.
func (l *Link) Exhausted() bool { return l.MaxClicks != 0 && l.ClicksUsed >= l.MaxClicks }

// ForwardingSegments is the most that the code of a link may have if it forwards paths. It bounds the search for such
// a link, and may only rise with the format level.
const ForwardingSegments = 8

// WellKnown starts the names of the files whose paths could also be links'.
const WellKnown = ".well-known/"

// BinLifetime is for how many milliseconds a deleted link can be restored. It changes only with the format level.
const BinLifetime = int64(30 * 24 * time.Hour / time.Millisecond)

// Restorable returns the link that a tombstone still holds at a time, or nil.
func (l *Link) Restorable(now int64) *Link {
	if binned := l.GetBinned(); binned != nil && now < binned.DeletedAt+BinLifetime {
		return binned.Link
	}
	return nil
}

// Cost returns how many creates the command takes from its account's rate.
func (c *CreateLink) Cost() int64 {
	if c.Prepaid {
		return 0
	}
	return 1
}

// ID returns the name by which a key is listed and revoked. It tells nothing of the secret.
func (k *Key) ID() string { return hex.EncodeToString(k.Hash[:min(len(k.Hash), 8)]) }

// Word returns a verdict as the API spells it.
func (m Moderation) Word() link.Status {
	switch m {
	case Moderation_MODERATION_FLAGGED:
		return link.StatusFlagged
	case Moderation_MODERATION_BLOCKED:
		return link.StatusBlocked
	default:
		return ""
	}
}

// NoSuchLink is also the answer about another account's link, and must not differ for it.
func NoSuchLink(code string) *link.Error {
	return link.Errorf(link.NotFound, "no link has the code %.64q; generated codes are case-sensitive", code)
}

// FixedLink is the answer to a change of the destinations of a link that was not created editable.
func FixedLink() *link.Error {
	return link.Errorf(link.ImmutableDestination, "this link is fixed: its destination and rules never change, since its code may be "+
		"in print; make a new link, and disable this one; for one that can be changed, create it with \"editable\": true, "+
		"on a domain where an admin has allowed that with: skiff domain update NAME --editable allowed")
}

// NoSuchFile is the answer about a file that a domain does not have.
func NoSuchFile(name string) *link.Error {
	return link.Errorf(link.NotFound, "the domain has no file %.100q; skiff domain get shows them", name)
}

// NoSuchAccount is the answer about an unknown account.
func NoSuchAccount(name string) *link.Error {
	return link.Errorf(link.NotFound, "there is no account %.64q; skiff account list shows them", name)
}

// NoSuchKey is the answer to a key that is unknown or revoked.
func NoSuchKey() *link.Error {
	return link.Errorf(link.Unauthenticated, "the API key is unknown or revoked; check it, or ask an admin for a new one")
}

// AccountSuspended is the answer to a key of a suspended account.
func AccountSuspended() *link.Error {
	return link.Errorf(link.Forbidden, "the account is suspended; ask an admin")
}

// NoSuchMember is the answer about someone who is not in an account.
func NoSuchMember() *link.Error {
	return link.Errorf(link.NotFound, "the account has no such member; skiff member list shows them")
}

// NoSuchDomain is the answer about a host that is not a domain.
func NoSuchDomain(host string) *link.Error {
	return link.Errorf(link.NotFound, "there is no domain %.255q; skiff domain list shows them", host)
}

// PersonLapsed is the answer to someone for whom the identity provider no longer vouches, and to their own keys.
func PersonLapsed() *link.Error {
	return link.Errorf(link.Unauthenticated,
		"the identity provider no longer vouches for you; sign in to the console, which also resumes your own keys")
}

// SessionEnded is the answer to a session that has signed out, or whose person has left the account.
func SessionEnded() *link.Error {
	return link.Errorf(link.Unauthenticated, "the session has ended; sign in again")
}

// AliasesUsedUp is the answer to an alias beyond an account's quota.
func AliasesUsedUp(quota int64) *link.Error {
	return link.Errorf(link.AliasQuota, "the account has made its %d aliases; use a generated code, or ask an admin for more", quota)
}
