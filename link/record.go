package link

import "time"

// Record is all that is needed to make a link again: what an export gives and
// an import takes. Only LongURL is required, and a zero value means that a field is absent.
type Record struct {
	// Code is kept as it is. Without one, an import draws a new one.
	Code string `json:"code,omitempty"`
	// Domain is a host, or "" for the default domain, whatever that is called.
	Domain string `json:"domain,omitempty"`
	// ShortURL is for the reader of an export. An import ignores it.
	ShortURL string `json:"short_url,omitempty"`
	LongURL  string `json:"long_url,omitempty"`
	// AnyCase makes the code match in any letter case.
	AnyCase bool `json:"any_case,omitempty"`
	// Deleted marks a code that answers 410 for good. It has no destination and no owner.
	Deleted bool `json:"deleted,omitempty"`
	// Account is the owner, by default the caller's. Only an admin may name another.
	Account        string    `json:"account,omitempty"`
	CreatedBy      string    `json:"created_by,omitempty"`
	CreatedAt      time.Time `json:"created_at,omitzero"`
	StartsAt       time.Time `json:"starts_at,omitzero"`
	ExpiresAt      time.Time `json:"expires_at,omitzero"`
	Disabled       bool      `json:"disabled,omitempty"`
	Moderation     Status    `json:"moderation,omitempty"`
	Title          string    `json:"title,omitempty"`
	Tags           []string  `json:"tags,omitempty"`
	RedirectStatus int       `json:"redirect_status,omitempty"`
	ForwardQuery   bool      `json:"forward_query,omitempty"`
	// PasswordHash is as Skiff exported it.
	PasswordHash string `json:"password_hash,omitempty"`
	MaxClicks    int32  `json:"max_clicks,omitempty"`
	// ClicksUsed is how many of MaxClicks are gone.
	ClicksUsed     int32 `json:"clicks_used,omitempty"`
	ClicksTotal    int64 `json:"clicks_total,omitempty"`
	BotClicksTotal int64 `json:"bot_clicks_total,omitempty"`
	// ImportID identifies a record that has no code: for good, the same id, account and domain give the same link.
	ImportID    string `json:"import_id,omitempty"`
	Editable    bool   `json:"editable,omitempty"`
	ForwardPath bool   `json:"forward_path,omitempty"`
	Rules       []Rule `json:"rules,omitempty"`
	// HasRedirectRules goes with Rules. A release that knows no rules then imports the link disabled, or not at all.
	HasRedirectRules bool `json:"has_redirect_rules,omitempty"`
}

// ImportOptions say how records are imported.
type ImportOptions struct {
	// DryRun answers, but stores nothing.
	DryRun bool `json:"dry_run"`
	// Update gives an editable link that exists the record's destination, and its rules if it has any.
	Update bool `json:"update,omitempty"`
	// EarlierAliases is for a dry run in several calls. It counts the aliases that the calls before would have made, which
	// the account's quota then no longer has room for.
	EarlierAliases int `json:"earlier_aliases,omitempty"`
}

// ImportResult says what became of one record.
type ImportResult struct {
	// Outcome is "" if the record was refused.
	Outcome ImportOutcome `json:"outcome,omitempty"`
	// Code and ShortURL are "" where a dry run would draw a code.
	Code     string `json:"code,omitempty"`
	ShortURL string `json:"short_url,omitempty"`
	*Error
}

// ImportOutcome tells a new link from one that an earlier import made.
type ImportOutcome string

// A record exists if its code, or its ImportID, has a link with the same destination and owner. That link is left as it is.
const (
	ImportCreated ImportOutcome = "created"
	ImportExists  ImportOutcome = "exists"
	// ImportUpdated comes only with ImportOptions.Update.
	ImportUpdated ImportOutcome = "updated"
)

// RecordPage is part of an export, oldest first. Only the last has no NextCursor; a page may be empty.
type RecordPage struct {
	Records    []Record `json:"records"`
	NextCursor string   `json:"next_cursor,omitempty"`
}

// AllAccounts is the account with which an admin lists, ranks or exports the links of every account. Such an export
// also has the deleted codes.
const AllAccounts = "*"
