package link

import "time"

// Revision says who changed a link, and what.
type Revision struct {
	Time time.Time `json:"time"`
	// Account and By are who made the change. By is the name of a key, or of a person.
	Account string `json:"account"`
	By      string `json:"by"`
	// Action is "create", "change", "delete" or "restore".
	Action  string        `json:"action"`
	Changes []FieldChange `json:"changes"`
}

// FieldChange gives a field's values as text: a list as its JSON, and "" for none. Of a password it says only "set".
type FieldChange struct {
	Field string `json:"field"`
	From  string `json:"from"`
	To    string `json:"to"`
}

// HistoryPage is part of a link's history, newest first.
type HistoryPage struct {
	Revisions  []Revision `json:"revisions"`
	NextCursor string     `json:"next_cursor,omitempty"`
}

// DeletedLink is a link in the bin, as it would be if it were restored.
type DeletedLink struct {
	Link      Link      `json:"link"`
	DeletedAt time.Time `json:"deleted_at"`
	// RestorableUntil is when it leaves the bin.
	RestorableUntil time.Time `json:"restorable_until"`
}

// BinPage is part of an account's bin, with the latest deletion first.
type BinPage struct {
	Deleted    []DeletedLink `json:"deleted"`
	NextCursor string        `json:"next_cursor,omitempty"`
}
