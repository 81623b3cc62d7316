package browsertest

import (
	"net/http"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/skifflinks/skiff/internal/api/console"
	"github.com/skifflinks/skiff/link"
)

func testPlace(t *testing.T, s *site) {
	key := s.team(t, "scrollers")
	var records []link.Record
	for _, code := range numbered("row-%03d", 400) {
		records = append(records, link.Record{Code: code, Tags: []string{"rows"}})
	}
	s.give(t, "scrollers", records...)
	b := s.open(t, http.StatusUnprocessableEntity, http.StatusBadRequest)

	// Whoever opens the sign-in page can paste at once.
	b.navigate(b.origin + console.Path + "#/links")
	b.await("probe.field('API key')")
	_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: key})
	check(t, err)
	b.enter()
	b.await("probe.settled()")

	b.runAll([]tabTest{
		{"Back to a long list", func(*testing.T) {
			for shown := 100; shown <= 350; shown += 50 {
				b.press("Show more")
				b.count(".links li", shown)
			}
			for _, goBack := range []func(){b.back, func() { b.await("(document.querySelector('.back').click(), true)") }} {
				b.await("probe.focus(probe.button(%s))", host+"/row-100")
				scroll := b.read("scrollY")
				b.enter()
				b.see("All clicks")
				goBack()
				b.count(".links li", 350)
				b.await("scrollY === "+scroll+" && document.activeElement === probe.button(%s)", host+"/row-100")
			}
		}},
		{"Back through filters", func(*testing.T) {
			b.goTo("#/links?tag=rows")
			b.fill("Search links", "row-01")
			b.count(".links li", 10)
			b.choose("Status", "disabled")
			b.see("Nothing matches")
			b.back()
			b.count(".links li", 10)
			b.await("probe.field('Search links').value === 'row-01' && probe.field('Status').value === ''")
			b.press(host + "/row-015")
			b.await("(document.querySelector('.back').click(), true)")
			b.count(".links li", 10)
		}},
		{"a click on a row that has the focus", func(t *testing.T) {
			b.goTo("#/links")
			b.press("Copy " + host + "/row-399")
			b.await("(scrollTo(0, 2000), scrollY === 2000)")
			s.visit(t, "row-399")
			b.await("document.dispatchEvent(new Event('visibilitychange')) && document.querySelector('.links .clicks').textContent === '1 click'")
			equal(t, "the scroll position", b.read("scrollY"), "2000")
			b.await("document.activeElement === probe.button(%s)", "Copy "+host+"/row-399")
		}},
		{"the focus after an edit", func(*testing.T) {
			b.goTo("#/links")
			b.press("Edit " + host + "/row-398")
			b.fill("Tags", "one, two, three")
			b.enter()
			b.await("probe.button('three') && document.activeElement === probe.button(%s)", "Edit "+host+"/row-398")
		}},
		{"the form after a click on a tag", func(*testing.T) {
			b.goTo("#/links")
			b.fill("Long link", "https://example.com/half-typed")
			b.press("three")
			b.count(".links li", 1)
			b.await("probe.field('Long link').value === 'https://example.com/half-typed'")
		}},
		{"typing during a slow answer", func(*testing.T) {
			b.fill("Long link", s.destination+"/first")
			b.await("probe.holdAnswer()")
			b.enter()
			b.fill("Long link", s.destination+"/second")
			b.await("probe.releaseAnswer()")
			b.seeIn(".result", "/first")
			b.await("probe.field('Long link').value === %s", s.destination+"/second")
		}},
		{"Escape during a slow refusal", func(*testing.T) {
			b.press("Edit " + host + "/row-398")
			b.fill("Title", "Not lost")
			b.choose("Starts", "2091-01-02T12:00")
			b.choose("Expires", "2091-01-01T12:00")
			b.await("probe.holdAnswer()")
			b.enter()
			b.do(chromedp.KeyEvent(kb.Escape))
			b.count("dialog", 0)
			b.await("probe.releaseAnswer()")
			b.await("probe.field('Title')?.value === 'Not lost' && probe.errorOf(document.activeElement)")
			b.press("Cancel")
		}},
		{"a chart's range", func(*testing.T) {
			b.goTo("#/links/row-001")
			b.await("(probe.field('Week').click(), true)")
			b.count(".bars div", 7)
			b.do(chromedp.Reload())
			b.count(".bars div", 7)
		}},
	})
}
