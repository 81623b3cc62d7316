package browsertest

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

func testFinding(t *testing.T, s *site) {
	const second = "second." + host
	s.call(t, "POST", "/v1/domains", `{"base_url": "http://`+second+`"}`)
	b := s.open(t, http.StatusNotFound).signIn(testbed.AdminKey)
	report := func(text string) {
		b.goTo("#/takedown")
		b.fill("Short link or code", text)
		b.enter()
	}
	b.runAll([]tabTest{
		{"a tag", func(t *testing.T) {
			s.call(t, "POST", "/v1/accounts", `{"name": "taggers"}`)
			var records []link.Record
			for _, name := range numbered("topic-%03d", 120) {
				records = append(records, link.Record{Code: name, Tags: []string{name}})
			}
			s.give(t, "taggers", records...)
			b.goTo("#/links?account=taggers")
			b.fill("Filter by tag", "C-00")
			b.seeIn("[role=listbox]", "topic-007")
			b.inspect("tag-picker")
			b.do(chromedp.KeyEvent(kb.ArrowDown), chromedp.KeyEvent(kb.ArrowDown))
			b.enter()
			b.count(".links li", 1)
			b.seeIn(".links", "topic-001")
			b.goTo("#/tags?account=taggers")
			b.fill("Search tags", "119")
			b.count("tbody tr", 1)
		}},
		{"an entry of the blocklist, and its event", func(t *testing.T) {
			entries := `{"entries": ` + toJSON(numbered("site-%04d.test", 3000)) + `}`
			s.call(t, "POST", "/v1/blocklist", entries)
			defer s.call(t, "DELETE", "/v1/blocklist", entries)
			b.goTo("#/blocklist")
			b.fill("Search entries", "2999")
			b.count(".entries li", 1)
			b.goTo("#/audit")
			b.fill("Search events", "BLOCKLIST site-2999")
			b.count("tbody tr", 1)
		}},
		{"seven entries in the audit trail", func(*testing.T) {
			entries := numbered("seven-%d.test", 7)
			b.goTo("#/blocklist")
			b.fill("Domains or URL prefixes, one a line", strings.Join(entries, "\n"))
			b.press("Block")
			b.seeToast("Blocked 7 entries")
			b.goTo("#/audit")
			b.see(entries...)
		}},
		{"a reported link, however it is written", func(t *testing.T) {
			s.create(t, link.Draft{Alias: "bait", Domain: second})
			s.create(t, link.Draft{Alias: "both", Domain: second})
			s.create(t, link.Draft{Alias: "both"})
			for _, text := range []string{"bait", "<http://" + second + "/bait>", "hxxp://second[.]sk[.]test/bait", second + "/both."} {
				report(text)
				b.seeIn(".verdict h2", second+"/b")
				b.count(".verdict", 1)
			}
			report("both")
			b.count(".verdict", 2)
		}},
		{"a link of another service", func(*testing.T) {
			report("https://other.example/bait")
			b.see("other.example is not a host of this cluster", second+"/bait")
			b.inspect("takedown-foreign")
			report("https://other.example/unheard-of")
			b.seeError("Short link or code", "not a host of this cluster")
		}},
		{"a failure among many notes", func(t *testing.T) {
			rows := numbered("noted-%d,https://example.com/,yes", 250)
			b.goTo("#/import")
			b.upload("code,url,has_password\n" + strings.Join(rows, "\n") + "\nbroken,ftp://files.test/,\n")
			b.seeIn(".outcome tbody tr", "broken")
			equal(t, "the lines of the report", strings.Count(b.download("Download the report", "import-report.csv"), "\n"), 252)
		}},
		{"what a dry run shows", func(t *testing.T) {
			s.create(t, link.Draft{Alias: "had-already", LongURL: "https://example.com/had"})
			b.goTo("#/import")
			b.upload("url,remark about it\nhttps://example.com/had,First\nhttps://example.com/new,Second\nhttps://example.com/new,Second\n")
			b.see("each get a link of their own", host+"/had-already already leads to https://example.com/had")
			b.await("probe.field('What url becomes').value === 'long_url' && probe.field('What remark about it becomes').value === ''")
			b.choose("What remark about it becomes", "title")
			b.seeIn(".samples", "Second")
		}},
	})
}
