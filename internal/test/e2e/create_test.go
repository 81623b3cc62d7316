package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/internal/test/testbed/cases"
	"github.com/skifflinks/skiff/link"
)

// trio is a cluster of three, for tests that do not disturb it.
type trio []*testbed.Node

func (nodes trio) url(i int) string { return nodes[i%len(nodes)].URL() }

// createAndFollow creates a link on one node, and at once follows it on the next.
func (nodes trio) createAndFollow(i int, input, want string) error {
	answer, err := testbed.Create(nodes.url(i), link.Draft{LongURL: input})
	if err != nil || answer.Status != http.StatusCreated {
		return fmt.Errorf("%.80q: %d %s: %w", input, answer.Status, answer.Body, err)
	}
	return testbed.Follow(nodes.url(i+1), answer.Link().Code, want)
}

func TestCreatingAndFollowing(t *testing.T) {
	nodes := trio(newCluster(t, 3, "--election-timeout", "1s").Nodes())
	t.Run("real URLs", nodes.testRealURLs)
	t.Run("the URL standard", nodes.testStandard)
	t.Run("destinations", nodes.testDestinations)
	t.Run("paths", nodes.testPaths)
	t.Run("races", nodes.testRaces)
	t.Run("expiry", nodes.testExpiry)
}

func (nodes trio) testRealURLs(t *testing.T) {
	inputs, want := cases.Lines(t, "real-urls.txt"), cases.Lines(t, "real-urls.href.txt")
	inParallel(t, 96, len(inputs), func(i int) error { return nodes.createAndFollow(i+i/96, inputs[i], want[i]) })
}

// The package link holds the refusals, and the count of malformed xn-- hosts, against the same file.
func (nodes trio) testStandard(t *testing.T) {
	var entries []json.RawMessage
	check(t, json.Unmarshal(cases.Read(t, "urltestdata.json"), &entries))
	inParallel(t, 8, len(entries), func(i int) error {
		var c struct {
			Input, Href, Username, Password string
			Base                            *string
		}
		if json.Unmarshal(entries[i], &c) != nil || c.Base != nil || !strings.HasPrefix(strings.ToLower(c.Input), "http") || strings.Contains(c.Href, "xn--") {
			return nil
		}
		if (strings.HasPrefix(c.Href, "http:") || strings.HasPrefix(c.Href, "https:")) && c.Username+c.Password == "" {
			return nodes.createAndFollow(i, c.Input, c.Href)
		}
		answer, err := testbed.Create(nodes.url(i), link.Draft{LongURL: c.Input})
		if err == nil && answer.Refusal().Reason != link.InvalidURL {
			err = fmt.Errorf("%q was not refused: %s", c.Input, answer.Body)
		}
		return err
	})
}

func (nodes trio) testDestinations(t *testing.T) {
	const site = "https://example.com"
	for _, unchanged := range []string{
		"/q3%20plan?r=a%3D1%26b%3D2", "/o/docs%2Fmenu.pdf?v=2", "/find?tea+milk&lang=c%2B%2B", "/doc?print#p4", "/editor#/sheet/9?zoom=2",
		"/list?f[size]=m&f[tags][]=new", "/web/2020/https://example.org/A_(b)", "/map#" + strings.Repeat("m", link.MaxURLBytes-len(site+"/map#")),
	} {
		check(t, nodes.createAndFollow(0, site+unchanged, site+unchanged))
	}
	check(t, nodes.createAndFollow(1, " https://example.com/menu \n", site+"/menu"))
	for input, path := range map[string]string{
		site + "/team photo 2.jpg":   "/team%20photo%202.jpg",
		"Https://Example.com/ReadMe": "/ReadMe", site + "/باب": "/%D8%A8%D8%A7%D8%A8", "example.com/page": "/page",
	} {
		check(t, nodes.createAndFollow(1, input, site+path))
	}
}

func (nodes trio) testPaths(t *testing.T) {
	const destination = "https://example.com/?a=1&b=%22"
	for _, alias := range []string{"menu", "Open-Day", "metrics", "healthz"} {
		if created := must(shorten(nodes[0], link.Draft{LongURL: destination, Alias: alias})); created.ShortURL != testbed.BaseURL+"/"+alias {
			t.Errorf("the alias %s became %s", alias, created.ShortURL)
		}
	}
	for path := range strings.FieldsSeq("menu menu/ menu. menu) menu, menu?fbclid=abc123 menu?u=http://a/b menu%E2%80%8B open-day metrics healthz") {
		check(t, testbed.Follow(nodes.url(1), path, destination))
	}
	for _, c := range []struct {
		method, path, cookie string
		status               int
		cache, body          string
	}{
		{"GET", "/menu", strings.Repeat("c", 16<<10), 302, "private, max-age=0", ""},
		{"HEAD", "/menu", "", 302, "private, max-age=0", ""},
		{"POST", "/menu", "", 405, "private, no-store", "GET"},
		{"GET", "/menu", strings.Repeat("c", link.MaxHeaderBytes), 431, "private, no-store", "too_large"},
		{"GET", "/menu+", "", 200, "private, no-store", "a=1&amp;b=%22"},
		{"GET", "/preview/menu", "", 200, "private, no-store", "a=1&amp;b=%22"},
		{"GET", "/menus", "", 404, "private, no-store", "not found"},
		{"GET", "/x/../menu", "", 404, "private, no-store", "not found"},
		{"GET", "/-/menu", "", 404, "private, no-store", "not found"},
		{"GET", "/robots.txt", "", 200, "private, no-store", "Disallow: /v1/"},
	} {
		got := must(testbed.Send(c.method, nodes.url(2), c.path, "", "Cookie", c.cookie))
		if got.Status != c.status || got.Header.Get("Cache-Control") != c.cache || !strings.Contains(got.Body, c.body) {
			t.Errorf("%s %s gave %+v", c.method, c.path, got)
		}
	}
}

// race sends so many creates at once, spread over the nodes, and counts the answers.
func (nodes trio) race(t *testing.T, count int, create func(server string, i int) (testbed.Answer, error)) (statuses map[int]int, codes map[string]int, replays int) {
	statuses, codes = map[int]int{}, map[string]int{}
	var mu sync.Mutex
	inParallel(t, count, count, func(i int) error {
		answer, err := create(nodes.url(i), i)
		mu.Lock()
		defer mu.Unlock()
		if statuses[answer.Status]++; answer.Status == http.StatusCreated {
			codes[answer.Link().Code+" "+answer.Link().CreatedAt.String()]++
		}
		if answer.Header.Get("Idempotent-Replayed") == "true" {
			replays++
		}
		return err
	})
	return statuses, codes, replays
}

func (nodes trio) testRaces(t *testing.T) {
	statuses, _, _ := nodes.race(t, 50, func(server string, i int) (testbed.Answer, error) {
		return testbed.Create(server, link.Draft{LongURL: fmt.Sprint("https://example.com/", i), Alias: []string{"launch", "LAUNCH"}[i%2]})
	})
	if statuses[http.StatusCreated] != 1 || statuses[http.StatusConflict] != 49 {
		t.Errorf("fifty creates of one alias gave %v", statuses)
	}
	statuses, codes, replays := nodes.race(t, 50, func(server string, _ int) (testbed.Answer, error) {
		return testbed.Create(server, link.Draft{LongURL: "https://example.com/once"}, "Idempotency-Key", "order-1")
	})
	if statuses[http.StatusCreated] != 50 || len(codes) != 1 || replays != 49 {
		t.Errorf("fifty creates with one key gave %v, the links %v and %d replays", statuses, codes, replays)
	}
	statuses, codes, _ = nodes.race(t, 200, func(server string, i int) (testbed.Answer, error) {
		return testbed.Create(server, link.Draft{LongURL: fmt.Sprint("https://example.com/", i)})
	})
	if statuses[http.StatusCreated] != 200 || len(codes) != 200 {
		t.Errorf("200 creates gave %v and %d codes", statuses, len(codes))
	}
}

func (nodes trio) testExpiry(t *testing.T) {
	created := must(shorten(nodes[0], link.Draft{LongURL: "https://example.com/", ExpiresAt: time.Now().Add(3 * time.Second).Format(time.RFC3339Nano)}))
	for _, n := range nodes {
		check(t, testbed.Eventually(func() error {
			before, answer := time.Now(), must(testbed.Visit(n.URL(), created.Code))
			switch {
			case answer.Status == http.StatusFound && before.Before(*created.ExpiresAt):
				return fmt.Errorf("%s still redirects", n.Name)
			case answer.Status != http.StatusGone || time.Now().Before(*created.ExpiresAt) || !strings.Contains(answer.Body, "expired"):
				t.Errorf("at %s, a link that expires at %s gave %+v", before, created.ExpiresAt, answer)
			}
			return nil
		}))
	}
}
