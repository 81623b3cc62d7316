package link

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func TestRulesAreCleanedOrRefusedWithTheirCause(t *testing.T) {
	for when, want := range map[string]string{
		`{"os": " iOS ", "device": ["TV", "mobile"]}`:             "os ios, device tv or mobile",
		`{"country": ["uk", "DEU"], "language": "ZH_hant"}`:       "country GB or DE, language zh-Hant",
		`{"query": "?a=b", "after": "2031-03-01t12:00:00+01:00"}`: "query a=b, after 2031-03-01T11:00:00Z",
		`{"os": null, "country": "us"}`:                           "country US",
		`{}`:                                                      "rule 1: when has no condition",
		`{"os": [], "country": "US"}`:                             "rule 1: os is an empty list",
		`{"os": "iphone"}`:                                        `rule 1: the os "iphone" is not known`,
		`{"country": "EU"}`:                                       `rule 1: "EU" is not the code of a country`,
		`{"country": ""}`:                                         `rule 1: "" is not the code of a country`,
		`{"language": "English"}`:                                 `rule 1: "English" is not the code of a language`,
		`{"query": "a=1&b=2"}`:                                    `rule 1: the query "a=1&b=2" is not one parameter`,
		`{"before": "2031-03-01"}`:                                `rule 1: before "2031-03-01" is not an RFC 3339 time`,
		`{"after": "2032-01-01T00:00:00Z", "before": "2031-01-01T00:00:00Z"}`: "rule 1: no time is both",
	} {
		rules := []Rule{{LongURL: "a.test"}}
		if err := json.Unmarshal([]byte(when), &rules[0].When); err != nil {
			t.Fatal(err)
		}
		clean, err := CleanRules(rules, ParseDestination)
		if err != nil && !strings.HasPrefix(err.Error(), want) || err == nil && clean[0].When.String() != want {
			t.Errorf("%s gave %v and %v, want %s", when, clean, err, want)
		}
	}
}

func TestRulesHaveALimitTogether(t *testing.T) {
	long := Rule{When: When{OS: Values{"ios"}}, LongURL: "https://a.test/" + strings.Repeat("x", 8000)}
	if _, err := CleanRules(slices.Repeat([]Rule{long}, 4), ParseDestination); err != nil {
		t.Errorf("four long destinations gave %v", err)
	}
	if _, err := CleanRules(slices.Repeat([]Rule{long}, 5), ParseDestination); ReasonOf(err) != InvalidRequest {
		t.Errorf("five long destinations gave %v", err)
	}
}
