package routing

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"github.com/valyala/fasthttp"
	"pgregory.net/rapid"

	"github.com/skifflinks/skiff/link"
)

func TestThePreferredLanguageIsTheHeaviest(t *testing.T) {
	for header, want := range map[string]string{
		"": "", "de": "de", "de-AT,de;q=0.9,en;q=0.8": "de-AT", "en;q=0.25, fr ; Q=0.3, es;q=0.3": "fr",
		"de;q=0": "", "de;q=0.5,fr;q=1.0": "fr", ",,;,it": "it",
	} {
		if got := string(PreferredLanguage([]byte(header))); got != want {
			t.Errorf("%q prefers %q, want %q", header, got, want)
		}
	}
}

func TestEachConditionHoldsOnlyForItsOwn(t *testing.T) {
	const noon = "2031-03-01T12:00:00Z"
	visit := &Visit{OS: "ios", Device: "tablet", Country: [2]byte{'B', 'R'}, Language: []byte("PT-br"), Query: new(fasthttp.Args)}
	visit.Now = time.Date(2031, 3, 1, 12, 0, 0, 0, time.UTC).UnixMilli()
	visit.Query.Parse("a=1&a=x%26y&empty&caf%C3%A9=z")
	for when, want := range map[string]bool{
		`{"os": ["android", "ios"]}`: true, `{"os": "macos"}`: false, `{"os": "ios", "device": "mobile"}`: false,
		`{"country": "BR", "device": "tablet"}`: true, `{"country": "PT"}`: false,
		`{"language": "pt"}`: true, `{"language": "pt-BR"}`: true, `{"language": "pt-PT"}`: false, `{"language": "p"}`: false,
		`{"query": "a"}`: true, `{"query": "a=x%26y"}`: true, `{"query": "a=x"}`: false, `{"query": "A"}`: false, `{"query": "a="}`: false,
		`{"query": "empty="}`: true, `{"query": "café=z"}`: true,
		`{"after": "` + noon + `"}`: true, `{"before": "` + noon + `"}`: false, `{"before": "2031-03-01T12:00:00.001Z"}`: true,
	} {
		rules := []link.Rule{{When: link.When{OS: link.Values{"linux"}}, LongURL: "first"}, {LongURL: "second"}}
		if err := json.Unmarshal([]byte(when), &rules[1].When); err != nil {
			t.Fatal(err)
		}
		number, destination := Match(Compile(rules), visit)
		if got := number == 2 && string(destination) == "second"; got != want || number == 1 {
			t.Errorf("%s gave rule %d and %q, want a match: %t", when, number, destination, want)
		}
	}
}

func TestCompiledRulesReadBack(t *testing.T) {
	when := link.When{
		OS: link.Values{"ios", "linux"}, Device: link.Values{"tv"}, Country: link.Values{"DE"}, Language: link.Values{"de"},
		Query: link.Values{"a=b", strings.Repeat("n", link.MaxConditionBytes), "n=" + strings.Repeat("v", link.MaxConditionBytes-2)},
		After: link.Values{"2031-03-01T12:00:00.5Z"}, Before: link.Values{"2032-03-01T12:00:00Z"},
	}
	rules := []link.Rule{{When: when, LongURL: "https://a.test/" + strings.Repeat("x", 8000)}, {When: when, LongURL: "tel:1"}}
	if got := Decode(Compile(rules)); !reflect.DeepEqual(got, rules) {
		t.Errorf("got %.900v", got)
	}
}

func TestNoSpellingOfTwoDotsIsForwarded(t *testing.T) {
	for _, rest := range []string{
		"..", "a/../..", "%2e%2E/x", ".%2e", `..\x`, "a%2F..%2Fb", "..%5Cx", "..;/x", "%252e%252e/x", ".%09./x", "..%00", ".. /x", "..%3Fx",
		"%25252525252e",
	} {
		if _, isSafe := Rest([]byte("code/"+rest), 1); isSafe {
			t.Errorf("%s is forwarded", rest)
		}
	}
	for _, rest := range []string{"v1..v2", "a.b/.config", "100%", "50%25/x", "wait...what", "./x"} {
		if got, isSafe := Rest([]byte("a/b/"+rest), 2); !isSafe || string(got) != rest {
			t.Errorf("%s gives %q, safe: %t", rest, got, isSafe)
		}
	}
}

// The standard's parser stands for the browser.
func TestNoPathLeavesItsDestination(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"/", `\`, ".", "..", "%2e", "%2E", "%2f", "%5c", "%", "25", "\t", "\n", " ", "?", "#", "@", ":", ";", "evil.test", "é", "\x00", "\xff",
	})
	destinations := rapid.SampledFrom([]string{"https://a.test/", "https://a.test:8443/x/y", "http://a.test/x/?q=1#f", "app://open"})
	rapid.Check(t, func(t *rapid.T) {
		destination := destinations.Draw(t, "destination")
		base, _ := whatwg.Parse(destination)
		for _, path := range rapid.SliceOfN(rapid.SliceOfN(pieces, 1, 6), 50, 50).Draw(t, "paths") {
			rest, isSafe := Rest([]byte("code/"+strings.Join(path, "")), 1)
			if !isSafe {
				continue
			}
			joined := string(AppendJoined(nil, []byte(destination), rest))
			got, err := whatwg.Parse(joined)
			switch {
			case err != nil || strings.ContainsFunc(joined, func(r rune) bool { return r <= ' ' || r > '~' }):
				t.Fatalf("%q is no Location: %v", joined, err)
			case got.Scheme() != base.Scheme() || got.Host() != base.Host() || got.Username() != "":
				t.Fatalf("%q leaves the origin", joined)
			case !strings.HasPrefix(got.Pathname(), strings.TrimSuffix(base.Pathname(), "/")+"/"):
				t.Fatalf("%q leaves the path", joined)
			case got.Search() != base.Search() || got.Hash() != base.Hash():
				t.Fatalf("%q changes the query or the fragment", joined)
			}
		}
	})
}
