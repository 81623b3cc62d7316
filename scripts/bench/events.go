package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	"github.com/skifflinks/skiff/internal/test/load"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

// measureEvents sets a link whose account has a webhook against one on a cluster without any, and that against the
// previous binary. The receiver shares the generator's core, so it only counts.
func (b *bench) measureEvents() error {
	previous, err := b.previousBench()
	if err != nil {
		return err
	}
	var received atomic.Int64
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil {
			received.Add(int64(bytes.Count(body, []byte(`{"id":`))))
		}
	}))
	defer receiver.Close()
	defer func(flags string) { b.nodeFlags = flags }(b.nodeFlags)
	b.nodeFlags += " --webhook-networks 127.0.0.1"
	hot := link.Draft{Alias: "campaign", LongURL: "https://example.com/campaigns/spring", Tags: []string{"spring"}}

	return b.onNewCluster(1, fewLinks, func(ours *testbed.Node) error {
		return previous.onNewCluster(1, fewLinks, func(theirs *testbed.Node) error {
			if err := errors.Join(b.create(theirs, hot), b.create(ours, hot), previous.separate(theirs), b.separate(ours)); err != nil {
				return err
			}
			taken, err := b.rounds("events", b.hotTurns,
				side{previous.name, func() (turn, error) { return previous.follow("", theirs, hot.Alias, hot.LongURL) }},
				side{"no webhook", func() (turn, error) { return b.follow("", ours, hot.Alias, hot.LongURL) }},
				side{"a webhook", func() (turn, error) { return b.followWithWebhook(ours, hot, receiver.URL, &received) }},
			)
			if err == nil {
				comparePairs("Counting without webhooks or visitors, by CPU", perCPUSecond, taken[1], taken[0], 1).print()
				comparePairs("Redirects with a webhook on every click, by CPU", perCPUSecond, taken[2], taken[1], 0.85).print()
			}
			return err
		})
	})
}

// followWithWebhook charges a turn with the node's work until every event has arrived.
func (b *bench) followWithWebhook(n *testbed.Node, hot link.Draft, url string, received *atomic.Int64) (turn, error) {
	api := testbed.Client(n)
	defer api.Close()
	webhook, _, err := api.CreateWebhook(b.ctx, "", link.NewWebhook{URL: url})
	if err != nil {
		return turn{}, err
	}
	received.Store(0)
	t, err := b.follow("events", n, hot.Alias, hot.LongURL)
	if err != nil {
		return t, err
	}
	rest, err := b.meter(pidsOf(n), func() (load.Result, error) {
		return load.Result{}, testbed.Eventually(func() error {
			if got := received.Load(); got < int64(t.Requests) {
				return fmt.Errorf("%d redirects gave only %d events", t.Requests, got)
			}
			return nil
		})
	})
	t.owed += rest.serverCPU
	_, deleteErr := api.DeleteWebhook(b.ctx, "", webhook.ID)
	return t, cmp.Or(err, deleteErr)
}
