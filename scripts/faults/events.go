package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

var reachLoopback = []string{"--webhook-networks", "127.0.0.1"}

// listener is the receiver of a run's click events. In turn it takes them, loses its answers, and is down.
type listener struct {
	*testbed.Receiver
	webhook link.Webhook
	// byCode counts the distinct events. It may be read once the receiver is closed.
	byCode map[string]int64

	stopFailing func()
}

func listen(api *client.Client) (*listener, error) {
	l := &listener{byCode: map[string]int64{}}
	l.Receiver = testbed.NewReceiver(func(event link.WebhookEvent) {
		if event.Domain == secondDomain {
			event.Code = codeOn(event.Code, secondDomain)
		}
		l.byCode[event.Code]++
	})
	ctx, cancel := context.WithCancel(context.Background())
	var failing sync.WaitGroup
	failing.Go(func() { l.failNowAndThen(ctx) })
	l.stopFailing = func() {
		cancel()
		failing.Wait()
	}
	var err error
	l.webhook, err = l.Subscribe(ctx, api, "")
	return l, err
}

func (l *listener) failNowAndThen(ctx context.Context) {
	const secondsPerRound = 7
	for second := 0; ctx.Err() == nil; second++ {
		l.SetDown(second%secondsPerRound == 5)
		l.Answer(http.StatusNoContent)
		if second%secondsPerRound == 2 {
			l.Answer(http.StatusBadGateway)
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
		}
	}
	l.SetDown(false)
	l.Answer(http.StatusNoContent)
}

// awaitDelivery returns when no node has an event waiting. Each must have been restarted since the last click.
func awaitDelivery(api *client.Client, id string) error {
	return testbed.Eventually(func() error {
		webhook, err := api.GetWebhook(context.Background(), "", id)
		if err == nil && (webhook.Backlog > 0 || webhook.SilentNodes != nil) {
			return fmt.Errorf("violated: events are delivered; the webhook is %+v, after %+v", webhook, webhook.LastDelivery)
		}
		return err
	})
}

// close may be called on nil, for a run without a listener.
func (l *listener) close() {
	if l != nil {
		l.stopFailing()
		l.Close()
	}
}

// check holds events to what counts are held to: none that no visit explains, and all of a process that was not killed.
func (l *listener) check(operations []operation) error {
	if l == nil {
		return nil
	}
	var violations []string
	for code, t := range tallies(operations) {
		if events := l.byCode[code]; events > t.served+t.unanswered || events < t.kept {
			violations = append(violations, fmt.Sprintf("%s: %d events for %+v", code, events, *t))
		}
	}
	if violations != nil {
		return fmt.Errorf("violated %d times: a click is one event\n  %s",
			len(violations), strings.Join(violations[:min(len(violations), maxReported)], "\n  "))
	}
	_, _, err := l.Events()
	return err
}
