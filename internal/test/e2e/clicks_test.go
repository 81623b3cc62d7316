package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/maxmind/mmdbwriter"
	"github.com/maxmind/mmdbwriter/mmdbtype"

	"github.com/skifflinks/skiff/internal/test/fault"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

// tenthOfJanuary is the evening of the ninth in New York.
var tenthOfJanuary = time.Date(2031, time.January, 10, 2, 0, 0, 0, time.UTC)

// newClusterAt describes a cluster whose clocks can be set. Nothing is started.
func newClusterAt(t *testing.T, at time.Time, nodes int, flags ...string) *testbed.Cluster {
	t.Helper()
	cluster := newClusterOf(t, build(t, "-tags", "faults"), 0, flags...)
	setClocks(t, cluster, at)
	for range nodes {
		must(cluster.Add()).Env = []string{fault.PlanVariable + "=" + filepath.Join(cluster.Dir, "plan")}
	}
	return cluster
}

// setClocks holds at once for a node that starts later, and soon for one that runs.
func setClocks(t *testing.T, cluster *testbed.Cluster, at time.Time) {
	t.Helper()
	path := filepath.Join(cluster.Dir, "plan")
	check(t, os.WriteFile(path+".new", must(json.Marshal(fault.Plan{ClockSkew: time.Until(at)})), 0o600), os.Rename(path+".new", path))
}

// browse requests a code as a person would, unless the headers say otherwise.
func browse(n *testbed.Node, method, code string, status int, headers ...string) error {
	answer, err := testbed.Send(method, n.URL(), "/"+code, "", append([]string{"User-Agent", testbed.Browser}, headers...)...)
	if err == nil && answer.Status != status {
		err = fmt.Errorf("%s /%s on %s gave %d, want %d", method, code, n.Name, answer.Status, status)
	}
	return err
}

// clickOn spreads clicks over the nodes.
func clickOn(t *testing.T, code string, count int, nodes ...*testbed.Node) {
	t.Helper()
	inParallel(t, 6, count, func(i int) error { return browse(nodes[i%len(nodes)], http.MethodGet, code, http.StatusFound) })
}

func createAliases(t *testing.T, n *testbed.Node, aliases ...string) {
	t.Helper()
	for _, alias := range aliases {
		must(shorten(n, link.Draft{LongURL: "https://example.com/" + alias, Alias: alias}))
	}
}

func statsOn(t *testing.T, n *testbed.Node, code string, query link.StatsQuery) (stats link.Stats) {
	t.Helper()
	api := testbed.Client(n)
	defer api.Close()
	check(t, testbed.Eventually(func() (err error) {
		stats, err = api.Stats(t.Context(), code, query)
		return err
	}))
	return stats
}

// awaitClicks returns once a link has at least so many clicks.
func awaitClicks(t *testing.T, n *testbed.Node, code string, least int64) {
	t.Helper()
	check(t, testbed.Eventually(func() error {
		if got := statsOn(t, n, code, link.StatsQuery{}).Clicks; got < least {
			return fmt.Errorf("%s has %d clicks, want %d", code, got, least)
		}
		return nil
	}))
}

// flushClicks restarts each node in turn, after which no earlier click is still to be counted.
func flushClicks(t *testing.T, cluster *testbed.Cluster) {
	t.Helper()
	for _, n := range cluster.Nodes() {
		check(t, n.Stop(), n.Start(), cluster.Settle())
	}
}

func TestClicksCountOnceThroughFailures(t *testing.T) {
	cluster := newClusterAt(t, tenthOfJanuary, 3, "--bootstrap-expect", "3")
	check(t, cluster.StartAll(), cluster.Settle())
	nodes := cluster.Nodes()
	createAliases(t, nodes[0], "handover", "stopped", "killed", "leaderless")

	const spread = 1500
	api := testbed.Client(nodes...)
	defer api.Close()
	inParallel(t, 6, spread, func(i int) (err error) {
		if i == spread/2 {
			_, err = api.TransferLeader(t.Context(), "")
		}
		return cmp.Or(err, browse(nodes[i%len(nodes)], http.MethodGet, "handover", http.StatusFound))
	})
	leader := must(cluster.Leader())
	clickOn(t, "killed", 50, leader)
	awaitClicks(t, nodes[0], "handover", spread)
	awaitClicks(t, nodes[0], "killed", 50)

	clickOn(t, "killed", 20, leader)
	leader.Kill()
	check(t, leader.Start(), cluster.Settle())

	// The clicks are taken with no quorum, and handed over half an hour later.
	for _, n := range nodes[1:] {
		n.Kill()
	}
	clickOn(t, "leaderless", 30, nodes[0])
	setClocks(t, cluster, tenthOfJanuary.Add(30*time.Minute))
	check(t, cluster.StartAll(), cluster.Settle())

	clickOn(t, "stopped", 90, nodes...)
	flushClicks(t, cluster)
	for _, n := range nodes {
		for code, want := range map[string][2]int64{"handover": {spread, spread}, "killed": {50, 70}, "leaderless": {30, 30}, "stopped": {90, 90}} {
			if got := statsOn(t, n, code, link.StatsQuery{}).Clicks; got < want[0] || got > want[1] {
				t.Errorf("%s says that %s has %d clicks, want %d to %d", n.Name, code, got, want[0], want[1])
			}
		}
	}
	var early int64
	for _, minute := range statsOn(t, nodes[1], "leaderless", link.StatsQuery{From: "2031-01-10T02:00:00Z", To: "2031-01-10T02:10:00Z", Bucket: "minute"}).Series {
		early += minute.Clicks
	}
	if early != 30 {
		t.Errorf("%d of the 30 clicks with no quorum are in the minutes when they happened", early)
	}
	expect(t, cluster.Command("cluster", "verify"), 0, "Every node holds the same state")
}

func TestWhatCountsAsAClick(t *testing.T) {
	const address, privatePath = "203.0.113.9", "inbox/kXq93Zw"
	countries := filepath.Join(t.TempDir(), "countries.mmdb")
	check(t, os.WriteFile(countries, countryDatabase(t, map[string]string{address + "/32": "NZ", "198.51.100.0/24": "US"}), 0o600))
	cluster := newClusterAt(t, tenthOfJanuary, 1, "--trusted-proxies", "127.0.0.0/8,198.51.100.2", "--country-database", countries, "--log-level", "debug")
	n := cluster.Nodes()[0]
	n.Flags = append(n.Flags, "--access-log", filepath.Join(cluster.Dir, "access.log"))
	check(t, n.Start(), cluster.Settle())
	api := testbed.Client(n)
	defer api.Close()
	createAliases(t, n, "twice", "probed", "tooted", "proxied", "uncounted")

	clickOn(t, "twice", 2, n)
	_, _, err := api.UpdateLink(t.Context(), "twice", link.Patch{Disabled: link.To(true)})
	check(t, err, browse(n, http.MethodGet, "twice", http.StatusGone))

	inParallel(t, 1, 3, func(int) error { return browse(n, http.MethodHead, "probed", http.StatusFound) })
	check(t, browse(n, http.MethodGet, "probed+", http.StatusOK), browse(n, http.MethodGet, "preview/probed", http.StatusOK))

	inParallel(t, 5, 50, func(int) error {
		return browse(n, http.MethodGet, "tooted", http.StatusFound, "User-Agent", "Mastodon/4.3.0 (http.rb/5.2.0; +https://social.example.com/)")
	})
	check(t, browse(n, http.MethodGet, "tooted", http.StatusFound), browse(n, http.MethodGet, "tooted", http.StatusFound, "Purpose", "prefetch"))
	check(t, browse(n, http.MethodGet, "tooted", http.StatusTooEarly, "Sec-Purpose", "prefetch;prerender"))

	check(t, browse(n, http.MethodGet, "proxied", http.StatusFound, "X-Forwarded-For", address+", 198.51.100.2", "Referer", "https://www.Mail.example/"+privatePath))
	n.Flags[slices.Index(n.Flags, "--trusted-proxies")+1] = "192.0.2.1"
	flushClicks(t, cluster)
	check(t, browse(n, http.MethodGet, "proxied", http.StatusFound, "X-Forwarded-For", address))
	flushClicks(t, cluster)

	_, _, err = api.UpdateSettings(t.Context(), link.SettingsPatch{CountClicks: link.To(false)})
	check(t, err)
	clickOn(t, "uncounted", 5, n)
	flushClicks(t, cluster)

	for code, want := range map[string][2]int64{"twice": {2, 0}, "probed": {0, 0}, "tooted": {1, 51}, "proxied": {2, 0}, "uncounted": {0, 0}} {
		if stats := statsOn(t, n, code, link.StatsQuery{}); [2]int64{stats.Clicks, stats.BotClicks} != want {
			t.Errorf("%s has %d clicks and %d by bots, want %v", code, stats.Clicks, stats.BotClicks, want)
		}
	}
	stats := statsOn(t, n, "proxied", link.StatsQuery{From: "2031-01-09", To: "2031-01-11", TZ: "America/New_York"})
	if got, want := breakdowns(stats), "[{direct 1} {mail.example 1}] [{NZ 1} {unknown 1}] [{desktop 2}] [{Firefox 2}]"; got != want {
		t.Errorf("got the breakdowns %s, want %s", got, want)
	}
	if stats.TZ != "America/New_York" || len(stats.Series) != 2 || stats.Series[0].Clicks != 2 || stats.Series[1].Clicks != 0 {
		t.Errorf("got %+v in %s, want both clicks on 9 January", stats.Series, stats.TZ)
	}

	check(t, n.Stop())
	// The referrer's host shows that the search can see what is stored.
	if len(filesWith(t, cluster.Dir, "mail.example")) == 0 {
		t.Error("no file has the referrer's host")
	}
	for _, private := range []string{address, string(netip.MustParseAddr(address).AsSlice()), privatePath} {
		if files := filesWith(t, cluster.Dir, private); len(files) > 0 {
			t.Errorf("%q is in %v", private, files)
		}
	}
}

// breakdowns prints the referrers, countries, devices and browsers, each by name.
func breakdowns(stats link.Stats) string {
	var lists []string
	for _, shares := range [][]link.Share{stats.Referrers, stats.Countries, stats.Devices, stats.Browsers} {
		lists = append(lists, fmt.Sprint(slices.SortedFunc(slices.Values(shares), func(a, b link.Share) int { return cmp.Compare(a.Name, b.Name) })))
	}
	return strings.Join(lists, " ")
}

func filesWith(t *testing.T, dir, text string) (paths []string) {
	t.Helper()
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.Contains(string(must(os.ReadFile(path))), text) {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

// countryDatabase returns an MMDB file with a country for each network.
func countryDatabase(t *testing.T, countries map[string]string) []byte {
	t.Helper()
	tree := must(mmdbwriter.New(mmdbwriter.Options{DatabaseType: "Test-Country", IncludeReservedNetworks: true}))
	for prefix, code := range countries {
		_, network, err := net.ParseCIDR(prefix)
		check(t, err, tree.Insert(network, mmdbtype.Map{"country": mmdbtype.Map{"iso_code": mmdbtype.String(code)}}))
	}
	var data bytes.Buffer
	must(tree.WriteTo(&data))
	return data.Bytes()
}
