package e2e

import (
	"archive/zip"
	"bytes"
	"flag"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/internal/test/testbed/authority"
	"github.com/skifflinks/skiff/internal/test/testbed/identity"
	"github.com/skifflinks/skiff/link"
)

var updateFixtures = flag.Bool("update", false, "make the newest format's fixtures anew; never once it has been released")

// make stores a record of each kind, which a test of package store checks.
func (f fixtures) make(t *testing.T) {
	issuer, provider := must(authority.Start(t.TempDir(), authority.UsualLifetime)), identity.Start()
	defer issuer.Close()
	defer provider.Close()
	cluster := newClusterAt(t, fixtureTime, 1, append(issuer.Flags(), "--country-header", "Country", "--webhook-networks", "127.0.0.1")...)
	n := cluster.Nodes()[0]
	n.ServesHTTPS = true
	n.Env = append(append(n.Env, issuer.TrustVariable()), provider.Variables()...)
	issuer.RouteTo(func(string) string { return n.HTTPAddr() })
	api := startFixtureNode(t, cluster)

	createFixtureOwners(t, api)
	storeFirstRecords(t, n, api)
	createBrand(t, api)
	storeBrandRecords(t, n, api, provider)
	flushClicks(t, cluster)

	check(t, os.RemoveAll(f.path("")), os.MkdirAll(f.path(""), 0o755))
	check(t, os.WriteFile(f.path("export.jsonl"), must(cluster.Command("export", "--account", link.AllAccounts).Output()), 0o644))
	expect(t, cluster.Command("backup", f.path("skiff.backup")), 0, "Saved")
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	check(t, n.Stop(), archive.AddFS(os.DirFS(n.Dir)), archive.Close(), os.WriteFile(f.path("data.zip"), data.Bytes(), 0o644))
}

// storeFirstRecords makes what format 1 can hold.
func storeFirstRecords(t *testing.T, n *testbed.Node, api *client.Client) {
	ctx := t.Context()
	must(api.CreateLinkOnce(ctx, keyedDraft, "fixture"))
	for _, draft := range []link.Draft{
		{Alias: "menu", Title: "Café menu", Tags: []string{"print", "spring"}, ExpiresAt: "2040-01-01T00:00:00Z"},
		{Alias: "menu", Domain: fixtureDomain, RedirectStatus: http.StatusMovedPermanently},
		{Alias: "query", ForwardQuery: true}, {Alias: "later", StartsAt: "2039-01-01T00:00:00Z"},
		{Alias: "locked", Password: "open sesame"}, {Alias: "twice", MaxClicks: 2},
		{Alias: "paused"}, {Alias: "suspect"}, {Alias: "gone"},
	} {
		draft.LongURL = "https://example.com/" + draft.Domain + draft.Alias
		must(api.CreateLink(ctx, draft))
	}
	must(api.Import(ctx, []link.Record{codelessRow, {
		Code: "Old/é.1", AnyCase: true, LongURL: "https://example.com/old", Account: "team",
		ClicksTotal: 41, CreatedAt: fixtureTime.AddDate(-9, 0, 0),
	}}, false))
	must(api.DeleteLink(ctx, "gone"))
	invitation, _, err := api.CreateSignInLink(ctx, link.Invitation{Account: "team", Name: "reader", ReadOnly: true})
	console, token, _ := strings.Cut(invitation.Path, "#sign-in=")
	body := fmt.Sprintf(`{"credential": %q}`, token)
	answer := must(testbed.Send(http.MethodPost, n.URL(), console+"session", body, "Skiff-Console", "1"))
	if answer.Status != http.StatusOK {
		t.Fatalf("signing in gave %s", answer.Body)
	}
	check(t, err,
		confirmed(api.UpdateLink(ctx, "paused", link.Patch{Disabled: link.To(true)})),
		confirmed(api.UpdateLink(ctx, "suspect", link.Patch{Moderation: link.To(link.StatusFlagged)})),
		confirmed(api.AddToBlocklist(ctx, []string{"bad.example"})),
		confirmed(api.UpdateSettings(ctx, link.SettingsPatch{ReservedWords: link.To([]string{"billing"}), ClickDetailDays: link.To[int32](30)})),
		browse(n, http.MethodGet, "twice", http.StatusFound),
		browse(n, http.MethodGet, "menu", http.StatusFound, "Referer", "https://news.example/", "Country", "NZ"),
		browse(n, http.MethodGet, "menu", http.StatusFound, "User-Agent", "Twitterbot/1.0"))
}
