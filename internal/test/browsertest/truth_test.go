package browsertest

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

// What needs a node to fail is in testOutage.
func testTruth(t *testing.T, s *site) {
	b := s.open(t, http.StatusNotFound).signIn(testbed.AdminKey)
	b.runAll([]tabTest{
		{"a link that is changed elsewhere", func(t *testing.T) {
			s.give(t, "admin", link.Record{Code: "gone-page"}, link.Record{Code: "gone-row"}, link.Record{Code: "gone-button"})
			b.goTo("#/links/gone-page")
			s.call(t, "PATCH", "/v1/links/gone-page", `{"disabled": true}`)
			b.seeIn("h1", "Disabled")
			s.call(t, "DELETE", "/v1/links/gone-page?permanent=true", "")
			b.see("This link has been deleted")

			b.goTo("#/links?q=gone-")
			s.call(t, "DELETE", "/v1/links/gone-row", "")
			b.refresh()
			b.seeToast(host + "/gone-row has been deleted elsewhere.")
			b.count(".links li", 1)
			s.call(t, "DELETE", "/v1/links/gone-button?permanent=true", "")
			b.await("(probe.button(%s)?.click(), true)", "Disable "+host+"/gone-button")
			b.await("probe.toasts.some(text => text.includes('gone-button has been deleted'))")
			b.see("Nothing matches")
		}},
		{"a colleague's tag", func(t *testing.T) {
			s.create(t, link.Draft{Alias: "shared", Tags: []string{"kept", "dropped"}})
			b.goTo("#/links?q=shared")
			b.press("Edit " + host + "/shared")
			b.fill("Tags", "kept, mine")
			s.call(t, "PATCH", "/v1/links/shared", `{"tags": ["kept", "dropped", "theirs"]}`)
			b.enter()
			b.seeToast("Saved " + host + "/shared")
			equal(t, "the tags", toJSON(s.link(t, "shared").Tags), `["kept","theirs","mine"]`)
		}},
		{"a link that is made and deleted", func(t *testing.T) {
			b.goTo("#/?tag=fleeting")
			b.fill("Long link", s.destination+"/fleeting")
			b.press("Alias, expiry and more")
			b.fill("Alias", "fleeting")
			b.fill("Tags", "fleeting")
			b.enter()
			b.see("Your link is ready")
			s.visit(t, "fleeting")
			b.await("document.dispatchEvent(new Event('visibilitychange')) && document.querySelector(%s)", "[aria-label='Most clicked'] li")
			b.press("Delete " + host + "/fleeting")
			b.press("Delete")
			b.count(".result, [aria-label='Most clicked'] li, .links li", 0)
			b.undo()
			b.count(".links li", 1)
		}},
		{"a restored link whose site is blocked", func(t *testing.T) {
			s.give(t, "admin", link.Record{Code: "doubly", LongURL: "https://doubly.test/", Moderation: link.StatusBlocked})
			s.call(t, "POST", "/v1/blocklist", `{"entries": ["doubly.test"]}`)
			b.goTo("#/takedown?link=doubly")
			b.press("Restore it")
			b.seeToast("Saved, but visitors are still refused, because its destination is on the blocklist.")
			b.press("See the entries")
			b.seeIn(".entries", "doubly.test")
		}},
		{"a link with a 301", func(t *testing.T) {
			s.create(t, link.Draft{Alias: "for-good", RedirectStatus: http.StatusMovedPermanently})
			b.goTo("#/links/for-good")
			b.press("Disable " + host + "/for-good")
			b.seeIn("main .notice", "may keep going to its destination for a day")
			b.seeIn(".toast", "may keep going to its destination for a day")
		}},
		{"a write without an answer", func(t *testing.T) {
			s.create(t, link.Draft{Alias: "unanswered"})
			b.goTo("#/takedown?link=unanswered")
			b.await("probe.button('Take it down') && probe.stopPolling() && probe.loseAnswer()")
			b.press("Take it down")
			b.see("may or may not have been saved")
			b.seeIn(".verdict h2", "Blocked")
		}},
	})
	s.runAll(t, []siteTest{
		{"another person's invitation", testOtherInvitation},
		{"an import that a rate limit draws out", testSlowImport},
		{"a suspension", testSuspension},
	})
}

func testOtherInvitation(t *testing.T, s *site) {
	first := s.open(t).signIn(s.team(t, "first-tab"))
	s.call(t, "POST", "/v1/accounts", `{"name": "second-tab"}`)
	var invitation link.SignInLink
	check(t, json.Unmarshal([]byte(s.call(t, "POST", "/v1/sign-in-links", `{"account": "second-tab", "email": "lee@example.com"}`).Body), &invitation))
	first.await("probe.stopPolling()")

	second := first.another()
	second.navigate(second.origin + invitation.Path)
	second.seeIn("dialog", "This browser is signed in as lead")
	second.press("Cancel")
	second.see("first-tab · manager")
	second.await("location.href = %s", second.origin+invitation.Path)
	second.press("Sign in with the link")
	second.see("second-tab · editor")
	first.see("second-tab · editor", "This browser is now signed in as lee@example.com")

	// Should a tab miss the news, its write is not sent. The other tab would hear this false news, and correct it.
	second.navigate("about:blank")
	first.fill("Long link", s.destination+"/as-whom")
	first.await("(localStorage.setItem('identity', 'another'), true)")
	equal(t, "the number of writes", first.writesDuring(first.enter), "0")
}

func testSlowImport(t *testing.T, s *site) {
	key := s.team(t, "limited")
	s.call(t, "PATCH", "/v1/accounts/limited", `{"creates_per_minute": 60}`)
	b := s.open(t).signInAt("#/import", key)
	b.upload("url\n" + strings.Join(numbered(s.destination+"/slow/%d", 200), "\n"))
	b.press("Import 200 links")
	b.see("of 200 rows", "It goes on by itself as the limit allows")
	b.count(".banner:empty", 1)
	b.press("Options")
	b.await("probe.field('Dates').matches(':disabled')")
	b.choose("Dates", "dmy")
	b.inspect("importing")
	b.press("Links")
	b.press("Import")
	s.call(t, "PATCH", "/v1/accounts/limited", `{"creates_per_minute": null}`)
	b.see("Imported 200 links")
	b.choose("Dates", "mdy")
	b.count(".running", 0)
	b.see("Imported 200 links")
}

func testSuspension(t *testing.T, s *site) {
	b := s.open(t, http.StatusForbidden).signIn(s.team(t, "suspect"))
	s.call(t, "PATCH", "/v1/accounts/suspect", `{"suspended": true}`)
	b.seeIn(".banner", "The account suspect is suspended")
	s.call(t, "PATCH", "/v1/accounts/suspect", `{"suspended": false}`)
	b.refresh()
	b.count(".banner:empty", 1)
	b.see("No links yet")
}
