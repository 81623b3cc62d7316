package browsertest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

const (
	// host is that of the short links. The browser takes it to the follower.
	host    = "sk.test"
	baseURL = "http://" + host
	// person is a user agent whose clicks count; a headless browser's own are a bot's.
	person = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"
)

// The cluster and the browser are slow to start, so the tests share them. Each has its own cookies and links.
func TestConsole(t *testing.T) {
	s := startSite(t, nil, "--webhook-networks", "127.0.0.1", "--backup-to", t.TempDir())
	s.runAll(t, []siteTest{
		{"a link from sign-in to sign-out", testJourney},
		{"the only admin key", testOnlyAdminKey}, // before any test makes another
		{"options, refusals and edits", testOptions},
		{"a lost answer", testLostAnswer},
		{"the list", testList},
		{"markup stays text", testMarkup},
		{"an invited colleague", testInvitation},
		{"domains and the blocklist", testDomainsAndBlocklist},
		{"domain rules, and moving links", testOwnership},
		{"a password", testPassword},
		{"a double click on a link that works once", testDoubleClick},
		{"a prefetch", testPrefetch},
		{"rules, edits and the bin", testRescue},
		{"a domain's pages and files", testBrand},
		{"a campaign, its tag and a webhook", testCampaign},
		{"the cookie", testCookie},
		{"every page fits and is labelled", testLooks},
		{"the overview", testOverview},
		{"many links at once", testManyLinks},
		{"campaign parameters and the bookmarklet", testTools},
		{"settings, feeds and backups", testOperator},
		{"a second click", testSecondClicks},
		{"what is no longer true", testTruth},
		{"the user's place and work", testPlace},
		{"finding things", testFinding},
		{"words and warnings", testWords},
		{"an outage", testOutage}, // last, since it kills nodes
	})
}

type siteTest struct {
	name string
	run  func(*testing.T, *site)
}

func (s *site) runAll(t *testing.T, tests []siteTest) {
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) { test.run(t, s) })
	}
}

// site is a cluster, a browser, and a server for links to lead to.
type site struct {
	cluster  *testbed.Cluster
	follower *testbed.Node
	browser  context.Context
	// destination answers every path with "Arrived at PATH".
	destination string
}

// startSite sends the browser's requests for host to front, or without one to the follower.
func startSite(t *testing.T, front *httptest.Server, flags ...string) *site {
	program := findBrowser(t)
	dir := t.TempDir()
	cluster := &testbed.Cluster{Binary: filepath.Join(dir, "skiff"), Dir: dir, Flags: append([]string{"--base-url", baseURL, "--min-free-disk", "8MiB"}, flags...)}
	check(t, testbed.Build(cluster.Binary))
	t.Cleanup(func() {
		testbed.CloseConnections()
		check(t, cluster.Close())
	})
	check(t, cluster.Form(3))
	leader, err := cluster.Leader()
	check(t, err)
	destination := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, "<!doctype html><title>Destination</title><p>Arrived at %s", html.EscapeString(r.URL.Path))
	}))
	t.Cleanup(destination.Close)
	s := &site{cluster: cluster, follower: cluster.Others(leader)[0], destination: destination.URL}
	entrance := s.follower.HTTPAddr()
	if front != nil {
		entrance = front.Listener.Addr().String()
	}

	// chromedp adds --no-sandbox for root, and for nobody else.
	allocator, stop := chromedp.NewExecAllocator(context.Background(), slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.UserAgent(person), chromedp.StartTimeout(testbed.Patience),
		chromedp.Flag("lang", "en-US"), chromedp.Flag("hide-scrollbars", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		// No other name resolves, so the browser cannot leave this machine.
		chromedp.Flag("host-resolver-rules", fmt.Sprintf("MAP %[1]s %[2]s, MAP *.%[1]s %[2]s, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", host, entrance)),
	})...)
	t.Cleanup(stop)
	s.browser, stop = chromedp.NewContext(allocator)
	t.Cleanup(stop)
	check(t, chromedp.Do(s.browser))
	return s
}

// findBrowser skips the test where there is no browser, unless one was asked for by name, as CI does.
func findBrowser(t *testing.T) string {
	if testing.Short() {
		t.Skip("starts real processes")
	}
	if name := os.Getenv("SKIFF_TEST_BROWSER"); name != "" {
		path, err := exec.LookPath(name)
		check(t, err)
		return path
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Skip("skipped the browser tests: install Chromium, or name a browser in SKIFF_TEST_BROWSER")
	return ""
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// call makes a REST call as the admin, and fails the test unless it succeeds.
func (s *site) call(t *testing.T, method, path, body string) testbed.Answer {
	t.Helper()
	answer, err := testbed.Call(method, s.follower.URL(), path, body)
	check(t, err)
	if answer.Status >= http.StatusMultipleChoices {
		t.Fatalf("%s %s gave %d: %s", method, path, answer.Status, answer.Body)
	}
	return answer
}

// create makes a link, which by default leads to its alias on the destination.
func (s *site) create(t *testing.T, draft link.Draft) link.Link {
	t.Helper()
	draft.LongURL = cmp.Or(draft.LongURL, s.destination+"/"+draft.Alias)
	return s.call(t, "POST", "/v1/links", toJSON(draft)).Link()
}

// key makes a key in an account.
func (s *site) key(t *testing.T, account, request string) (made link.Key) {
	t.Helper()
	check(t, json.Unmarshal([]byte(s.call(t, "POST", "/v1/accounts/"+account+"/keys", request).Body), &made))
	return made
}

// team makes an account, and returns a manager's key of it.
func (s *site) team(t *testing.T, name string) string {
	t.Helper()
	s.call(t, "POST", "/v1/accounts", `{"name": `+toJSON(name)+`}`)
	return s.key(t, name, `{"name": "lead", "role": "manager"}`).Secret
}

// give makes links in an account, which lead to their codes on the destination.
func (s *site) give(t *testing.T, account string, records ...link.Record) {
	t.Helper()
	for i := range records {
		records[i].Account = account
		records[i].LongURL = cmp.Or(records[i].LongURL, s.destination+"/"+records[i].Code)
	}
	s.call(t, "POST", "/v1/import", `{"records": `+toJSON(records)+`}`)
}

func (s *site) link(t *testing.T, code string) link.Link {
	t.Helper()
	return s.call(t, "GET", "/v1/links/"+code, "").Link()
}

// numbered returns so many texts, each with its number in the place of the format's verb.
func numbered(format string, count int) []string {
	texts := make([]string, count)
	for i := range texts {
		texts[i] = fmt.Sprintf(format, i)
	}
	return texts
}

// visit requests a code as a person would, and returns the status.
func (s *site) visit(t *testing.T, code string, headers ...string) int {
	t.Helper()
	answer, err := testbed.Send("GET", s.follower.URL(), "/"+code, "", append([]string{"User-Agent", person}, headers...)...)
	check(t, err)
	return answer.Status
}

func toJSON[T any](value T) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err) // the tests pass strings and plain structs
	}
	return string(text)
}
