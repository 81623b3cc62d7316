package browsertest

import (
	"cmp"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/skifflinks/skiff/internal/api/console"
	"github.com/skifflinks/skiff/link"
)

var screenshots = flag.String("screenshots", "", "save a picture of every page, at both widths and in both themes, in this `directory`")

// inspect checks the page on a desktop and on a narrow phone.
func (b *tab) inspect(name string) {
	b.t.Helper()
	// Only contrast depends on the theme.
	for _, screen := range []struct {
		name          string
		width, height int64
		theme, rules  string
	}{{"phone", 360, 740, "dark", "runOnly: ['color-contrast']"}, {"desktop", 1200, 760, "light", ""}} {
		b.do(chromedp.EmulateViewport(screen.width, screen.height))
		equal(b.t, fmt.Sprintf("the list of flaws of %s on a %s", name, screen.name), b.read("JSON.stringify(probe.flaws())"), "[]")
		b.setTheme(screen.theme)
		if found := b.audit(screen.rules); found != "[]" {
			b.t.Errorf("axe-core finds on %s in the %s theme: %s", name, screen.theme, found)
		}
		if *screenshots != "" {
			b.photograph(name+"-"+screen.name, "dark")
			b.photograph(name+"-"+screen.name, "light")
		}
	}
}

var axeSource = sync.OnceValues(func() ([]byte, error) {
	return os.ReadFile(filepath.Join(webTools, "node_modules", "axe-core", "axe.min.js"))
})

// audit lists what axe-core takes for serious or critical. Without axe-core it lists nothing, unless a browser was named.
func (b *tab) audit(options string) string {
	b.t.Helper()
	source, err := axeSource()
	if err != nil && os.Getenv("SKIFF_TEST_BROWSER") == "" {
		b.t.Log("skipped axe-core: run make lint-web, which installs it")
		return "[]"
	}
	check(b.t, err)
	if b.read("typeof axe") == "undefined" {
		_, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](string(source)+"; true"))
		check(b.t, err)
	}
	return b.read(`axe.run({preload: false, iframes: false, resultTypes: ["violations"], ` + options + `}).then(({violations}) => JSON.stringify(
		violations.filter(({impact}) => impact === "serious" || impact === "critical")
			.map(({id, nodes: [first]}) => [id, first.html, first.any[0]?.message])))`)
}

// setTheme also stops animations, which are costly to draw without a GPU.
func (b *tab) setTheme(theme string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}, {Name: "prefers-reduced-motion", Value: "reduce"}},
	})
	check(b.t, err)
}

func (b *tab) photograph(name, theme string) {
	b.t.Helper()
	b.setTheme(theme)
	b.await("(scrollTo(0, 0), true)")
	picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	check(b.t, err)
	check(b.t, os.WriteFile(filepath.Join(*screenshots, name+"-"+theme+".png"), picture, 0o600))
}

// sampleLinks gives the account "studio" something to show.
func sampleLinks(t *testing.T, s *site) {
	daysAgo := func(days int) time.Time { return time.Now().AddDate(0, 0, -days) }
	records := []link.Record{
		{Code: strings.Repeat("long", 20), LongURL: "https://example.com/" + strings.Repeat("deep/", 200), Title: strings.Repeat("W", 200), Tags: []string{strings.Repeat("t", link.MaxTagLength)}, CreatedAt: daysAgo(90)},
		{Code: "survey", LongURL: "https://forms.example.com/visitors", Title: "Visitor survey", CreatedAt: daysAgo(60), ExpiresAt: daysAgo(3), ClicksTotal: 412},
		{Code: "prize", LongURL: "https://prizes.example.net/claim", CreatedAt: daysAgo(20), Moderation: link.StatusFlagged, ClicksTotal: 37},
		{Code: "tide-tables", LongURL: "https://example.com/guides/tide-tables.pdf", Title: "Tide tables", Tags: []string{"print"}, CreatedAt: daysAgo(12), ClicksTotal: 3906},
		{Code: "crew", LongURL: "https://jobs.example.com/deckhand", Title: "Join the crew", CreatedAt: daysAgo(5), Disabled: true, ClicksTotal: 268},
		{Code: "regatta", LongURL: "https://example.com/events/regatta?utm_source=poster", Title: "Regatta programme", Tags: []string{"events", "print"}, CreatedAt: daysAgo(2), ClicksTotal: 12480},
	}
	for i := range records {
		records[i].Account = "studio"
	}
	s.call(t, "POST", "/v1/accounts", `{"name": "studio", "admin": true}`)
	s.call(t, "POST", "/v1/import", `{"records": `+toJSON(records)+`}`)
	for i, referrer := range []string{"", "https://news.example/", "https://mail.example/", "https://" + strings.Repeat("very-long.", 9) + "example/"} {
		for range 9 - 2*i {
			s.visit(t, "regatta", "Referer", referrer)
		}
	}
}

func testLooks(t *testing.T, s *site) {
	sampleLinks(t, s)
	b := s.open(t, http.StatusNotFound, http.StatusConflict, http.StatusGone)
	b.navigate(b.origin + console.Path)
	b.see("Sign in to Skiff")
	b.inspect("sign-in")
	b.signIn(s.key(t, "studio", `{"name": "front desk"}`).Secret)

	b.fill("Long link", "https://example.com/classes/learn-to-sail?season=spring&utm_source=newsletter")
	b.press("Alias, expiry and more")
	b.fill("Alias", "regatta")
	b.enter()
	b.seeError("Alias", "Free:")
	b.inspect("options")
	b.fill("Alias", "learn-to-sail")
	b.enter()
	b.seeIn(".links li", "learn-to-sail")
	b.await("probe.settled()")
	b.inspect("links")
	for _, action := range []string{"Edit", "Delete"} {
		b.press(action + " " + host + "/regatta")
		b.inspect(strings.ToLower(action))
		b.press("Cancel")
	}

	b.goTo("#/links/regatta")
	b.see("news.example")
	b.inspect("link")
	b.goTo("#/links/" + strings.Repeat("long", 20))
	b.see("No clicks in this span")
	b.inspect("link-long")
	b.goTo("#/import")
	b.upload("code,url,colour\nharbour,https://example.com/harbour,blue\nregatta,https://example.com/other,red\nbuoy,not a link,green\n")
	b.see("Ready to import")
	b.inspect("import")
	b.goTo("#/takedown")
	b.fill("Short link or code", baseURL+"/prize")
	b.enter()
	b.see("Take it down")
	b.inspect("takedown")
	for _, page := range []string{
		"", "accounts", "accounts/studio", "domains", "blocklist", "audit", "cluster", "backups", "settings",
		"links?q=kraken", "links/unknown", "nowhere",
	} {
		b.goTo("#/" + page)
		b.inspect(cmp.Or(strings.NewReplacer("/", "-", "?q=", "-").Replace(page), "overview"))
	}

	s.create(t, link.Draft{Alias: "locked", Password: "open sesame"})
	s.create(t, link.Draft{Alias: "single", MaxClicks: 1})
	for name, path := range map[string]string{"404": "unknown", "410": "survey", "preview": "regatta+", "warning": "prize", "password": "locked", "limited": "single+"} {
		b.navigate(baseURL + "/" + path)
		b.inspect("visitor-" + name)
	}
}
