package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

// stopLink stops a link in each way that does not name it, and lets it work again.
func (w *workload) stopLink(random *rand.Rand) {
	code := fmt.Sprint("stop-", w.serial.Add(1))
	host := code + ".example"
	destination := "https://" + host + "/"
	entries := fmt.Sprintf(`{"entries": [%q]}`, host)
	steps := []step{
		{"", destination, request(http.MethodPost, "/v1/links", toJSON(link.Draft{Alias: code, LongURL: destination, Tags: []string{code}}))},
		{featureTagOff, "", request(http.MethodPatch, "/v1/tags/"+code, `{"disabled": true}`)},
		{"", destination, request(http.MethodPatch, "/v1/tags/"+code, `{"disabled": false}`)},
		{featureBlock, "", request(http.MethodPost, "/v1/blocklist", entries)},
		{"", destination, request(http.MethodDelete, "/v1/blocklist", entries)},
	}
	if w.servers != nil {
		steps = append(steps,
			step{featureFeed, "", w.servers.feed.publishing(code, host, true)},
			step{"", destination, w.servers.feed.publishing(code, host, false)})
	}
	w.revise(random, code, steps, func(_ int, target *member) { w.revisit(target, code, "") })
}

const (
	feedName = "run"
	// feedPatience is how long a step waits for the leader to have followed the feed.
	feedPatience = 5 * time.Second
)

// feed is a published blocklist.
type feed struct {
	*httptest.Server
	listed sync.Map
}

func startFeed() *feed {
	f := &feed{}
	f.listed.Store("always.example", true) // an empty list is taken for a failure
	f.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for host := range f.listed.Range {
			_, _ = fmt.Fprintf(w, "||%s^\n", host) // the leader reports a list that is cut short
		}
	}))
	return f
}

// publishing returns a step that changes the list and has the cluster follow. The leader may fetch the list at any time,
// so a failure is an error, which leaves the step undecided. An update names no nodes, so the step ends with a change
// to the link, whose answer names those that lack both.
func (f *feed) publishing(code, host string, isListed bool) func(string) (testbed.Answer, error) {
	return func(server string) (testbed.Answer, error) {
		if isListed {
			f.listed.Store(host, true)
		} else {
			f.listed.Delete(host)
		}
		if err := followFeedNow(server); err != nil {
			return testbed.Answer{}, err
		}
		return succeed(testbed.Call(http.MethodPatch, server, "/v1/links/"+code, fmt.Sprintf(`{"title": "listed: %t"}`, isListed)))
	}
}

func followFeedNow(server string) error {
	if _, err := succeed(testbed.Call(http.MethodPatch, server, "/v1/blocklist/feeds/"+feedName, "{}")); err != nil {
		return err
	}
	for deadline := time.Now().Add(feedPatience); time.Now().Before(deadline); time.Sleep(thinkTime) {
		answer, err := succeed(testbed.Call(http.MethodGet, server, "/v1/blocklist/feeds", ""))
		if err != nil {
			return err
		}
		var list struct{ Feeds []link.Feed }
		if json.Unmarshal([]byte(answer.Body), &list) == nil && len(list.Feeds) == 1 && list.Feeds[0].Status == link.FeedCurrent {
			return nil
		}
	}
	return errors.New("the feed did not become current")
}

// succeed turns a 503 into an error. Any other status is left for the checkers.
func succeed(answer testbed.Answer, err error) (testbed.Answer, error) {
	if answer.Status == http.StatusServiceUnavailable {
		return testbed.Answer{}, errors.New(answer.Refusal().Message)
	}
	return answer, err
}
