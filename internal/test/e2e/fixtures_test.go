package e2e

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

var updateFixtures = flag.Bool("update", false, "make the fixtures anew; never for a format that has been released")

const (
	fixtures      = "testdata/format1"
	fixtureDomain = "second.test"
)

var (
	// fixtureTime is in the past, since a backup from the future is refused.
	fixtureTime = time.Date(2026, time.January, 10, 2, 0, 0, 0, time.UTC)
	keyedDraft  = link.Draft{LongURL: "https://example.com/generated"}
	codelessRow = link.Record{LongURL: "https://example.com/row", ImportID: "sheet:7"}
)

// TestFormatOneStillOpens runs its nodes on the day when the fixtures were made, so that nothing in them has aged.
func TestFormatOneStillOpens(t *testing.T) {
	dir := must(filepath.Abs(fixtures))
	if *updateFixtures {
		makeFixtures(t, dir)
	}
	export := filepath.Join(dir, "export.jsonl")
	open := func(t *testing.T, prepare func(*testbed.Cluster, *testbed.Node)) (*testbed.Cluster, *client.Client) {
		cluster := newClusterAt(t, fixtureTime.Add(time.Hour), 1)
		n := cluster.Nodes()[0]
		prepare(cluster, n)
		check(t, n.Start(), cluster.Settle())
		api := testbed.Client(n)
		t.Cleanup(api.Close)
		return cluster, api
	}
	t.Run("data directory", func(t *testing.T) {
		cluster, api := open(t, func(_ *testbed.Cluster, n *testbed.Node) {
			archive := must(zip.OpenReader(filepath.Join(dir, "data.zip")))
			check(t, os.CopyFS(n.Dir, archive), os.Chmod(n.Dir, 0o700), archive.Close())
		})
		checkFixtureState(t, cluster.Nodes()[0], api)
		checkFixtureLinks(t, cluster.Nodes()[0], api, export)
	})
	t.Run("backup", func(t *testing.T) {
		cluster, api := open(t, func(cluster *testbed.Cluster, n *testbed.Node) {
			expect(t, cluster.Command("restore", filepath.Join(dir, "skiff.backup"), "--data-dir", n.Dir), 0, "Later writes may be lost")
		})
		must(api.UnfreezeAliases(t.Context()))
		checkFixtureState(t, cluster.Nodes()[0], api)
		checkFixtureLinks(t, cluster.Nodes()[0], api, export)
	})
	t.Run("export", func(t *testing.T) {
		cluster, api := open(t, func(*testbed.Cluster, *testbed.Node) {})
		createFixtureOwners(t, api)
		expect(t, cluster.Command("import", export), 0, "")
		checkFixtureLinks(t, cluster.Nodes()[0], api, export)
	})
}

// confirmed is must for a change, whose value is not needed.
func confirmed[T any](_ T, _ link.Unconfirmed, err error) error { return err }

func createFixtureOwners(t *testing.T, api *client.Client) {
	t.Helper()
	check(t,
		confirmed(api.CreateAccount(t.Context(), "team", link.AccountPatch{MaxAliases: link.To(new(int32(50)))})),
		confirmed(api.CreateDomain(t.Context(), link.DomainPatch{BaseURL: link.To("https://" + fixtureDomain), RootURL: link.To("https://example.com/root")})))
}

// makeFixtures stores a record of each kind that internal/storage/store/keys.go lists.
func makeFixtures(t *testing.T, dir string) {
	cluster, ctx := newClusterAt(t, fixtureTime, 1, "--country-header", "Country"), t.Context()
	n := cluster.Nodes()[0]
	check(t, n.Start(), cluster.Settle(), os.RemoveAll(dir), os.MkdirAll(dir, 0o755))
	api := testbed.Client(n)
	defer api.Close()
	createFixtureOwners(t, api)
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
		Code: "Old/é.1", AnyCase: true, LongURL: "https://example.com/old", Account: "team", ClicksTotal: 41, CreatedAt: fixtureTime.AddDate(-9, 0, 0),
	}}, false))
	must(api.DeleteLink(ctx, "gone"))
	invitation, _, err := api.CreateSignInLink(ctx, link.Invitation{Account: "team", Name: "reader", ReadOnly: true})
	console, token, _ := strings.Cut(invitation.Path, "#sign-in=")
	if answer := must(testbed.Send(http.MethodPost, n.URL(), console+"session", fmt.Sprintf(`{"credential": %q}`, token), "Skiff-Console", "1")); answer.Status != http.StatusOK {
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
	flushClicks(t, cluster)

	check(t, os.WriteFile(filepath.Join(dir, "export.jsonl"), must(cluster.Command("export", "--account", link.AllAccounts).Output()), 0o644))
	expect(t, cluster.Command("backup", filepath.Join(dir, "skiff.backup")), 0, "Saved")
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	check(t, n.Stop(), archive.AddFS(os.DirFS(n.Dir)), archive.Close(), os.WriteFile(filepath.Join(dir, "data.zip"), data.Bytes(), 0o644))
}

// checkFixtureLinks checks what all three fixtures hold.
func checkFixtureLinks(t *testing.T, n *testbed.Node, api *client.Client, export string) {
	t.Helper()
	var want []link.Record
	for line := range bytes.Lines(must(os.ReadFile(export))) {
		var record link.Record
		check(t, json.Unmarshal(line, &record))
		want = append(want, record)
	}
	if got := must(api.Export(t.Context(), link.Query{Account: link.AllAccounts})).Records; len(want) != 12 || !reflect.DeepEqual(got, want) {
		t.Errorf("the links are\n%+v\nwant these 12:\n%+v", got, want)
	}
	for _, c := range []struct {
		host, path, form string
		status           int
		destination      string
	}{
		{"", "MENU", "", http.StatusFound, "menu"},
		{fixtureDomain, "menu", "", http.StatusMovedPermanently, fixtureDomain + "menu"},
		{fixtureDomain, "", "", http.StatusFound, "root"},
		{"", "old/%C3%A9.1", "", http.StatusFound, "old"},
		{"", "query?a=1", "", http.StatusFound, "query?a=1"},
		{"", "locked", "", http.StatusOK, ""},
		{"", "locked", "password=open+sesame", http.StatusSeeOther, "locked"},
		{"", "twice", "", http.StatusFound, "twice"},
		{"", "twice", "", http.StatusGone, ""},
		{"", "later", "", http.StatusNotFound, ""},
		{"", "paused", "", http.StatusGone, ""},
		{"", "suspect", "", http.StatusOK, ""},
		{"", "gone", "", http.StatusGone, ""},
	} {
		method := http.MethodGet
		if c.form != "" {
			method = http.MethodPost
		}
		answer := must(testbed.Send(method, n.URL(), "/"+c.path, c.form, "Host", c.host, "Content-Type", "application/x-www-form-urlencoded"))
		if answer.Status != c.status || strings.TrimPrefix(answer.Location(), "https://example.com/") != c.destination {
			t.Errorf("%+v: got %d to %q", c, answer.Status, answer.Location())
		}
	}
}

// checkFixtureState checks what an export leaves out.
func checkFixtureState(t *testing.T, n *testbed.Node, api *client.Client) {
	t.Helper()
	ctx, settings := t.Context(), must(api.Settings(t.Context()))
	stats := statsOn(t, n, "menu", link.StatsQuery{From: "2026-01-10T02:00:00Z", To: "2026-01-10T04:00:00Z", Bucket: "hour"})
	keys, tagged := must(api.ListKeys(ctx, "team")), must(api.ListLinks(ctx, link.Query{Tag: "spring"})).Links
	deleted := func(event link.Event) bool { return strings.Contains(event.Target, "gone") }
	for _, c := range [][2]string{
		{fmt.Sprint(settings.ReservedWords, settings.ClickDetailDays), "[billing] 30"},
		{fmt.Sprint(must(api.ListBlocklist(ctx, link.Paging{})).Entries), "[bad.example]"},
		{fmt.Sprint(*must(api.GetAccount(ctx, "team")).MaxAliases), "50"},
		{fmt.Sprintf("%d %s %t", len(keys), keys[0].Name, keys[0].ReadOnly), "1 reader true"},
		{fmt.Sprintf("%d %s %d", len(tagged), tagged[0].Title, tagged[0].Clicks24h), "1 Café menu 1"},
		{fmt.Sprint(stats.Clicks, stats.BotClicks, stats.Series[0].Clicks, stats.Series[1].Clicks), "1 1 1 0"},
		{breakdowns(stats), "[{news.example 1}] [{NZ 1}] [{desktop 1}] [{Firefox 1}]"},
		{fmt.Sprint(len(must(api.TopLinks(ctx, "", 0)))), "2"},
		{fmt.Sprint(slices.ContainsFunc(must(api.ListAudit(ctx, link.Paging{})).Events, deleted)), "true"},
		{string(must(api.Import(ctx, []link.Record{codelessRow}, false))[0].Outcome), string(link.ImportExists)},
		{must(testbed.Create(n.URL(), keyedDraft, "Idempotency-Key", "fixture")).Header.Get("Idempotent-Replayed"), "true"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}
