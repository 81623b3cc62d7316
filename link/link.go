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
	// CreatedBy is the name of the key or the person that made the link.
	CreatedBy string `json:"created_by"`
	// CreatedByID is the id of that person, or of that key if it is a contributor. Otherwise it is "".
	CreatedByID    string     `json:"created_by_id,omitempty"`
	CreatedAt      time.Time  `json:"created_at"`
	ExpiresAt      *time.Time `json:"expires_at"`
	Disabled       bool       `json:"disabled"`
	Title          string     `json:"title"`
	Tags           []string   `json:"tags"`
	RedirectStatus int        `json:"redirect_status"`
	// Moderation is an admin's verdict: StatusFlagged, StatusBlocked or "".
	Moderation   Status     `json:"moderation"`
	ForwardQuery bool       `json:"forward_query"`
	StartsAt     *time.Time `json:"starts_at"`
	HasPassword  bool       `json:"has_password"`
	// MaxClicks is nil for no limit. ClicksUsed counts against it, and is exact.
	MaxClicks  *int32 `json:"max_clicks"`
	ClicksUsed int32  `json:"clicks_used"`
	// ClicksTotal and Clicks24h count people, and not bots.
	ClicksTotal int64 `json:"clicks_total"`
	Clicks24h   int64 `json:"clicks_24h"`
	// Editable says that LongURL and Rules can be changed. It never changes itself, and neither does ForwardPath.
	Editable    bool   `json:"editable"`
	Rules       []Rule `json:"rules"`
	ForwardPath bool   `json:"forward_path"`
	// LastClickedAt is the minute of the latest click by a person, or nil if none is known.
	LastClickedAt *time.Time `json:"last_clicked_at"`
	// ClicksInSpan is set only in a ranking over a span.
	ClicksInSpan int64 `json:"clicks_in_span,omitempty"`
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
	// ForwardQuery merges the visitor's query into the destination's.
	ForwardQuery bool `json:"forward_query,omitempty"`
	// StartsAt is an RFC 3339 time, before which the link answers 404.
	StartsAt string `json:"starts_at,omitempty"`
	// Password is asked of each visitor.
	Password string `json:"password,omitempty"`
	// MaxClicks is how many visitors the link lets through, on all nodes together.
	MaxClicks int32 `json:"max_clicks,omitempty"`
	// Reuse asks for the account's working link with this destination and the same options, if there is one.
	Reuse bool `json:"reuse,omitempty"`
	// Editable asks for a link whose destinations can be changed, or with false for a fixed one. With nil the domain decides.
	Editable *bool  `json:"editable,omitempty"`
	Rules    []Rule `json:"rules,omitempty"`
	// ForwardPath adds what follows the code and a slash to the destination's path.
	ForwardPath bool `json:"forward_path,omitempty"`
	// ExpiresIn is in seconds from the link's creation, in place of ExpiresAt.
	ExpiresIn int32 `json:"expires_in,omitempty"`
}

// Patch changes a link.
type Patch struct {
	// LongURL and Rules are only for a link that was created editable.
	LongURL Change[string] `json:"long_url,omitzero"`
	Rules   Change[[]Rule] `json:"rules,omitzero"`
	// ExpiresAt is an RFC 3339 time, or "" for never.
	ExpiresAt    Change[string]   `json:"expires_at,omitzero"`
	Disabled     Change[bool]     `json:"disabled,omitzero"`
	Title        Change[string]   `json:"title,omitzero"`
	Tags         Change[[]string] `json:"tags,omitzero"`
	Moderation   Change[Status]   `json:"moderation,omitzero"`
	ForwardQuery Change[bool]     `json:"forward_query,omitzero"`
	// StartsAt, Password and MaxClicks are cleared by their zero value.
	StartsAt  Change[string] `json:"starts_at,omitzero"`
	Password  Change[string] `json:"password,omitzero"`
	MaxClicks Change[int32]  `json:"max_clicks,omitzero"`
	// Account is for admins, and moves the link with its statistics.
	Account Change[string] `json:"account,omitzero"`
}

// Query selects a page of an account's links.
type Query struct {
	// Account is for admins, and may be AllAccounts; by default it is the caller's.
	Account string
	// Tag matches in any letter case.
	Tag string
	// Text is words that are all looked for, in code, short URL, title, tags and destination.
	// Their order, letter case, accents and escapes make no difference.
	Text string
	// LongURL selects only the links with exactly this destination.
	LongURL string
	// Domain is a host; by default the links of every domain are selected.
	Domain string
	// Status selects only the links that have it now.
	Status Status
	// CreatedBy selects only the links with this CreatedBy, in any letter case, or with this CreatedByID.
	CreatedBy string
	Paging
}

// Paging selects a page of a list. Its zero value is the first page, of the default size.
type Paging struct {
	Cursor string
	Limit  int
}

// Page is part of a list of links, newest first. Only the last has no NextCursor; a page of a search may be empty.
type Page struct {
	Links      []Link `json:"links"`
	NextCursor string `json:"next_cursor,omitempty"`
}

// BatchResult is a link, or why one draft of a batch did not become one.
type BatchResult struct {
	Link *Link `json:"link,omitempty"`
	// Reused says that the link was there before.
	Reused bool `json:"reused,omitempty"`
	*Error
}

// Resolution says where a short link leads.
type Resolution struct {
	Code   string `json:"code"`
	Domain string `json:"domain"`
	// LongURL is "" for a link with a password or a click limit.
	LongURL string `json:"long_url"`
	Status  Status `json:"status"`
	// Rule is the one that gives LongURL, counted from 1, or zero for the link's own destination.
	Rule     int  `json:"rule,omitempty"`
	Editable bool `json:"editable,omitempty"`
	// ForwardedPath is what followed the code in the URL, and is now at the end of LongURL's path.
	ForwardedPath string `json:"forwarded_path,omitempty"`
}

// Visitor is someone for whom a link's rules are tried. Its fields take one value each of those of When, or "" for unknown.
type Visitor struct {
	// UserAgent gives OS and Device where those are "".
	UserAgent           string
	OS, Device, Country string
	// Language may also be a whole Accept-Language header.
	Language string
	// Query takes the place of the short URL's own.
	Query string
	// At is an RFC 3339 time, or "" for now.
	At string
}

// Status says what a visitor of a link meets.
type Status string

// A link has the first of these statuses that applies to it.
const (
	StatusBlocked   Status = "blocked"
	StatusDisabled  Status = "disabled"
	StatusExpired   Status = "expired"
	StatusExhausted Status = "exhausted"
	StatusScheduled Status = "scheduled"
	StatusFlagged   Status = "flagged"
	StatusActive    Status = "active"
)
