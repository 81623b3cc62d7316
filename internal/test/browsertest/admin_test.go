package browsertest

import (
	"net/http"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

func testInvitation(t *testing.T, s *site) {
	admin := s.open(t).signIn(testbed.AdminKey)
	admin.press("Accounts")
	admin.press("New account")
	admin.fill("Name", "marketing")
	admin.enter()
	admin.press("Invite a person")
	admin.fill("Name", "editor")
	admin.enter()
	invitation := admin.read("probe.field('Sign-in link')?.value")
	admin.press("Done")

	colleague := s.open(t, http.StatusUnauthorized)
	colleague.navigate(invitation)
	colleague.see("No links yet", "editor")
	colleague.await("!location.href.includes('sign-in') && !probe.button('Accounts')")
	colleague.fill("Long link", s.destination+"/newsletter")
	colleague.enter()
	colleague.count(".links li", 1)

	latecomer := s.open(t, http.StatusUnauthorized)
	latecomer.navigate(invitation)
	latecomer.seeIn(".gate .notice", "has been used")
	latecomer.fill("API key", "skiff_mistyped")
	latecomer.enter()
	latecomer.seeError("API key", "unknown")

	admin.press("New key")
	admin.fill("Name", "wallboard")
	admin.await("(document.querySelector('[name=read_only]').click(), true)")
	admin.press("Create")
	readOnly := admin.read("probe.field('API key')?.value")
	admin.press("Done")
	latecomer.signIn(readOnly).count(".links li", 1)
	latecomer.await("!probe.field('Long link') && !probe.button('Import') && document.querySelectorAll('.links button').length === 1")

	admin.press("Revoke editor")
	admin.press("Revoke")
	admin.count("tbody tr", 1)
	colleague.await("location.hash = '#/links?tag=any'")
	colleague.see("Your session has ended")

	admin.press("Edit")
	admin.fill("Aliases", "25")
	admin.enter()
	admin.see("0 of 25")
	admin.press("Suspend")
	admin.seeIn("dialog", "Suspend marketing?")
	admin.press("Suspend")
	admin.see("This account is suspended")
	admin.press("Resume")
	admin.await("probe.button('Suspend')")
}

func testDomainsAndBlocklist(t *testing.T, s *site) {
	const other = "go." + host
	s.create(t, link.Draft{Alias: "twin"})
	b := s.open(t, http.StatusUnprocessableEntity).signIn(testbed.AdminKey)
	b.press("Domains")
	b.press("Add a domain")
	b.fill("Address", "http://"+other)
	b.enter()
	b.seeIn("tbody", other)

	b.goTo("#/links")
	b.fill("Long link", "https://phish.test/login")
	b.press("Alias, expiry and more")
	b.fill("Alias", "twin")
	b.choose("Domain", other)
	b.press("Shorten")
	b.seeIn(".result", other+"/twin")

	b.goTo("#/takedown")
	b.fill("Short link or code", "http://"+other+"/twin")
	b.enter()
	b.press("Warn visitors")
	b.seeIn(".verdict h2", "Flagged")
	equal(t, "the same code on the default domain", s.call(t, "GET", "/v1/links/twin", "").Link().Status, link.StatusActive)
	b.press("Block the whole site")
	b.press("Block the site")
	b.seeIn(".verdict h2", "Blocked")

	b.goTo("#/blocklist")
	b.fill("Domains or URL prefixes, one a line", "spam.test\n\nfiles.test/bad/")
	b.press("Block")
	b.count(".entries li", 3)
	b.press("Unblock phish.test")
	b.count(".entries li", 2)
	b.goTo("#/links")
	b.fill("Long link", "https://www.spam.test/")
	b.enter()
	b.seeError("Long link", "block")
}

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
	others[0].Kill()
	b.press("Disable " + host + "/paused")
	b.see("not yet confirmed by " + others[0].Name)
	b.press("Dismiss")

	others[1].Kill()
	reader.await("probe.goTo('#/accounts')")
	b.fill("Long link", s.destination+"/after-the-storm")
	b.enter()
	b.seeIn(".banner", "The cluster cannot take writes now; your links still work")
	overview.see("The cluster cannot take writes now", "Unreachable")
	reader.see("This could not be loaded")
	b.inspect("outage")
	overview.inspect("cluster-down")
	check(t, testbed.Follow(s.follower.URL(), "steady", s.destination+"/steady"))

	check(t, s.cluster.StartAll())
	check(t, s.cluster.Settle())
	b.count(".banner:empty", 1)
	reader.see("An account is a team")
	b.press("Shorten")
	b.seeIn(".result", "/after-the-storm")
	equal(t, "the number of links", strings.Count(s.call(t, "GET", "/v1/links?q=after-the-storm", "").Body, `"short_url"`), 1)
}
