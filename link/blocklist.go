package link

import "time"

// BlocklistPage is part of the blocklist, in order.
type BlocklistPage struct {
	Entries    []string `json:"entries"`
	NextCursor string   `json:"next_cursor,omitempty"`
}

// Feed is a published blocklist that the cluster follows.
type Feed struct {
	Name string `json:"name"`
	// Host is that of its URL, whose path and query may hold a key and are never shown.
	Host            string `json:"host"`
	IntervalSeconds int32  `json:"interval_seconds"`
	// MaxStoppedLinks is the most working links that an update may stop. One that would stop more is held back.
	MaxStoppedLinks int32 `json:"max_stopped_links"`
	// Except are the entries that are not taken from it.
	Except []string `json:"except"`
	// Entries counts those that it has on the blocklist.
	Entries int64      `json:"entries"`
	Status  FeedStatus `json:"status"`
	// CheckedAt is when it was last fetched, or nil. The rest says how that ended.
	CheckedAt       *time.Time `json:"checked_at"`
	Problem         string     `json:"problem"`
	UnreadableLines int64      `json:"unreadable_lines"`
	// HeldLinks counts those that a held update would stop, and HeldEntries are the entries that would stop the most.
	HeldLinks   int64    `json:"held_links"`
	HeldEntries []string `json:"held_entries"`
}

// FeedStatus says whether the blocklist has what a feed says.
type FeedStatus string

// The states of a feed.
const (
	// FeedPending has not been fetched since it was added or changed.
	FeedPending FeedStatus = "pending"
	FeedCurrent FeedStatus = "current"
	FeedHeld    FeedStatus = "held"
	FeedFailing FeedStatus = "failing"
	// FeedLeaving is deleted once its entries are off the blocklist.
	FeedLeaving FeedStatus = "leaving"
)

// FeedPatch makes a feed or changes one, which is then fetched at once. A new one needs its URL.
type FeedPatch struct {
	URL             Change[string]   `json:"url,omitzero"`
	IntervalSeconds Change[int32]    `json:"interval_seconds,omitzero"`
	MaxStoppedLinks Change[int32]    `json:"max_stopped_links,omitzero"`
	Except          Change[[]string] `json:"except,omitzero"`
	// Accept lets the next update stop as many links as the one that is held back would.
	Accept bool `json:"accept,omitempty"`
}
