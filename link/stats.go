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

// Stats say how often a link, or the links of a Scope, were followed. Only BotClicks includes bots.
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
	OS        []Share  `json:"os"`
	// Rules is only for a link whose rules decided a click in the span. Its names are numbers from 1, and "default".
	Rules []Share `json:"rules,omitempty"`
	// Visitors has the days with an estimate, which only an account that counts visitors has.
	Visitors []Visitors `json:"visitors,omitempty"`
}

// Visitors estimates how many people clicked on one day.
type Visitors struct {
	// Date is in UTC, such as 2031-03-01.
	Date     string `json:"date"`
	Visitors int64  `json:"visitors"`
}

// Scope selects the links whose clicks are added up or ranked. Its zero value is all the links of the caller's account.
type Scope struct {
	// Account is for admins, and may be AllAccounts.
	Account string
	// Tag selects the links that have it now, in any letter case, and Domain those on a host.
	Tag, Domain string
}

// TopQuery asks for the most clicked links.
type TopQuery struct {
	Scope
	// From, To and TZ are as in StatsQuery. With neither From nor To, links are ranked by all their clicks.
	From, To, TZ string
	// Limit is 10 if it is zero.
	Limit int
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
