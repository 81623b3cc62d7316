package link

import (
	"encoding/json"
	"time"
)

// Change is a field of a patch. In JSON, an absent field is not set, and null sets the zero value.
type Change[T any] struct {
	Set   bool
	Value T
}

// To returns a Change that sets a value.
func To[T any](value T) Change[T] { return Change[T]{Set: true, Value: value} }

// MarshalJSON writes the value. Tag the field omitzero to leave out one that is not set.
func (c Change[T]) MarshalJSON() ([]byte, error) { return json.Marshal(c.Value) }

// UnmarshalJSON sets the value.
func (c *Change[T]) UnmarshalJSON(data []byte) error {
	*c = Change[T]{Set: true}
	return json.Unmarshal(data, &c.Value)
}

// Unconfirmed names the nodes that had not applied a change a second after it
// was made. The change stands, and holds on them once they catch up.
type Unconfirmed []string

// Account is a team that owns links.
type Account struct {
	Name  string `json:"name"`
	Admin bool   `json:"admin"`
	// Suspended stops the account's keys and all its links.
	Suspended bool `json:"suspended"`
	// CreatesPerMinute and MaxAliases are nil for no limit.
	CreatesPerMinute *int32 `json:"creates_per_minute"`
	MaxAliases       *int32 `json:"max_aliases"`
	// Aliases counts every alias that the account has made, since a deleted one stays taken.
	Aliases   int32     `json:"aliases"`
	CreatedAt time.Time `json:"created_at"`
	// DefaultDomain is what the account's calls mean when they name no domain. With "" it is the cluster's default.
	DefaultDomain string `json:"default_domain"`
	// CountVisitors has the account's statistics estimate the visitors of each day.
	CountVisitors bool `json:"count_visitors"`
}

// AccountPatch changes an account, or sets what a new one does not take by default.
type AccountPatch struct {
	Admin            Change[bool]   `json:"admin,omitzero"`
	Suspended        Change[bool]   `json:"suspended,omitzero"`
	CreatesPerMinute Change[*int32] `json:"creates_per_minute,omitzero"`
	MaxAliases       Change[*int32] `json:"max_aliases,omitzero"`
	DefaultDomain    Change[string] `json:"default_domain,omitzero"`
	// CountVisitors is the only one that a manager of the account may change.
	CountVisitors Change[bool] `json:"count_visitors,omitzero"`
}

// Settings are the same for the whole cluster. A duration of zero is none.
type Settings struct {
	BaseURL                string   `json:"base_url"`
	CodeLength             int32    `json:"code_length"`
	CodeAlphabet           string   `json:"code_alphabet"`
	ReservedWords          []string `json:"reserved_words"`
	DefaultLifetimeSeconds int32    `json:"default_lifetime_seconds"`
	MaxLifetimeSeconds     int32    `json:"max_lifetime_seconds"`
	EdgeTTLSeconds         int32    `json:"edge_ttl_seconds"`
	PurgeURL               string   `json:"purge_url"`
	CountClicks            bool     `json:"count_clicks"`
	// ClickDetailDays is for how long clicks keep their minute and their breakdowns. Daily totals stay for good.
	ClickDetailDays int32 `json:"click_detail_days"`
	// AuditRetentionDays is for how long the audit trail keeps an event. Zero is for good.
	AuditRetentionDays int32 `json:"audit_retention_days"`
	// CompatiblePaths serves Shlink's and YOURLS's APIs also at /rest/ and /yourls-api.php.
	CompatiblePaths bool `json:"compatible_paths"`
}

// SettingsPatch changes the settings.
type SettingsPatch struct {
	BaseURL                Change[string]   `json:"base_url,omitzero"`
	ReservedWords          Change[[]string] `json:"reserved_words,omitzero"`
	DefaultLifetimeSeconds Change[int32]    `json:"default_lifetime_seconds,omitzero"`
	MaxLifetimeSeconds     Change[int32]    `json:"max_lifetime_seconds,omitzero"`
	EdgeTTLSeconds         Change[int32]    `json:"edge_ttl_seconds,omitzero"`
	PurgeURL               Change[string]   `json:"purge_url,omitzero"`
	// PurgeSecret signs the webhook's calls, and is never shown.
	PurgeSecret Change[string] `json:"purge_secret,omitzero"`
	CountClicks Change[bool]   `json:"count_clicks,omitzero"`
	// ClickDetailDays goes back to its default with zero.
	ClickDetailDays Change[int32] `json:"click_detail_days,omitzero"`
	// AuditRetentionDays and CompatiblePaths need format level 2.
	AuditRetentionDays Change[int32] `json:"audit_retention_days,omitzero"`
	CompatiblePaths    Change[bool]  `json:"compatible_paths,omitzero"`
}

// Event says who changed what.
type Event struct {
	Time time.Time `json:"time"`
	// Account and Key are who made the change. Key is the name of a key, or of a person.
	Account string `json:"account"`
	Key     string `json:"key"`
	Action  string `json:"action"`
	Target  string `json:"target"`
	Detail  string `json:"detail"`
}

// AuditPage is part of the audit trail, newest first.
type AuditPage struct {
	Events     []Event `json:"events"`
	NextCursor string  `json:"next_cursor,omitempty"`
}
