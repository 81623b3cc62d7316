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
	b.press("Statistics")
	b.see("No clicks in this span", "Count visitors")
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
	b.see("Statistics of Spring", "news.test", "Visitors", host+"/radio")
	b.seeIn(".tiles", "3")
	b.inspect("campaign")
	if table := b.download("Download these statistics as CSV", "statistics*.csv"); !strings.Contains(table, "referrer,news.test,3") {
		t.Errorf("the download has %s", table)
	}
}
