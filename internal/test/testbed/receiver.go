package testbed

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/link"
)

// Receiver is the far end of a webhook, on loopback. It checks each post with the specification's own library.
type Receiver struct {
	URL    string
	server *httptest.Server
	// status is what it answers after it has read a post.
	status atomic.Int64
	isDown atomic.Bool

	mu       sync.Mutex
	verifier *standardwebhooks.Webhook
	seen     map[string]bool
	hear     func(link.WebhookEvent)
	repeats  int
	err      error
}

// NewReceiver calls hear for each event that it has not had before, one at a time.
func NewReceiver(hear func(link.WebhookEvent)) *Receiver {
	r := &Receiver{seen: map[string]bool{}, hear: hear}
	r.status.Store(http.StatusNoContent)
	r.server = httptest.NewServer(http.HandlerFunc(r.serve))
	r.URL = r.server.URL + "/events"
	return r
}

// Subscribe makes a webhook for the receiver, in the caller's account.
func (r *Receiver) Subscribe(ctx context.Context, api *client.Client, tag string, types ...string) (link.Webhook, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	webhook, _, err := api.CreateWebhook(ctx, "", link.NewWebhook{URL: r.URL, Tag: tag, Types: types})
	if err == nil {
		r.verifier, err = standardwebhooks.NewWebhook(webhook.Secret)
	}
	return webhook, err
}

// SetDown has the receiver drop each connection unread, or stop that.
func (r *Receiver) SetDown(isDown bool) { r.isDown.Store(isDown) }

// Answer sets the status that it gives. It takes the events whatever that is, as if its answer were lost.
func (r *Receiver) Answer(status int) { r.status.Store(int64(status)) }

func (r *Receiver) serve(w http.ResponseWriter, request *http.Request) {
	if r.isDown.Load() {
		panic(http.ErrAbortHandler)
	}
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return // its sender was killed
	}
	var posted link.WebhookBody
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&posted)

	r.mu.Lock()
	defer r.mu.Unlock()
	r.err = cmp.Or(r.err, err, r.verifier.VerifyIgnoringTimestamp(body, request.Header))
	for _, event := range posted.Events {
		if r.seen[event.ID] {
			r.repeats++
			continue
		}
		r.seen[event.ID] = true
		r.hear(event)
	}
	w.WriteHeader(int(r.status.Load()))
}

// Events counts the distinct ids, and the deliveries beyond the first of each. Its error is that of the first post
// that was malformed or wrongly signed.
func (r *Receiver) Events() (distinct, repeats int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.seen), r.repeats, r.err
}

// Close returns once hear is no longer called.
func (r *Receiver) Close() { r.server.Close() }
