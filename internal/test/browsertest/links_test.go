package browsertest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

func testJourney(t *testing.T, s *site) {
	b := s.open(t)
	b.navigate(b.origin)
	b.fill("API key", testbed.AdminKey)
	b.enter()
	b.see("No links yet")
	b.await("document.activeElement === probe.field('Long link') && document.cookie === ''")
	b.await("[...document.querySelectorAll('main :is(input, select, button)')].filter(control => control.checkVisibility()).length === 2")
	b.inspect("newcomer")

	b.fill("Long link", s.destination+"/menu")
	b.enter()
	b.see("Your link is ready, and copied")
	short := b.read("document.querySelector('.result a').href")
	code := strings.TrimPrefix(short, baseURL+"/")
	b.await("document.querySelector('.result img').naturalWidth > 0")
	b.seeCopied(short)

	b.press("Clicks")
	b.see("No clicks in this span")
	visitor := s.open(t, http.StatusGone)
	visitor.navigate(short)
	visitor.see("Arrived at /menu")
	b.seeIn(".tile dd", "1")
	b.seeIn("[aria-label=Referrers]", "Direct")
	b.seeIn("[aria-label=Devices]", "Desktop")
	b.await("[...document.querySelectorAll('.bars div')].filter(bar => parseFloat(getComputedStyle(bar, '::before').height) > 0).length === 1")
	b.await("probe.focus(document.querySelector('.plot'))")
	b.do(chromedp.KeyEvent(kb.Home), chromedp.KeyEvent(kb.ArrowRight))
	b.await("document.activeElement.ariaValueNow === '1' && document.activeElement.ariaValueText.endsWith(': 0 clicks')")
	for span, bars := range map[string]int{"Day": 24, "Week": 7, "90 days": 90} {
		b.await("(probe.field(%s).click(), true)", span)
		b.count(".bars div", bars)
		b.seeIn(".tile:nth-child(3) dd", "1")
	}
	equal(t, "the start of the QR file", b.download("Download the QR code as PNG", "*.png")[:4], "\x89PNG")

	b.press("Import")
	b.see("Choose a file")
	b.upload(fmt.Sprintf("code,url\nold/one,%[1]s/one\nold-two,%[1]s/two\nold-bad,javascript:alert(1)\n", s.destination))
	b.see("Ready to import", "old-bad")
	equal(t, "the status after a dry run", s.visit(t, "old-two"), http.StatusNotFound)
	b.press("Import 2 links")
	b.see("Imported 2 links")
	check(t, testbed.Follow(s.follower.URL(), "old-two", s.destination+"/two"))
	b.press("See the links")
	b.press(host + "/old/one")
	b.seeIn(".facts", s.destination+"/one")

	b.press("Takedown")
	b.fill("Short link or code", short)
	b.enter()
	b.press("Take it down")
	b.seeIn(".verdict h2", "Blocked")
	visitor.navigate(short)
	visitor.see("This link has been blocked")
	b.press("Audit trail")
	b.seeIn("tbody tr", code)
	b.press("Links")
	b.press("Copy " + host + "/old-two")
	b.seeToast("Copied")
	b.seeCopied(baseURL + "/old-two")

	b.press("Sign out")
	b.see("Sign in to Skiff")
	b.do(chromedp.Reload())
	b.see("Sign in to Skiff")
}

// testOptions runs on plain HTTP, where browsers send no Sec-Fetch-Site and offer no clipboard API.
func testOptions(t *testing.T, s *site) {
	s.create(t, link.Draft{Alias: "launch"})
	b := s.open(t, http.StatusConflict, http.StatusUnprocessableEntity)
	b.origin = baseURL
	b.signIn(testbed.AdminKey).await("!isSecureContext")
	b.fill("Long link", "ftp://files.test/a")
	b.enter()
	b.seeError("Long link", "http")

	b.fill("Long link", s.destination+"/launch-2")
	b.press("Alias, expiry and more")
	b.fill("Alias", "launch")
	b.fill("Tags", `spring, "salt, pepper"`)
	b.await("probe.focus(probe.field('Expires'))")
	b.do(chromedp.KeyEvent("03"))
	b.press("Shorten")
	b.await("probe.errorOf(probe.field('Expires'))")
	b.choose("Expires", "2091-03-01T12:00")
	b.press("Shorten")
	b.seeError("Alias", "Free:")
	alias := b.read("document.querySelector('.suggestions button').textContent")
	b.press(alias)
	b.enter()
	b.seeIn(".result", host+"/"+alias)
	b.press("Copy")
	b.seeToast("Copied")
	b.seeCopied(baseURL + "/" + alias)
	made := s.call(t, "GET", "/v1/links/"+alias, "").Link()
	equal(t, "the expiry", made.ExpiresAt.Format(time.RFC3339), "2091-03-01T06:15:00Z")
	equal(t, "the tags", toJSON(made.Tags), `["spring","salt, pepper"]`)

	// An edit sends only what was changed, so it keeps what a colleague did meanwhile.
	b.press("Edit " + host + "/" + alias)
	b.await("probe.field('Expires').value === '2091-03-01T12:00'")
	s.call(t, "PATCH", "/v1/links/"+alias, `{"max_clicks": 50}`)
	b.fill("Title", "Launch day")
	b.enter()
	b.seeIn(".links li", "Launch day")
	edited := s.call(t, "GET", "/v1/links/"+alias, "").Link()
	equal(t, "the limit after an edit", toJSON(edited.MaxClicks), "50")
	equal(t, "the tags after an edit", toJSON(edited.Tags), toJSON(made.Tags))

	b.press("Disable " + host + "/launch")
	b.await("document.activeElement === probe.button(%s)", "Enable "+host+"/launch")
	equal(t, "the status when disabled", s.visit(t, "launch"), http.StatusGone)
	b.press("Enable " + host + "/launch")
	b.seeToast("Enabled " + host + "/launch")
	b.press("Delete " + host + "/launch")
	b.seeIn("dialog", "never given to another link")
	b.press("Cancel")
	b.count("dialog", 0)
	equal(t, "the status after Cancel", s.visit(t, "launch"), http.StatusFound)
	b.press("Delete " + host + "/launch")
	b.press("Delete")
	b.seeToast("Deleted " + host + "/launch")
	equal(t, "the status when deleted", s.visit(t, "launch"), http.StatusGone)
}

func testLostAnswer(t *testing.T, s *site) {
	b := s.open(t).signIn(testbed.AdminKey)
	b.await("probe.loseAnswer()")
	b.fill("Long link", s.destination+"/only-once")
	b.enter()
	b.see("may or may not have been saved")
	b.press("Shorten")
	b.see("Your link is ready")
	equal(t, "the number of links", strings.Count(s.call(t, "GET", "/v1/links?q=only-once", "").Body, `"short_url"`), 1)
}

func testList(t *testing.T, s *site) {
	drafts := make([]link.Draft, 60)
	for i := range drafts {
		drafts[i] = link.Draft{LongURL: fmt.Sprint(s.destination, "/poster/", i), Alias: fmt.Sprintf("poster-%02d", i), Tags: []string{"posters"}}
	}
	s.call(t, "POST", "/v1/links/batch", `{"links": `+toJSON(drafts)+`}`)
	s.call(t, "PATCH", "/v1/links/poster-17", `{"disabled": true}`)
	b := s.open(t).signIn(testbed.AdminKey)
	b.press("posters")
	b.await("probe.field('Filter by tag').value === 'posters'")
	b.press("Show more")
	b.count(".links li", len(drafts))
	b.fill("Search links", "POSTER-1")
	b.count(".links li", 10)
	b.choose("Status", "disabled")
	b.count(".links li", 1)

	b.do(chromedp.Reload())
	b.count(".links li", 1)
	if file := b.download("Export as CSV", "*.csv"); strings.Count(file, "/poster/") != 1 || !strings.Contains(file, "poster-17") {
		t.Errorf("the export does not follow the filters:\n%s", file)
	}
	b.choose("Status", "expired")
	b.see("Nothing matches")
	b.press("Clear the filters")
	b.count(".links li", 50)
}

func testMarkup(t *testing.T, s *site) {
	const title, tag, fragment = `<img src=x onerror=alert(1)>`, `"><b>bold</b>`, "#&lt;b&gt;'&amp;"
	made := s.create(t, link.Draft{Alias: "markup", LongURL: s.destination + "/<b>" + fragment, Title: title, Tags: []string{tag}})
	s.visit(t, "markup", "Referer", "https://<b>bold</b>.test/")
	s.visit(t, "markup", "Referer", "https://news.test/<b>bold</b>")
	s.call(t, "PATCH", "/v1/links/markup", toJSON(link.Patch{Title: link.To(title + "!")}))
	b := s.open(t).signIn(testbed.AdminKey)
	seeAsText := func(texts ...string) {
		t.Helper()
		b.see(texts...)
		b.count("b, img[src=x]", 0)
	}
	seeAsText(title, tag, fragment)
	b.press(tag)
	b.count(".links li", 1)
	b.press(host + "/markup")
	seeAsText(title, tag, made.LongURL, "news.test")

	// A node keeps only a referrer's host, so one with markup has to be put into its answer.
	b.await(`(real => window.fetch = async (...call) => new Response((await (await real(...call)).text()).replaceAll("news.test", "<b>news</b>")))(fetch.bind(window))`)
	seeAsText("<b>news</b>")

	b.goTo("#/takedown")
	b.fill("Short link or code", "markup")
	b.enter()
	seeAsText(title, made.LongURL)
	b.goTo("#/import")
	b.upload("code,url\n<b>row</b>,ftp://files.test/\n")
	seeAsText("<b>row</b>")
	b.navigate(baseURL + "/markup+")
	seeAsText(made.LongURL)
}
