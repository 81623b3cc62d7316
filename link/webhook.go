package link

import "time"

// The types of a WebhookEvent.
const (
	EventClicked = "link.clicked"
	EventCreated = "link.created"
	// EventUpdated is any change but a takedown, and also a restore from the bin.
	EventUpdated = "link.updated"
	EventDeleted = "link.deleted"
	// EventBlocked is an admin's takedown of one link.
	EventBlocked = "link.blocked"
	// EventTest is sent on request, and needs no subscription.
	EventTest = "webhook.test"
)

// NewWebhook asks for events to be posted to a URL.
type NewWebhook struct {
	URL string `json:"url"`
	// Tag selects the links that have it at the time of the event, in any letter case. With "" all are selected.
	Tag string `json:"tag,omitempty"`
	// Types is by default EventClicked alone.
	Types []string `json:"types,omitempty"`
}

// Webhook is a receiver of events, and how the deliveries of all nodes to it go.
type Webhook struct {
	ID        string    `json:"id"`
	Account   string    `json:"account"`
	URL       string    `json:"url"`
	Tag       string    `json:"tag"`
	Types     []string  `json:"types"`
	CreatedAt time.Time `json:"created_at"`
	// Secret signs the events. It is given only when the webhook is made.
	Secret string `json:"secret,omitempty"`
	// Backlog counts the events that wait, and Dropped those that were lost to a full spool or a failing disk.
	Backlog int64 `json:"backlog"`
	Dropped int64 `json:"dropped"`
	// LastDelivery is the latest attempt, or that of a node whose events wait behind a failure.
	// It is nil if no node has made one since it started.
	LastDelivery *Delivery `json:"last_delivery"`
	// SilentNodes did not answer, and are not in these figures.
	SilentNodes []string `json:"silent_nodes,omitempty"`
}

// Delivery is one attempt to post events.
type Delivery struct {
	Time time.Time `json:"time"`
	// Status is the receiver's HTTP status, or zero if it gave none.
	Status int `json:"status"`
	// Problem is "" if the receiver took the events.
	Problem string `json:"problem"`
}

// WebhookBody is what a receiver is posted.
type WebhookBody struct {
	Events []WebhookEvent `json:"events"`
}

// WebhookEvent is a click or a change. It is also a line of the click log.
type WebhookEvent struct {
	// ID is the same each time that the event is delivered.
	ID      string    `json:"id"`
	Type    string    `json:"type"`
	Time    time.Time `json:"time"`
	Account string    `json:"account"`
	Code    string    `json:"code"`
	Domain  string    `json:"domain"`
	Tags    []string  `json:"tags"`

	// A click has all of these but Rule. Those that are unknown are "".
	Bot      bool   `json:"bot,omitempty"`
	Referrer string `json:"referrer,omitempty"`
	Country  string `json:"country,omitempty"`
	Device   string `json:"device,omitempty"`
	OS       string `json:"os,omitempty"`
	Browser  string `json:"browser,omitempty"`
	// Rule is the one that chose the destination, counted from 1.
	Rule int `json:"rule,omitempty"`

	// A change has the link's destination, and the names of the fields that changed.
	LongURL string   `json:"long_url,omitempty"`
	Fields  []string `json:"fields,omitempty"`
}
