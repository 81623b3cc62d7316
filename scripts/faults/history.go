package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"sync"
	"time"
)

type kind string

const (
	kindCreate  kind = "create"
	kindGet     kind = "get"
	kindVisit   kind = "visit"
	kindDisable kind = "disable"
	kindDelete  kind = "delete"

	// The kinds above act on plain links, and those below on the other features.

	kindOffer     kind = "offer"     // creates a link with Options
	kindFollow    kind = "follow"    // visits such a link, or an imported one
	kindStart     kind = "start"     // clears such a link's starts_at
	kindRevise    kind = "revise"    // is a step in the life of a link, a domain or a member; URL is what it leaves
	kindRevisit   kind = "revisit"   // visits such a link, with Query after its code
	kindRecall    kind = "recall"    // reads such a subject from the API; URL is what it found
	kindHandshake kind = "handshake" // asks for the certificate of the host in Code
	kindImport    kind = "import"    // is one record of an import
	kindExport    kind = "export"
	kindInvite    kind = "invite" // makes a sign-in link
	kindSignIn    kind = "sign-in"
	kindTour      kind = "tour" // sums up the visits of a client that tries the next node
	kindLife      kind = "life" // spans a node's last process, from its start to its graceful stop

	// The kinds below name a key in their Code.

	kindIssue  kind = "issue"
	kindRevoke kind = "revoke"
	kindUse    kind = "use"  // is a call with the key, or with a session that was made from it
	kindKeys   kind = "keys" // names none, and lists all that are left at the end
)

// options are what an offer asks for.
type options struct {
	MaxClicks int32 `json:",omitempty"`
	// Later is a starts_at beyond the end of the run, on any clock.
	Later        bool `json:",omitempty"`
	ForwardQuery bool `json:",omitempty"`
}

// row is a record of an export.
type row struct {
	Code, URL  string
	Title      string `json:",omitempty"`
	Deleted    bool   `json:",omitempty"`
	ClicksUsed int32  `json:",omitempty"`
	// Clicks is the sum of people's and bots'.
	Clicks int64 `json:",omitempty"`
}

// operation is one request and its answer: all that the checkers know.
type operation struct {
	Kind kind
	Node string
	// Start and End count from the beginning of the run.
	Start, End time.Duration
	// Code is the alias or the code asked for, or else the code that a create was given.
	// On another domain than the default, it ends with @ and the host.
	Code  string `json:",omitempty"`
	Alias bool   `json:",omitempty"`
	// URL is the destination that a create sent, or that a read was told.
	URL string `json:",omitempty"`
	Key string `json:",omitempty"`
	// Options are an offer's. Password is what it sets, or what a follow posts.
	Options  options `json:",omitzero"`
	Password string  `json:",omitempty"`
	// Query, with its ?, is sent by a follow. Crawler makes that a link preview's.
	Query   string `json:",omitempty"`
	Crawler bool   `json:",omitempty"`
	// Feature is what the summary counts a revision or an offer as.
	Feature string `json:",omitempty"`
	// Tag is on an import's link, and selects an export's. The export of all has none.
	Tag string `json:",omitempty"`
	// Use is the call of a use, and Mark what it stores if it writes. Session is set if it has a cookie for the key.
	Use     use    `json:",omitempty"`
	Mark    string `json:",omitempty"`
	Session bool   `json:",omitempty"`
	// Exempt is set on a use through a node that may serve a revoked key while it is behind.
	Exempt bool `json:",omitempty"`
	// CheckedAtApply is set on an issue if by then the state machine itself refused the commands of a revoked key.
	CheckedAtApply bool `json:",omitempty"`

	// Status is zero if there was no answer.
	Status int
	// Unsent is set if the node had no process throughout.
	Unsent bool `json:",omitempty"`
	// Revealed is set if the answer to a follow shows a destination anywhere, or that to a use its key's canary.
	Revealed bool `json:",omitempty"`
	// Legible is set if the answer to a read shows a link of its key, and so would show the canary if it held it.
	Legible bool     `json:",omitempty"`
	Names   []string `json:",omitempty"`
	Rows    []row    `json:",omitempty"`
	// Serial is that of the certificate which a handshake verified.
	Serial string `json:",omitempty"`
	// Majority is set if a majority of the voters was up throughout a tour.
	Majority bool   `json:",omitempty"`
	Message  string `json:",omitempty"`
	Replayed bool   `json:",omitempty"`
	// Disabled is what a get was told, and Unconfirmed the header of a change.
	Disabled    bool   `json:",omitempty"`
	Unconfirmed string `json:",omitempty"`
	// HeldBefore is set if the node ran undisturbed throughout. It had on disk
	// every link that was acknowledged before this time.
	HeldBefore time.Duration `json:",omitempty"`
	// Final marks a read after the last fault was healed.
	Final bool `json:",omitempty"`
}

// String leaves out what is zero.
func (op operation) String() string {
	text, _ := json.Marshal(op) // it has only plain fields
	return string(text)
}

// history is safe for concurrent use.
type history struct {
	began time.Time

	mu         sync.Mutex
	operations []operation
}

func (h *history) now() time.Duration { return time.Since(h.began) }

func (h *history) record(op operation) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.operations = append(h.operations, op)
}

// snapshot returns the operations so far, which never change.
func (h *history) snapshot() []operation {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clip(h.operations)
}

// save writes one operation a line, once the workload has ended.
func (h *history) save(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	encoder := json.NewEncoder(buffered)
	for _, op := range h.operations {
		_ = encoder.Encode(op) // Flush returns the first error
	}
	return errors.Join(buffered.Flush(), file.Close())
}
