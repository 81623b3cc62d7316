package link

import "time"

// StatsQuery selects the span that a link's statistics cover. Each field has a default for "".
type StatsQuery struct {
	// From and To are RFC 3339 times, or dates in TZ. To is not included. By default they are the last seven days.
	From, To string
	// Bucket is minute, hour or day, and by default day.
	Bucket string
	// TZ is an IANA name, by default UTC.
	TZ string
}

// Stats say how often a link was followed. Only BotClicks includes bots.
type Stats struct {
	// Clicks and BotClicks are lifetime totals.
	Clicks    int64 `json:"clicks"`
	BotClicks int64 `json:"bot_clicks"`
	// Last7Days has the days in TZ up to today, oldest first.
	Last7Days []int64   `json:"last_7_days"`
	TZ        string    `json:"tz"`
	From      time.Time `json:"from"`
	To        time.Time `json:"to"`
	Bucket    string    `json:"bucket"`
	// Series has every bucket of the span, also the empty ones.
	Series    []Bucket `json:"series"`
	Referrers []Share  `json:"referrers"`
	Countries []Share  `json:"countries"`
	Devices   []Share  `json:"devices"`
	Browsers  []Share  `json:"browsers"`
}

// Bucket is a minute, an hour or a day.
type Bucket struct {
	Start        time.Time `json:"t"`
	Clicks       int64     `json:"clicks"`
	TopReferrers []Share   `json:"top_referrers"`
}

// Share is one line of a breakdown, which has its largest first. Beside real
// names there are "direct" for no referrer, "unknown", and "other" for the rest.
type Share struct {
	Name   string `json:"name"`
	Clicks int64  `json:"clicks"`
}
