package browsertest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

func testCampaign(t *testing.T, s *site) {
	s.call(t, "POST", "/v1/accounts", `{"name": "campaigns"}`)
	key := s.key(t, "campaigns", `{"role": "manager"}`).Secret
	api, err := client.New([]string{s.follower.URL()}, key)
	check(t, err)
	defer api.Close()
	for alias, tags := range map[string][]string{"posters": {"Spring", "<i>print</i>"}, "radio": {"sprng"}} {
		_, err := api.CreateLink(t.Context(), link.Draft{Alias: alias, LongURL: s.destination + "/" + alias, Tags: tags})
		check(t, err)
	}
	b := s.open(t, http.StatusUnprocessableEntity).signIn(key)
	b.press("Team")
	b.tick("count_visitors")
	b.seeToast("Visitors are counted from now on")

	b.press("Webhooks")
	b.press("New webhook")
	b.fill("URL", "http://10.0.0.1/hook")
	b.enter()
	b.seeError("URL", "not a public one")
	b.inspect("webhook-new")
	b.fill("URL", s.destination+"/hook")
	b.enter()
	b.see("Copy the secret now")
	b.press("Done")
	b.press("Send a test " + s.destination + "/hook")
	b.seeToast("The receiver took the test event")
	b.see("Delivered")
	b.inspect("webhooks")
	b.press("Delete " + s.destination + "/hook")
	b.press("Delete")
	b.see("No webhooks yet")

	for _, code := range []string{"posters", "posters", "radio"} {
		s.visit(t, code, "Referer", "https://news.test/")
	}
	check(t, testbed.Eventually(func() error {
		stats, err := api.GroupStats(t.Context(), link.Scope{}, link.StatsQuery{})
		if err == nil && stats.Clicks != 3 {
			err = fmt.Errorf("%d clicks are counted", stats.Clicks)
		}
		return err
	}))
	b.press("Tags")
	b.see("<i>print</i>")
	b.inspect("tags")
	b.press("Rename sprng")
	b.fill("New name", "Spring")
	b.enter()
	b.seeToast("Changed 1 link")
	b.count("tbody tr", 2)
	b.press("Spring")
	b.see("2 links have this tag now", "news.test", "Visitors", host+"/radio")
	b.seeIn(".figures dd", "3")
	b.inspect("campaign")
	if table := b.download("Download these statistics as CSV", "statistics*.csv"); !strings.Contains(table, "referrer,news.test,3") {
		t.Errorf("the download has %s", table)
	}
	b.press("Disable all")
	b.press("Disable")
	b.seeToast("Changed 2 links")
	equal(t, "the status of a link with the tag", s.visit(t, "radio"), http.StatusGone)
}

func testOverview(t *testing.T, s *site) {
	key := s.team(t, "harbour")
	s.give(t, "harbour", link.Record{Code: "ferry", Tags: []string{"routes"}}, link.Record{Code: "cafe"})
	for _, code := range []string{"ferry", "ferry", "cafe"} {
		s.visit(t, code, "Referer", "https://"+code+".test/")
	}
	check(t, testbed.Eventually(func() error {
		if stats := s.call(t, "GET", "/v1/stats?account=harbour", "").Body; !strings.Contains(stats, `{"clicks":3,`) {
			return fmt.Errorf("the statistics are %.100s", stats)
		}
		return nil
	}))
	b := s.open(t).signInAt("", key)
	b.seeIn(".figures dd", "3")
	b.seeIn("[aria-label='Most clicked'] li", host+"/ferry")
	b.see("The 30 days before", "ferry.test", "cafe.test", "Desktop")
	b.choose("Filter by tag", "routes")
	b.seeIn(".figures dd", "2")
	b.seeNo("cafe.test")
	b.count(".links li", 1)

	// Clicks cannot be made in the past, so the earlier period gets those of the whole account now.
	b.await(`(real => window.fetch = (path, request) => real(path.includes("&to=") ? "api/v1/stats?bucket=day" : path, request))(fetch)`)
	b.await("(probe.field('90 days').click(), true)")
	b.seeIn(".figures dd", "-33%")
	b.count(".earlier", 1)
}

func testManyLinks(t *testing.T, s *site) {
	key := s.team(t, "bulk")
	b := s.open(t).signIn(key)
	b.await("probe.paste(%s)", s.destination+"/a\r\n\r\nftp://files.test/\r\n"+s.destination+"/b\r\n"+s.destination+"/c\r\n")
	b.fill("Tags", "pasted")
	b.inspect("many")
	b.press("Shorten")
	b.see("Made 3 links", "1 line could not be shortened")
	b.inspect("many-made")
	equal(t, "the number of short links in the file", strings.Count(b.download("CSV", "short-links.csv"), baseURL), 3)
	b.press("Done")

	tagged := func(tag string) int {
		return strings.Count(s.call(t, "GET", "/v1/links?account=bulk&"+tag, "").Body, `"short_url"`)
	}
	selectTwo := func() {
		b.await("probe.settled() && [...document.querySelectorAll('.links input')].slice(0, 2).every(box => (box.checked || box.click(), true))")
		b.see("2 selected")
	}
	b.count(".links li", 3)
	selectTwo()
	b.inspect("selected")
	b.press("Tag")
	b.fill("Add these tags", "=autumn")
	b.fill("Take these off", "PASTED")
	b.enter()
	b.seeToast("Changed the tags of 2 links")
	equal(t, "the numbers of links with each tag", [2]int{tagged("tag=%3Dautumn"), tagged("tag=pasted")}, [2]int{2, 1})
	b.press("Undo")
	b.seeToast("Undone")
	equal(t, "the number of links with the first tag", tagged("tag=pasted"), 3)

	selectTwo()
	b.press("Disable")
	b.seeToast("Disabled 2 links")
	equal(t, "the number of disabled links", tagged("status=disabled"), 2)
	b.count(".links .badge", 2)
	selectTwo()
	file := b.download("Export", "selected-links.csv")
	report := s.call(t, "POST", "/v1/import/file?account=bulk&dry_run=true", file).Body
	if !strings.Contains(report, `"rows":2,"created":0,"existing":2`) || !strings.Contains(report, `"tags":["pasted"]`) {
		t.Errorf("the export %q is read as %s", file, report)
	}

	admin := s.open(t).signInAt("#/links?account=bulk", testbed.AdminKey)
	admin.await("(probe.field('Select all shown').click(), true)")
	admin.press("Move")
	admin.choose("To the account", "admin")
	admin.press("Move")
	admin.seeToast("Moved 3 links")
	admin.see("No links yet")
}

func testTools(t *testing.T, s *site) {
	b := s.open(t).signInAt("#/tools", s.team(t, "tools"))
	b.see(b.origin + "/-/shlink")
	b.inspect("tools")
	bookmarklet := b.read("probe.button('Shorten with Skiff').href")
	page := s.destination + "/post?sig=a%2Fb+c&utm_source=old#top"
	b.navigate(page)
	b.navigate(b.read("new Promise(opened => (window.open = opened, eval(decodeURIComponent(" + toJSON(bookmarklet) + ".slice(11)))))"))
	b.await("probe.field('Long link')?.value === %s", page)
	b.press("Alias, expiry and more")
	b.await("probe.field('Title').value === 'Destination' && probe.field('Source').value === 'old'")
	equal(t, "the number of writes before the form is sent", b.read("`${probe.writes.length}`"), "0")
	b.fill("Alias", "from-bookmarklet")
	b.fill("Source", "news & views")
	b.fill("Campaign", "spring")
	b.enter()
	b.see("Your link is ready")
	want := s.destination + "/post?sig=a%2Fb+c&utm_source=news%20%26%20views&utm_campaign=spring#top"
	equal(t, "the destination", s.link(t, "from-bookmarklet").LongURL, want)
}
