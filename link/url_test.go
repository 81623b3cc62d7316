package link

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skifflinks/skiff/internal/test/testbed/cases"
)

func TestDestinationsFollowTheURLStandard(t *testing.T) {
	var entries []json.RawMessage
	if err := json.Unmarshal(cases.Read(t, "urltestdata.json"), &entries); err != nil {
		t.Fatal(err)
	}
	checked, encodedHosts := 0, 0
	for _, entry := range entries {
		var c struct {
			Input, Href, Protocol, Username, Password, Hostname string
			Base                                                *string
			Failure                                             bool
		}
		if json.Unmarshal(entry, &c) != nil || c.Base != nil { // the rest are comments
			continue
		}
		isWeb := c.Protocol == "http:" || c.Protocol == "https:"
		if !isWeb && !strings.HasPrefix(strings.ToLower(c.Input), "http") {
			if got, err := ParseDestination(c.Input); err == nil && c.Protocol != "" && !strings.Contains(c.Protocol, ".") {
				t.Errorf("%q has another scheme, and was accepted as %q", c.Input, got.URL)
			}
			continue
		}
		checked++
		got, err := ParseDestination(c.Input)
		switch {
		case c.Failure || !isWeb || c.Username != "" || c.Password != "":
			if ReasonOf(err) != InvalidURL {
				t.Errorf("%q gave %q, want a refusal", c.Input, got.URL)
			}
		case err != nil && strings.Contains(c.Hostname, "xn--"):
			encodedHosts++
		case err != nil || got.URL != c.Href:
			t.Errorf("%q gave %q, %v; want %q", c.Input, got.URL, err, c.Href)
		}
	}
	// The parser refuses hosts with malformed punycode, which the standard lets through and no resolver knows.
	if checked < 250 || encodedHosts > 7 {
		t.Errorf("checked %d cases, and refused %d for their xn-- host; want at least 250 and at most 7", checked, encodedHosts)
	}
}

func TestRealDestinations(t *testing.T) {
	want := cases.Lines(t, "real-urls.href.txt")
	for i, input := range cases.Lines(t, "real-urls.txt") {
		if got, err := ParseDestination(input); err != nil || got.URL != want[i] {
			t.Errorf("%q gave %q, %v; want %q", input, got.URL, err, want[i])
		}
	}
}

func TestParseDestination(t *testing.T) {
	longest := "https://example.com/" + strings.Repeat("a", MaxURLBytes-20)
	for input, want := range map[string]Destination{
		"example.com/page":            {"https://example.com/page", "example.com"},
		"example.com:8443?q=http://x": {"https://example.com:8443/?q=http://x", "example.com:8443"},
		"localhost:3000":              {"https://localhost:3000/", "localhost:3000"},
		"\u00a0\u200bhttp://a.test/":  {"http://a.test/", "a.test"},
		"HTTP://Example.COM.:80/A":    {"http://example.com./A", "example.com"},
		"http://0x7f.1/":              {"http://127.0.0.1/", "127.0.0.1"},
		"bücher.example":              {"https://xn--bcher-kva.example/", "xn--bcher-kva.example"},
		"https://a.test/x\r\nSet: y":  {"https://a.test/xSet:%20y", "a.test"},
		longest:                       {longest, "example.com"},
	} {
		if got, err := ParseDestination(input); err != nil || got != want {
			t.Errorf("%.60q gave %.80v, %v; want %.80v", input, got, err, want)
		}
	}
	for input, cause := range map[string]string{
		" ":                         "missing",
		"menu":                      "not valid",
		"/relative/a.html":          "not valid",
		"javascript:alert(1)":       "javascript",
		"tel:5550100":               "tel",
		"mailto:a@example.com":      "mailto",
		"a@example.com":             "user name",
		"https://bank.test@a.test/": "user name",
		longest + "a":               "limit is 8192",
		"https://a.test/" + strings.Repeat("é", 2000): "limit is 8192",
	} {
		if _, err := ParseDestination(input); ReasonOf(err) != InvalidURL || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.60q gave %v, want invalid_url about %q", input, err, cause)
		}
	}
}

func TestParseBaseURL(t *testing.T) {
	if base, err := ParseBaseURL("Sk.Example/"); err != nil || base.URL != "https://sk.example" {
		t.Errorf("got %v, %v", base, err)
	}
	if base, err := ParseBaseURL("www.example.com/go/s/"); err != nil || base.URL != "https://www.example.com/go/s" {
		t.Errorf("got %v, %v", base, err)
	}
	for _, input := range []string{
		"https://sk.example/?a", "https://sk.example#a", "https://sk.example//", "https://sk.example/a b", "https://sk.example/preview",
		"https://sk.example/api", "https://sk.example/.well-known", "go.example,com", "*.go.example", "https://go..example", "https://.example",
	} {
		if base, err := ParseBaseURL(input); err == nil {
			t.Errorf("%q was accepted as %q", input, base.URL)
		}
	}
}

func checkShortcut(t interface{ Fatalf(string, ...any) }, input string) {
	if host, plain := plainHost(input); plain && len(input) <= MaxURLBytes {
		if parsed, err := parseURL(input); err != nil || parsed != (Destination{input, host}) {
			t.Fatalf("%q was taken as plain, but the parser gives %v, %v", input, parsed, err)
		}
	}
}

func TestTheShortcutAgreesWithTheParser(t *testing.T) {
	url := rapid.StringMatching(`https?://([a-z][a-z0-9-]{0,3}\.){0,2}[a-z0][a-zx0-9-]{0,3}/([a.%2eE/?=&+:;@!$()*,~_-]|[ -~]){0,8}`)
	rapid.Check(t, func(t *rapid.T) {
		for range 200 {
			checkShortcut(t, url.Draw(t, "url"))
		}
	})
}

func FuzzDestination(f *testing.F) {
	for _, seed := range []string{"https://a.test/a/%2e./b?", "a.test:1/x", "http://[::1]/#", "https://a-.b/%", "https://xn--a.test/"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		checkShortcut(t, input)
		got, err := ParseDestination(input)
		if err == nil && (!strings.HasPrefix(got.URL, "http") || strings.ContainsFunc(got.URL, func(r rune) bool { return r <= ' ' || r > '~' })) {
			t.Fatalf("%q gave %q, which is not fit for a Location header", input, got.URL)
		}
	})
}
