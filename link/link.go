// Package link holds what every part of Skiff agrees on: the types that the
// API exchanges, the rules for destinations, aliases and paths, the errors and
// the limits.
package link

import "time"

// Link is a short link as its owner sees it.
type Link struct {
	Code     string `json:"code"`
	Domain   string `json:"domain"`
	ShortURL string `json:"short_url"`
	LongURL  string `json:"long_url"`
	Status   Status `json:"status"`
	Account  string `json:"account"`
	// CreatedBy is the name of the key that made the link.
	CreatedBy      string     `json:"created_by"`
	CreatedAt      time.Time  `json:"created_at"`
	ExpiresAt      *time.Time `json:"expires_at"`
	Disabled       bool       `json:"disabled"`
	Title          string     `json:"title"`
	Tags           []string   `json:"tags"`
	RedirectStatus int        `json:"redirect_status"`
}

// Draft asks for a new link. Only LongURL is required, and a zero value means
// that a field is absent.
type Draft struct {
	LongURL string `json:"long_url"`
	Alias   string `json:"alias,omitempty"`
	// ExpiresAt is an RFC 3339 time, with its offset.
	ExpiresAt      string   `json:"expires_at,omitempty"`
	Title          string   `json:"title,omitempty"`
	Tags           []string `json:"tags,omitempty"`
	RedirectStatus int      `json:"redirect_status,omitempty"`
	Domain         string   `json:"domain,omitempty"`
}

// Status says what a visitor of a link meets.
type Status string

// A link has the first of these statuses that applies to it.
const (
	StatusBlocked  Status = "blocked"
	StatusDisabled Status = "disabled"
	StatusExpired  Status = "expired"
	StatusFlagged  Status = "flagged"
	StatusActive   Status = "active"
)
