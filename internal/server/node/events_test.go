package node_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/skifflinks/skiff/internal/server/node"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

func reachingLoopback(c *node.Config) { c.WebhookNetworks = []string{"127.0.0.1"} }

// listener keeps what a receiver hears, each event without its id and time.
type listener struct {
	*testbed.Receiver
	webhook link.Webhook

	mu    sync.Mutex
	heard []string
}

func listen(t *testing.T, m *member, tag string, types ...string) *listener {
	l := &listener{}
	l.Receiver = testbed.NewReceiver(func(event link.WebhookEvent) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.heard = append(l.heard, brief(t, m, event))
	})
	t.Cleanup(l.Close)
	l.webhook = must(l.Subscribe(t.Context(), m.client(t), tag, types...))
	return l
}

func brief(t *testing.T, m *member, event link.WebhookEvent) string {
	if event.ID == "" || !event.Time.Equal(m.config.Now()) || event.Account != "admin" {
		t.Errorf("got %+v", event)
	}
	return strings.Join(strings.Fields(fmt.Sprintln(event.Type, event.Domain, event.Code, event.Tags, event.Bot, event.Referrer, event.Country,
		event.Device, event.OS, event.Browser, event.Rule, event.LongURL, event.Fields)), " ")
}

// hears takes events in any order, since each node sends its own.
func (l *listener) hears(t *testing.T, want ...string) {
	t.Helper()
	slices.Sort(want)
	check(t, testbed.Eventually(func() error {
		_, _, err := l.Events()
		l.mu.Lock()
		defer l.mu.Unlock()
		if slices.Sort(l.heard); !slices.Equal(l.heard, want) {
			return fmt.Errorf("heard\n%s\nwant\n%s", strings.Join(l.heard, "\n"), strings.Join(want, "\n"))
		}
		return err
	}))
}

func TestEachWebhookHearsWhatItAskedFor(t *testing.T) {
	clickLog := filepath.Join(t.TempDir(), "clicks.jsonl")
	nodes := startTrio(t, reachingLoopback, func(c *node.Config) {
		c.CountryHeader = "X-Country"
		if c.Name == "n1" {
			c.ClickLog = clickLog
		}
	})
	ctx, api := t.Context(), nodes[0].client(t)
	_, _, err := api.CreateAccount(ctx, "red", link.AccountPatch{})
	check(t, err)
	must(api.Import(ctx, []link.Record{{Code: "theirs", LongURL: "https://a.test/", Account: "red", Tags: []string{"spring"}}}, false))

	// One receiver never answers, and must hold up no other.
	hung := make(chan struct{})
	slow := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-hung }))
	t.Cleanup(slow.Close)
	t.Cleanup(func() { close(hung) })
	_, _, err = api.CreateWebhook(ctx, "", link.NewWebhook{URL: slow.URL})
	check(t, err)
	clicks, spring := listen(t, nodes[1], ""), listen(t, nodes[2], "SPRING")
	changes := listen(t, nodes[0], "", link.EventCreated, link.EventUpdated, link.EventDeleted, link.EventBlocked)

	rules := []link.Rule{{When: link.When{OS: link.Values{"ios"}}, LongURL: "https://a.test/ios"}}
	must(api.CreateLink(ctx, link.Draft{Alias: "ruled", LongURL: "https://a.test/", Tags: []string{"Spring", `"<b>`}, Rules: rules}))
	must(nodes[2].client(t).CreateLink(ctx, link.Draft{Alias: "brief", LongURL: "https://a.test/"}))
	visit := func(m *member, code, agent string, headers ...string) {
		if answer := must(testbed.Send("GET", m.URL(), "/"+code, "", append(headers, "User-Agent", userAgents[agent])...)); answer.Status != 302 {
			t.Fatalf("%s gave %d", code, answer.Status)
		}
	}
	visit(nodes[0], "ruled", "iphone", "Referer", "https://www.news.test/story?secret", "X-Country", "de")
	visit(nodes[1], "ruled", "crawler")
	visit(nodes[2], "theirs", "person")
	// The link is gone by the time that its click is looked at.
	visit(nodes[2], "brief", "person")
	must(api.DeleteLinkPermanently(ctx, "brief"))
	for _, patch := range []link.Patch{{Title: link.To("Menu"), Password: link.To("swordfish")}, {Moderation: link.To(link.StatusBlocked)}} {
		_, _, err = nodes[1].client(t).UpdateLink(ctx, "ruled", patch)
		check(t, err)
	}

	const ruled = ` sk.test ruled [Spring "<b>] `
	const byPhone, byBot = "link.clicked" + ruled + "false news.test DE mobile ios Safari 1 []", "link.clicked" + ruled + "true 0 []"
	clicks.hears(t, byPhone, byBot, "link.clicked sk.test brief [] false desktop linux Firefox 0 []")
	spring.hears(t, byPhone, byBot)
	changes.hears(t,
		"link.created"+ruled+"false 0 https://a.test/ []", "link.updated"+ruled+"false 0 https://a.test/ [title password]",
		"link.blocked"+ruled+"false 0 https://a.test/ [moderation]",
		"link.created sk.test brief [] false 0 https://a.test/ []", "link.deleted sk.test brief [] false 0 https://a.test/ []")
	if delivery := must(api.TestWebhook(ctx, "", spring.webhook.ID)); delivery.Status != 204 || delivery.Problem != "" {
		t.Errorf("the test gave %+v", delivery)
	}
	spring.hears(t, byPhone, byBot, "webhook.test [] false 0 []")

	nodes[0].stop()
	var logged link.WebhookEvent
	if err := json.Unmarshal(must(os.ReadFile(clickLog)), &logged); err != nil || brief(t, nodes[0], logged) != byPhone {
		t.Errorf("the click log has %+v, %v", logged, err)
	}
	if silent := must(nodes[1].client(t).GetWebhook(ctx, "", clicks.webhook.ID)).SilentNodes; !slices.Equal(silent, []string{"n1"}) {
		t.Errorf("the silent nodes are %v", silent)
	}
}
