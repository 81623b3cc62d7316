package browsertest

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

// seeNoJargon fails on a name from the API or the command line.
func (b *tab) seeNoJargon() {
	b.t.Helper()
	found := b.read(`JSON.stringify(document.body.innerText.match(/\b(?!utm_)[a-z]+_[a-z_]+\b|Idempotency|skiff domain/g))`)
	equal(b.t, "the jargon on the page", found, "null")
}

func testWords(t *testing.T, s *site) {
	b := s.open(t, http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusNotFound).signIn(testbed.AdminKey)
	b.runAll([]tabTest{
		{"refusals on a phone", func(t *testing.T) {
			const inView = "probe.isInView(document.querySelector('.error:not(:empty)')) && probe.isInView(document.querySelector('[aria-invalid]'))"
			s.create(t, link.Draft{Alias: "on-a-phone"})
			b.do(chromedp.EmulateViewport(360, 500))
			b.goTo("#/links?q=on-a-phone")
			b.press("Edit " + host + "/on-a-phone")
			b.fill("Title", strings.Repeat("long ", 200))
			b.press("Save")
			b.seeError("Title", "limit")
			b.await(inView)
			b.press("Cancel")

			b.fill("Long link", s.destination)
			b.press("Alias, expiry and more")
			b.choose("Expires", "2001-01-01T12:00")
			b.press("Shorten with these options")
			b.seeError("Expires", "“Expires”")
			b.await(inView)
			b.seeNoJargon()
		}},
		{"filters on a phone", func(*testing.T) {
			b.await(`[...document.querySelectorAll(".toolbar select:not([hidden])")].every((select) => {
				const text = Object.assign(document.createElement("canvas").getContext("2d"), {font: getComputedStyle(select).font});
				const arrow = 24, padding = parseFloat(getComputedStyle(select).paddingLeft) + parseFloat(getComputedStyle(select).paddingRight);
				return text.measureText(select.selectedOptions[0].text).width + padding + arrow <= select.clientWidth;
			})`)
			b.do(chromedp.EmulateViewport(1200, 760))
		}},
		{"the names on the screen", func(*testing.T) {
			b.goTo("#/import")
			b.upload("url,created_at\nhttps://example.com/,03/04/2021\n")
			b.see("“Dates: Day first”")
			b.seeNoJargon()
			b.upload("url,short_url\nhttps://example.com/,https://old.example/abc\nhttps://example.com/,https://older.example/abc\n")
			b.see("under Domains")
			b.await("!document.querySelector('.outcome').innerText.match(/skiff domain|map_domain/)")

			words := b.read(`import("./lib/words.js").then(({inScreenWords}) => inScreenWords(
				'creates_per_minute must not be "max_clicks"; repeat it with the same Idempotency-Key'))`)
			equal(b.t, "the message", words, `“Links a minute” must not be "max_clicks"; send it again as it is, which makes no second link.`)
		}},
		{"a warning that reopens a link", func(t *testing.T) {
			s.give(t, "admin", link.Record{Code: "reopened", Moderation: link.StatusBlocked})
			b.goTo("#/takedown?link=reopened")
			b.press("Warn visitors")
			b.seeIn("dialog", "visitors can go on to its destination again")
			b.press("Cancel")
			b.count("dialog", 0)
			equal(t, "the status", s.visit(t, "reopened"), http.StatusGone)
		}},
		{"the site of a host with www", func(t *testing.T) {
			s.create(t, link.Draft{Alias: "with-www", LongURL: "https://www.evil.test/"})
			s.create(t, link.Draft{Alias: "without-www", LongURL: "https://evil.test/"})
			b.goTo("#/takedown?link=with-www")
			b.press("Block the whole site")
			equal(t, "the choices", b.read("[...probe.field('What to block').options].map(({value}) => value)"), "www.evil.test,evil.test")
			b.press("Block the site")
			b.seeIn("dialog", host+"/without-www")
			b.inspect("block-site")
			b.press("Block it")
			b.seeToast("Blocked evil.test")
			equal(t, "the status of the other link", s.visit(t, "without-www"), http.StatusGone)
		}},
		{"inviting a person again", func(t *testing.T) {
			s.call(t, "POST", "/v1/accounts", `{"name": "invited"}`)
			s.call(t, "POST", "/v1/sign-in-links", `{"account": "invited", "email": "kim@example.com", "role": "viewer"}`)
			b.goTo("#/accounts/invited")
			b.press("Invite a person")
			b.fill("Email", "Kim@example.com")
			b.enter()
			b.seeIn("dialog", "kim@example.com was here already, and stays viewer")
			b.press("Done")
			b.count("tbody tr", 1)
			b.seeIn("tbody tr", "Viewer")
		}},
	})
}

func testOnlyAdminKey(t *testing.T, s *site) {
	b := s.open(t).signInAt("#/accounts/admin", testbed.AdminKey)
	revoke := b.read("document.querySelector('[aria-label=Keys] tbody button')?.ariaLabel")
	b.press(revoke)
	b.seeIn("dialog", "skiff key recover")
	b.inspect("last-key")
	b.press("Cancel")
	s.key(t, "admin", `{"name": "spare"}`)
	b.press(revoke)
	b.seeIn("dialog", "stops working at once")
	b.seeNo("skiff key recover")
}
