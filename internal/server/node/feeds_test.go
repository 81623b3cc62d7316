package node_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

// publisher serves a blocklist that a test can change.
type publisher struct {
	*httptest.Server
	list atomic.Pointer[string]
}

func newPublisher(t *testing.T, list string) *publisher {
	p := &publisher{}
	p.list.Store(&list)
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, *p.list.Load()) }))
	t.Cleanup(p.Close)
	return p
}

func TestTheClusterFollowsAFeed(t *testing.T) {
	nodes := startTrio(t)
	api, ctx := nodes[0].client(t), t.Context()
	for i := range 3 {
		must(api.CreateLink(ctx, link.Draft{LongURL: fmt.Sprint("social.test/", i), Alias: fmt.Sprint("post", i)}))
	}
	must(api.CreateLink(ctx, link.Draft{LongURL: "bad.test/drop", Alias: "drop"}))
	done := func(_ link.Feed, _ link.Unconfirmed, err error) { check(t, err) }
	// await returns the feed once a fetch since the last move of the clock has ended as wanted.
	await := func(status link.FeedStatus, entries ...string) (feed link.Feed) {
		t.Helper()
		check(t, testbed.Eventually(func() error {
			feed = must(api.ListFeeds(ctx))[0]
			listed := must(api.ListBlocklist(ctx, link.Paging{})).Entries
			if feed.Status != status || !feed.CheckedAt.Equal(nodes[0].config.Now()) || !slices.Equal(listed, entries) {
				return fmt.Errorf("the feed is %+v, and the blocklist %v", feed, listed)
			}
			return nil
		}))
		return feed
	}
	source := newPublisher(t, "||bad.test^\n||both.test^\nsocial.test##.banner\n")
	publish := func(list string) {
		source.list.Store(&list)
		nodes.advance(time.Hour)
	}

	_, _, err := api.AddToBlocklist(ctx, []string{"both.test"})
	check(t, err)
	done(api.CreateFeed(ctx, "lists", link.FeedPatch{URL: link.To(source.URL + "/?key=feed-secret"), MaxStoppedLinks: link.To[int32](2)}))
	await(link.FeedCurrent, "bad.test", "both.test")
	if got := must(testbed.Visit(nodes[0].URL(), "drop")).Status; got == http.StatusFound {
		t.Error("a link to the feed's entry still redirects")
	}

	// What the feed drops goes, unless an admin added it too. The next leader carries on.
	must(api.TransferLeader(ctx, "n2"))
	publish("new.test\nwrong.test\n")
	await(link.FeedCurrent, "both.test", "new.test", "wrong.test")

	_, _, err = api.RemoveFromBlocklist(ctx, []string{"wrong.test"})
	check(t, err)
	if feed := await(link.FeedCurrent, "both.test", "new.test"); feed.Entries != 1 || !slices.Equal(feed.Except, []string{"wrong.test"}) {
		t.Errorf("after a removal by hand the feed is %+v", feed)
	}

	for _, broken := range []string{"", "<html>\n<p>Too many requests</p>\nexample.test\n</html>"} {
		publish(broken)
		await(link.FeedFailing, "both.test", "new.test")
	}

	publish("social.test\nbad.test\n")
	if feed := await(link.FeedHeld, "both.test", "new.test"); feed.HeldLinks != 4 || !slices.Equal(feed.HeldEntries, []string{"social.test", "bad.test"}) {
		t.Errorf("the held feed is %+v", feed)
	}
	check(t, testbed.Follow(nodes[0].URL(), "post0", "https://social.test/0"))
	if metrics := must(testbed.Call("GET", nodes[0].URL(), "/-/metrics", "")).Body; !strings.Contains(metrics, "skiff_blocklist_feeds_behind 1") {
		t.Error("the metrics do not show the held feed")
	}
	done(api.UpdateFeed(ctx, "lists", link.FeedPatch{Accept: true}))
	await(link.FeedCurrent, "bad.test", "both.test", "social.test")

	// An acceptance is for one update.
	for i := range 3 {
		must(api.CreateLink(ctx, link.Draft{LongURL: fmt.Sprint("video.test/", i)}))
	}
	publish("video.test\n")
	await(link.FeedHeld, "bad.test", "both.test", "social.test")

	shown := must(testbed.Call("GET", nodes[0].URL(), "/v1/blocklist/feeds", "")).Body + must(testbed.Call("GET", nodes[0].URL(), "/v1/audit", "")).Body
	if strings.Contains(shown+nodes[1].log.String()+nodes[2].log.String(), "feed-secret") {
		t.Error("the key in the feed's URL is shown or logged")
	}
	must(api.DeleteFeed(ctx, "lists"))
	if left := must(api.ListBlocklist(ctx, link.Paging{})).Entries; !slices.Equal(left, []string{"both.test"}) || len(must(api.ListFeeds(ctx))) > 0 {
		t.Errorf("the deleted feed left %v", left)
	}
	if verified := must(api.VerifyCluster(ctx)); !verified.Equal {
		t.Errorf("the nodes differ: %+v", verified)
	}
}
