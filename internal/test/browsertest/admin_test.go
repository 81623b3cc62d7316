package browsertest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/internal/storage/backup"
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
	admin.fill("Email", "dana@example.com")
	admin.choose("Role", "contributor")
	admin.enter()
	invitation := admin.read("probe.field('Sign-in link')?.value")
	admin.press("Done")

	colleague := s.open(t, http.StatusUnauthorized)
	colleague.navigate(invitation)
	colleague.see("No links yet", "dana@example.com")
	colleague.await("!location.href.includes('sign-in') && !probe.button('Accounts')")
	colleague.fill("Long link", s.destination+"/newsletter")
	colleague.enter()
	colleague.count(".links li", 1)
	colleague.count(".links [title=Delete]", 1)

	latecomer := s.open(t, http.StatusUnauthorized)
	latecomer.navigate(invitation)
	latecomer.seeIn(".gate .notice", "has been used")
	latecomer.fill("API key", "skiff_mistyped")
	latecomer.enter()
	latecomer.seeError("API key", "unknown")

	admin.press("New key")
	admin.fill("Name", "wallboard")
	admin.choose("Role", "viewer")
	admin.press("Create")
	readOnly := admin.read("probe.field('API key')?.value")
	admin.press("Done")
	latecomer.signIn(readOnly).count(".links li", 1)
	latecomer.await("!probe.field('Long link') && !probe.button('Import') && document.querySelectorAll('.links button').length === 1")
	// An open list refreshes itself, which would be refused once the account is suspended.
	latecomer.navigate("about:blank")

	s.call(t, "POST", "/v1/import", `{"records": [{"long_url": "a.test", "account": "marketing"}]}`)
	colleague.goTo("#/keys")
	colleague.press("New key")
	colleague.fill("Name", "laptop")
	colleague.press("Create")
	colleague.press("Done")
	colleague.see("laptop")
	colleague.inspect("my-keys")
	colleague.goTo("#/links")
	colleague.count(".links li", 2)
	colleague.count(".links [title=Delete]", 1)
	colleague.choose("Created by", colleague.read("probe.field('Created by').options[1].value"))
	colleague.count(".links li", 1)

	admin.press("New link for dana@example.com")
	phone := s.open(t)
	phone.navigate(admin.read("probe.field('Sign-in link')?.value"))
	phone.see("dana@example.com", "marketing · contributor")
	phone.navigate("about:blank")
	admin.press("Done")
	admin.press("Change role of dana@example.com")
	admin.choose("Role", "editor")
	admin.press("Save")
	admin.count("tbody tr", 3)
	admin.inspect("team")
	admin.press("Remove dana@example.com")
	admin.press("Remove")
	admin.count("tbody tr", 1)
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
	b.seeIn("h1", other)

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

func testOwnership(t *testing.T, s *site) {
	const internal = "wiki." + host
	s.call(t, "POST", "/v1/accounts", `{"name": "events"}`)
	s.create(t, link.Draft{Alias: "gala", Tags: []string{"party"}})
	s.create(t, link.Draft{Alias: "fair"})
	b := s.open(t, http.StatusBadRequest).signIn(testbed.AdminKey)
	b.goTo("#/domains")
	b.press("Add a domain")
	b.fill("Address", "http://"+internal)
	b.enter()
	b.fill("Accounts that may create", "events")
	b.fill("Networks that may follow", "10.0.0.0/8, office")
	b.enter()
	b.seeError("Networks that may follow", "is not an address")
	b.inspect("domain")
	b.fill("Networks that may follow", "10.0.0.0/8")
	b.enter()
	b.seeToast("Saved")
	b.press("Domains")
	b.seeIn("tbody", "10.0.0.0/8")

	b.goTo("#/accounts/events")
	b.press("Edit")
	b.choose("Default domain", internal)
	b.press("Save")
	b.see("New links go on " + internal)
	team := s.open(t).signIn(s.key(t, "events", `{}`).Secret)
	team.await("document.querySelector('.create [name=domain]').value === %s", internal)
	b.goTo("#/links")
	b.await("[...document.querySelector('.create [name=domain]').options].some(({value}) => value === %s)", host)
	b.await("![...document.querySelector('.create [name=domain]').options].some(({value}) => value === %s)", internal)

	for _, page := range []string{"#/tags/party", "#/links/fair"} {
		b.goTo(page)
		b.press("Move")
		b.choose("To the account", "events")
		b.press("Move")
		b.count("dialog", 0)
	}
	team.goTo("#/links?status=active")
	team.count(".links li", 2)

	s.call(t, "PATCH", "/v1/accounts/events", `{"default_domain": null}`)
	b.goTo("#/domains/" + internal)
	b.press("Remove")
	b.seeIn("dialog", "only if it never had a link")
	b.press("Remove")
	b.seeToast("Removed " + internal)
}

func testOperator(t *testing.T, s *site) {
	b := s.open(t).signInAt("#/settings", testbed.AdminKey)
	b.fill("Reserved words", "press, jobs")
	s.call(t, "PATCH", "/v1/settings", `{"audit_retention_days": 400}`)
	b.refresh()
	b.await("probe.field('Days of audit trail').value === '400' && probe.field('Reserved words').value === 'press, jobs'")
	s.call(t, "PATCH", "/v1/settings", `{"audit_retention_days": 500}`)
	b.enter()
	b.seeToast("Saved")
	settings := s.call(t, "GET", "/v1/settings", "").Body
	if !strings.Contains(settings, `"jobs"`) || !strings.Contains(settings, `"audit_retention_days":500`) {
		t.Errorf("the settings are %s", settings)
	}
	s.call(t, "PATCH", "/v1/settings", `{"reserved_words": null, "audit_retention_days": null}`)

	b.press("Backups")
	b.see("Backups are up to date", "Writes them", "Stands by")
	if _, err := backup.Check(strings.NewReader(b.download("Download a backup", "*.backup")), nil); err != nil {
		t.Errorf("the downloaded backup is not sound: %v", err)
	}

	list := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "listed.test\n") }))
	defer list.Close()
	s.create(t, link.Draft{Alias: "listed", LongURL: "https://listed.test/"})
	b.press("Blocklist")
	b.press("Follow a feed")
	b.fill("Name", "malware")
	b.fill("URL", list.URL)
	b.fill("Most links that an update may stop", "0")
	b.enter()
	b.press("Review malware")
	b.seeIn("dialog", "It would stop 1 working link")
	b.press("Accept")
	b.see("Current")
	b.refresh()
	b.seeIn(".entries", "listed.test")
	b.inspect("feeds")
	b.press("Remove malware")
	b.press("Remove")
	b.seeNo("listed.test")
}
