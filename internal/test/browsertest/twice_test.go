package browsertest

import (
	"net/http"
	"testing"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

func testSecondClicks(t *testing.T, s *site) {
	b := s.open(t, http.StatusNotFound).signIn(testbed.AdminKey)
	b.runAll([]tabTest{
		{"Disable", func(t *testing.T) {
			for code, twice := range map[string]func(string, func()){"by-mouse": b.doubleClick, "by-keys": b.enterTwice} {
				s.create(t, link.Draft{Alias: code})
				b.goTo("#/links?q=" + code)
				drawn := func() { b.await("probe.button(%s)", "Enable "+host+"/"+code) }
				equal(t, "the number of writes", b.writesDuring(func() { twice("Disable "+host+"/"+code, drawn) }), "1")
				equal(t, "the status", s.visit(t, code), http.StatusGone)
			}
		}},
		{"Take it down", func(t *testing.T) {
			s.give(t, "admin", link.Record{Code: "flagged", Moderation: link.StatusFlagged})
			b.goTo("#/takedown?link=flagged")
			drawn := func() { b.await("probe.button('Restore it')") }
			equal(t, "the number of writes", b.writesDuring(func() { b.doubleClick("Take it down", drawn) }), "1")
			equal(t, "the status", s.visit(t, "flagged"), http.StatusGone)
			b.undo()
			equal(t, "the moderation after an undo", s.link(t, "flagged").Moderation, link.StatusFlagged)
		}},
		{"Unblock", func(t *testing.T) {
			s.call(t, "POST", "/v1/blocklist", `{"entries": ["twice-a.test", "twice-b.test", "twice-c.test"]}`)
			b.goTo("#/blocklist?q=twice")
			drawn := func() { b.count(".entries li", 2) }
			equal(t, "the number of writes", b.writesDuring(func() { b.doubleClick("Unblock twice-a.test", drawn) }), "1")
			b.undo()
			b.count(".entries li", 3)
		}},
		{"Shorten", func(*testing.T) {
			b.goTo("#/links")
			b.fill("Long link", s.destination+"/twice")
			b.doubleClick("Shorten", func() { b.see("Your link is ready") })
			b.count("[aria-invalid]", 0)
		}},
		{"Import", func(t *testing.T) {
			b.goTo("#/import")
			b.upload("code,url\nimported-twice," + s.destination + "\n")
			b.doubleClick("Import 1 link", func() { b.see("Imported 1 link") })
			equal(t, "the page", b.read("location.hash"), "#/import")
		}},
		{"Import after typing a tag", func(t *testing.T) {
			b.goTo("#/import")
			b.upload("code,url\nimported-tagged," + s.destination + "\n")
			b.see("Ready to import")
			b.press("Options")
			b.fill("Tag every link", "aa, bb")
			b.click("Import 1 link")
			b.see("Imported 1 link")
			equal(t, "the tags", toJSON(s.link(t, "imported-tagged").Tags), `["aa","bb"]`)
		}},
	})
}
