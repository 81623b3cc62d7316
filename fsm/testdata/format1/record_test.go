package node_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/internal/datadir"
	"github.com/skifflinks/skiff/internal/testbed"
	"github.com/skifflinks/skiff/link"
)

func TestRecordALog(t *testing.T) {
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer hook.Close()
	nodes := startTrio(t)
	url, api, ctx := nodes[0].URL(), nodes[0].client(t), t.Context()
	call := func(status int, method, path, body string, headers ...string) {
		t.Helper()
		if got := must(testbed.Call(method, url, "/v1/"+path, body, headers...)); got.Status != status {
			t.Fatalf("%s %s gave %d: %s", method, path, got.Status, got.Body)
		}
	}
	call(200, "PATCH", "settings", `{"base_url": "https://new.test", "reserved_words": ["staff"], "edge_ttl_seconds": 60,
		"default_lifetime_seconds": 0, "max_lifetime_seconds": 0, "count_clicks": true, "click_detail_days": 30,
		"purge_url": "`+hook.URL+`", "purge_secret": "the-purge-secret"}`)
	call(201, "POST", "accounts", `{"name": "red", "creates_per_minute": 5, "max_aliases": 1}`)
	red, _, err := api.CreateKey(ctx, "red", "site", false)
	check(t, err)
	call(201, "POST", "accounts/red/keys", `{"read_only": true}`)
	asRed := []string{"Authorization", "Bearer " + red.Secret}
	call(201, "POST", "links", `{"long_url": "red.test", "alias": "rose", "tags": ["sale"]}`, asRed...)
	call(422, "POST", "links", `{"long_url": "red.test", "alias": "ruby"}`, asRed...)
	call(200, "POST", "links/batch", `{"links": [{"long_url": "a.test"}, {"long_url": "b.test"}]}`,
		append(asRed, "Idempotency-Key", "batch")...)
	call(201, "POST", "domains", `{"base_url": "https://go.test", "root_url": "a.test", "not_found_url": "b.test"}`)
	call(201, "POST", "links", `{"long_url": "a.test", "alias": "menu", "domain": "go.test", "redirect_status": 301}`)
	call(201, "POST", "links", `{"long_url": "a.test", "alias": "once", "max_clicks": 2, "forward_query": true}`)
	call(201, "POST", "links", `{"long_url": "a.test", "alias": "brief", "expires_at": "2031-03-02T00:00:00Z",
		"starts_at": "2031-03-01T12:00:00Z", "password": "open sesame", "title": "Brief"}`, "Idempotency-Key", "single")
	call(409, "POST", "links", `{"long_url": "a.test", "alias": "ROSE"}`)
	call(200, "POST", "import", `{"records": [{"long_url": "a.test", "import_id": "row", "clicks_total": 7},
		{"long_url": "b.test", "code": "a/b", "bot_clicks_total": 2, "moderation": "flagged", "disabled": true,
		"max_clicks": 9, "clicks_used": 3, "created_at": "2020-01-01T00:00:00Z"}, {"code": "gone", "deleted": true}]}`)
	for i, code := range []string{"rose", "rose", "once", "rose"} {
		must(testbed.Send("GET", nodes[i%3].URL(), "/"+code, "", "User-Agent", testbed.Browser, "Referer", "https://news.test/"))
	}
	must(testbed.Visit(url, "rose"))
	check(t, testbed.Eventually(func() error {
		if !strings.Contains(must(testbed.Call("GET", url, "/v1/links/rose", "")).Body, `"clicks_total":3`) {
			return errors.New("the clicks have not arrived")
		}
		return nil
	}))
	call(200, "PATCH", "links/once", `{"title": "Once", "tags": ["a"], "moderation": "blocked", "disabled": true,
		"forward_query": false, "max_clicks": 5, "password": "another one", "starts_at": "2031-04-01T00:00:00Z",
		"expires_at": "2040-01-01T00:00:00Z"}`)
	call(200, "PATCH", "tags/sale", `{"disabled": true}`, asRed...)
	call(204, "DELETE", "links/menu?domain=go.test", "")
	call(200, "POST", "blocklist", `{"entries": ["bad.test", "worse.test/path/"]}`)
	call(200, "DELETE", "blocklist", `{"entries": ["bad.test"]}`)
	invitation, _, err := api.CreateSignInLink(ctx, link.Invitation{})
	check(t, err)
	_, token, _ := strings.Cut(invitation.Path, "=")
	must(testbed.Send("POST", url, "/-/console/session", `{"credential": "`+token+`"}`, "Skiff-Console", "1"))
	call(204, "DELETE", "accounts/red/keys/"+red.ID, "")
	call(200, "PATCH", "accounts/red", `{"suspended": true, "admin": true, "max_aliases": null}`)
	ticket, withdraw, err := datadir.IssueTicket(nodes[0].config.DataDir)
	check(t, err)
	defer withdraw()
	_, _, err = must(client.New([]string{url}, ticket)).RecoverAdmin(ctx)
	check(t, err)
	call(200, "POST", "cluster/unfreeze-aliases", "")
	call(200, "POST", "cluster/finalize-upgrade", "")
	nodes.advance(2 * 365 * 24 * time.Hour)
	check(t, testbed.Eventually(func() error {
		if _, err := api.GetLink(ctx, "brief"); link.ReasonOf(err) != link.NotFound {
			return errors.New("the link has not been swept")
		}
		return nil
	}))
	must(testbed.Send("GET", url, "/a/b", "", "User-Agent", testbed.Browser))
	call(200, "DELETE", "cluster/nodes/n2", "")
	verified := must(api.VerifyCluster(ctx))
	if !verified.Equal {
		t.Fatal(verified)
	}

	nodes[0].stop()
	log := must(raftboltdb.NewBoltStore(filepath.Join(nodes[0].config.DataDir, datadir.RaftFile)))
	defer log.Close()
	text := verified.Nodes[0].Hash + "\n"
	for index := uint64(1); index <= verified.Index; index++ {
		var entry raft.Log
		check(t, log.GetLog(index, &entry))
		if entry.Type == raft.LogCommand || entry.Type == raft.LogConfiguration {
			data := base64.StdEncoding.EncodeToString(entry.Data)
			text += fmt.Sprintln(entry.Index, entry.Term, entry.Type == raft.LogConfiguration, data)
		}
	}
	check(t, os.WriteFile("log.txt", []byte(text), 0o600))
}
