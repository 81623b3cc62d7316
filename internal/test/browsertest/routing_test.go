package browsertest

import (
	"net/http"
	"testing"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

func testRescue(t *testing.T, s *site) {
	const short = host + "/flyer"
	s.call(t, "PATCH", "/v1/domains/"+host, `{"editable": "allowed"}`)
	t.Cleanup(func() { s.call(t, "PATCH", "/v1/domains/"+host, `{"editable": "never"}`) })
	b := s.open(t, http.StatusBadRequest, http.StatusNotFound).signIn(testbed.AdminKey)
	b.fill("Long link", s.destination+"/tpyo")
	b.press("Alias, expiry and more")
	b.fill("Alias", "flyer")
	b.tick("editable")
	b.tick("forward_path")
	b.press("Add a rule")
	b.fill("Is any of", "iphone")
	b.fill("Leads to", s.destination+"/app-store")
	b.enter()
	b.seeError("Is any of", "not known")
	b.inspect("options-rules")
	b.fill("Is any of", "iOS, macos")
	b.enter()
	b.see("Your link is ready")

	b.goTo("#/links/flyer")
	b.see("Editable", "System ios or macos")
	b.press("Try a visitor")
	b.choose("System", "ios")
	b.press("Try")
	b.see("Rule 1 matches: " + s.destination + "/app-store")
	b.press("Edit " + short)
	b.inspect("edit-rules")
	b.fill("Destination", s.destination+"/typo")
	b.enter()
	b.see("Destination " + s.destination + "/tpyo → " + s.destination + "/typo")
	b.inspect("link-rules")
	equal(t, "the rules after an edit that left them", len(s.call(t, "GET", "/v1/links/flyer", "").Link().Rules), 1)

	b.press("Style the QR code")
	b.choose("Colour", "#ffff00")
	b.see("too little contrast")
	b.choose("Colour", "#0a7480")
	b.await("document.querySelector('dialog img')?.naturalWidth === 1024")
	b.inspect("qr")
	b.press("Close")

	b.press("Delete " + short)
	b.press("Delete")
	b.seeToast("Deleted " + short)
	b.press("Bin")
	b.fill("Search deleted links", "FLY")
	b.count("tbody tr", 1)
	b.see(short)
	b.inspect("bin")
	b.press("Restore " + short)
	b.seeToast("Restored " + short)
	b.navigate(baseURL + "/flyer/page/2")
	b.see("Arrived at /typo/page/2")
	b.navigate(baseURL + "/flyer+")
	b.see("This link is editable", s.destination+"/app-store")
	b.inspect("visitor-rules")
}

func testBrand(t *testing.T, s *site) {
	const domain = "harbour." + host
	b := s.open(t, http.StatusNotFound, http.StatusBadRequest).signIn(testbed.AdminKey)
	b.goTo("#/domains")
	b.press("Add a domain")
	b.fill("Address", "http://"+domain+"/s")
	b.enter()
	b.fill("Shortest alias", "2")
	b.fill("Name on its pages", "Harbour <b>Sailing</b>")
	b.fill("Colour of its pages", "#f2b705")
	b.enter()
	b.seeToast("Saved")
	const sample = "document.querySelector('iframe').contentDocument"
	b.await(sample+".body.innerText.includes(%s)", "Harbour <b>Sailing</b>")
	b.await(sample + ".defaultView.getComputedStyle(" + sample + ".querySelector('button')).backgroundColor === 'rgb(242, 183, 5)'")
	b.press("Add a file")
	b.upload(`<svg xmlns="http://www.w3.org/2000/svg" width="32" height="32"><circle cx="16" cy="16" r="15" fill="#f2b705"/></svg>`)
	b.fill("Served as", "index.html")
	b.press("Upload")
	b.see("cannot have the file")
	b.fill("Served as", "logo")
	b.press("Upload")
	b.press("Remove logo")
	b.seeToast("Removed logo")
	b.await("!probe.button('Remove logo')")
	b.press("Undo")
	b.await(sample + ".querySelector('header img')?.naturalWidth === 32")
	b.inspect("domain-files")

	s.create(t, link.Draft{Alias: "hr", Domain: domain, Password: "open sesame"})
	b.navigate("http://www." + domain + "/s/hr")
	b.see("Harbour <b>Sailing</b>", "This link needs a password")
	b.await("document.querySelector('header img').naturalWidth === 32")
	b.await("getComputedStyle(document.querySelector('button')).color === 'rgb(0, 0, 0)'")
	b.inspect("visitor-brand")
}
