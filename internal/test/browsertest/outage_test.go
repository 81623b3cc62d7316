package browsertest

import (
	"net/http"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

func testOutage(t *testing.T, s *site) {
	s.create(t, link.Draft{Alias: "steady"})
	s.create(t, link.Draft{Alias: "paused"})
	b := s.open(t, http.StatusServiceUnavailable).signIn(testbed.AdminKey)
	overview := s.open(t, http.StatusServiceUnavailable).signIn(testbed.AdminKey)
	reader := s.open(t, http.StatusServiceUnavailable).signIn(testbed.AdminKey)
	overview.goTo("#/cluster")
	overview.see("All 3 nodes are healthy", "Leader")

	leader, err := s.cluster.Leader()
	check(t, err)
	others := s.cluster.Others(s.follower)
	if others[0] == leader {
		others[0], others[1] = others[1], others[0]
	}
	orphan := s.open(t)
	orphan.origin = others[0].URL()
	orphan.losesItsNode = true
	orphan.signInAt("#/cluster", testbed.AdminKey).see("All 3 nodes are healthy")

	others[0].Kill()
	orphan.see("The states below are old", "Was healthy", "Out of date", s.follower.Name+": "+s.follower.URL())
	orphan.seeNo("nodes are healthy")
	orphan.inspect("cluster-old")
	orphan.navigate("about:blank")

	b.press("Disable " + host + "/paused")
	b.see("not yet confirmed by " + others[0].Name)
	b.press("Dismiss")

	// One refusal that will pass is no outage.
	const late = "late." + host
	s.call(t, "POST", "/v1/domains", `{"base_url": "http://`+late+`"}`)
	b.fill("Long link", s.destination+"/too-early")
	b.press("Alias, expiry and more")
	b.choose("Domain", late)
	b.press("Shorten")
	b.seeIn(".create", "takes no links until every node knows it")
	b.count(".banner:empty", 1)
	b.choose("Domain", host)

	others[1].Kill()
	reader.await("probe.goTo('#/accounts')")
	b.fill("Long link", s.destination+"/after-the-storm")
	b.enter()
	b.seeIn(".banner", "The cluster cannot take writes now. Your links still work, except those with a click limit.")
	b.see("Out of date")
	overview.see("There is no leader", "Unreachable")
	reader.see("This could not be loaded")
	b.inspect("outage")
	overview.inspect("cluster-down")
	check(t, testbed.Follow(s.follower.URL(), "steady", s.destination+"/steady"))

	check(t, s.cluster.StartAll())
	check(t, s.cluster.Settle())
	b.count(".banner:empty", 1)
	reader.seeIn("tbody", "admin")
	b.seeNo("Out of date")
	b.press("Shorten")
	b.seeIn(".result", "/after-the-storm")
	equal(t, "the number of links", strings.Count(s.call(t, "GET", "/v1/links?q=after-the-storm", "").Body, `"short_url"`), 1)
}
