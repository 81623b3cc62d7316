package e2e

import (
	"archive/zip"
	"bytes"
	"encoding/json"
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

const fixtureDomain = "second.test"

var (
	// fixtureTime is in the past, since a backup from the future is refused.
	fixtureTime = time.Date(2026, time.January, 10, 2, 0, 0, 0, time.UTC)
	keyedDraft  = link.Draft{LongURL: "https://example.com/generated"}
	codelessRow = link.Record{LongURL: "https://example.com/row", ImportID: "sheet:7"}
)

// fixtures are a data directory, a backup and an export of one format. Each format's have all that the earlier ones have.
type fixtures struct {
	level     int
	links     int
	blocklist string
}

func (f fixtures) path(name string) string {
	return must(filepath.Abs(filepath.Join("testdata", fmt.Sprint("format", f.level), name)))
}

func TestFormatOneStillOpens(t *testing.T) {
	fixtures{level: 1, links: 12, blocklist: "[bad.example]"}.test(t)
}

func TestFormatTwoStillOpens(t *testing.T) {
	f := fixtures{level: 2, links: 17, blocklist: "[bad.example feed.example]"}
	if *updateFixtures {
		f.make(t)
	}
	f.test(t)
}

func (f fixtures) test(t *testing.T) {
	t.Run("data directory", func(t *testing.T) {
		cluster, n := newFixtureNode(t)
		archive := must(zip.OpenReader(f.path("data.zip")))
		check(t, os.CopyFS(n.Dir, archive), os.Chmod(n.Dir, 0o700), archive.Close())
		api := startFixtureNode(t, cluster)
		f.checkState(t, n, api)
		f.checkLinks(t, n, api)
	})
	t.Run("backup", func(t *testing.T) {
		cluster, n := newFixtureNode(t)
		expect(t, cluster.Command("restore", f.path("skiff.backup"), "--data-dir", n.Dir), 0, "Later writes may be lost")
		api := startFixtureNode(t, cluster)
		must(api.UnfreezeAliases(t.Context()))
		f.checkState(t, n, api)
		f.checkLinks(t, n, api)
	})
	t.Run("export", func(t *testing.T) {
		cluster, n := newFixtureNode(t)
		api := startFixtureNode(t, cluster)
		createFixtureOwners(t, api)
		if f.level >= 2 {
			createBrand(t, api)
		}
		expect(t, cluster.Command("import", f.path("export.jsonl")), 0, "")
		f.checkLinks(t, n, api)
	})
}

// newFixtureNode lives on the day when the fixtures were made, so that nothing in them has aged.
// It serves HTTPS, by a file for a host that no fixture has.
func newFixtureNode(t *testing.T) (*testbed.Cluster, *testbed.Node) {
	cert, key, err := testbed.Certificate(time.Now().Add(time.Hour), "unrelated.test")
	file := filepath.Join(t.TempDir(), "unrelated.pem")
	check(t, err, os.WriteFile(file, []byte(cert+key), 0o600))
	cluster := newClusterAt(t, fixtureTime.Add(time.Hour), 1, "--tls-cert-file", file)
	n := cluster.Nodes()[0]
	n.ServesHTTPS = true
	return cluster, n
}

func startFixtureNode(t *testing.T, cluster *testbed.Cluster) *client.Client {
	check(t, cluster.StartAll(), cluster.Settle())
	api := testbed.Client(cluster.Nodes()...)
	t.Cleanup(api.Close)
	return api
}

// confirmed is must for a change, whose value is not needed.
func confirmed[T any](_ T, _ link.Unconfirmed, err error) error { return err }

func createFixtureOwners(t *testing.T, api *client.Client) {
	t.Helper()
	check(t,
		confirmed(api.CreateAccount(t.Context(), "team", link.AccountPatch{MaxAliases: link.To(new(int32(50)))})),
		confirmed(api.CreateDomain(t.Context(), link.DomainPatch{BaseURL: link.To("https://" + fixtureDomain), RootURL: link.To("https://example.com/root")})))
}

// checkLinks checks what all three fixtures hold.
func (f fixtures) checkLinks(t *testing.T, n *testbed.Node, api *client.Client) {
	t.Helper()
	var want []link.Record
	for line := range bytes.Lines(must(os.ReadFile(f.path("export.jsonl")))) {
		var record link.Record
		check(t, json.Unmarshal(line, &record))
		want = append(want, record)
	}
	got := must(api.Export(t.Context(), link.Query{Account: link.AllAccounts})).Records
	if len(want) != f.links || !reflect.DeepEqual(got, want) {
		t.Errorf("the links are\n%+v\nwant these %d:\n%+v", got, f.links, want)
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
	if f.level >= 2 {
		checkBrandLinks(t, n)
	}
}

// checkState checks what an export leaves out.
func (f fixtures) checkState(t *testing.T, n *testbed.Node, api *client.Client) {
	t.Helper()
	ctx, settings := t.Context(), must(api.Settings(t.Context()))
	stats := statsOn(t, n, "menu", link.StatsQuery{From: "2026-01-10T02:00:00Z", To: "2026-01-10T04:00:00Z", Bucket: "hour"})
	keys, tagged := must(api.ListKeys(ctx, "team")), must(api.ListLinks(ctx, link.Query{Tag: "spring"})).Links
	deleted := func(event link.Event) bool { return strings.Contains(event.Target, "gone") }
	expectEach(t, [][2]string{
		{fmt.Sprint(settings.ReservedWords, settings.ClickDetailDays), "[billing] 30"},
		{fmt.Sprint(must(api.ListBlocklist(ctx, link.Paging{})).Entries), f.blocklist},
		{fmt.Sprint(*must(api.GetAccount(ctx, "team")).MaxAliases), "50"},
		{fmt.Sprintf("%d %s %t", len(keys), keys[0].Name, keys[0].ReadOnly), "1 reader true"},
		{fmt.Sprintf("%d %s %d", len(tagged), tagged[0].Title, tagged[0].Clicks24h), "1 Café menu 1"},
		{fmt.Sprint(stats.Clicks, stats.BotClicks, stats.Series[0].Clicks, stats.Series[1].Clicks), "1 1 1 0"},
		{breakdowns(stats), "[{news.example 1}] [{NZ 1}] [{desktop 1}] [{Firefox 1}]"},
		{fmt.Sprint(len(must(api.TopLinks(ctx, "", 0)))), "2"},
		{fmt.Sprint(slices.ContainsFunc(must(api.ListAudit(ctx, link.Paging{})).Events, deleted)), "true"},
		{string(must(api.Import(ctx, []link.Record{codelessRow}, false))[0].Outcome), string(link.ImportExists)},
		{must(testbed.Create(n.URL(), keyedDraft, "Idempotency-Key", "fixture")).Header.Get("Idempotent-Replayed"), "true"},
	})
	if f.level >= 2 {
		checkBrandState(t, n, api)
	}
}

// expectEach takes pairs of what was found and what should have been.
func expectEach(t *testing.T, pairs [][2]string) {
	t.Helper()
	for _, c := range pairs {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}
