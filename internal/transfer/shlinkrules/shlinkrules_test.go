package shlinkrules_test

import (
	"slices"
	"testing"

	"github.com/skifflinks/skiff/internal/transfer/shlinkrules"
	"github.com/skifflinks/skiff/link"
)

func TestSeveralValuesBecomeSeveralRules(t *testing.T) {
	when := link.When{OS: link.Values{"ios", "macos"}, Country: link.Values{"DE", "AT"}}
	translated, err := shlinkrules.FromSkiff([]link.Rule{{When: when, LongURL: "https://a.test/"}})
	if err != nil {
		t.Fatal(err)
	}
	back, err := shlinkrules.ToSkiff(translated)
	var got []string
	for _, rule := range back {
		got = append(got, rule.When.String())
	}
	want := []string{"os ios, country DE", "os ios, country AT", "os macos, country DE", "os macos, country AT"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestWhatTheOtherSideCannotSayIsAnError(t *testing.T) {
	many := slices.Repeat(link.Values{"de"}, 40)
	for _, when := range []link.When{{Device: link.Values{"tablet"}}, {Language: many, Country: many}} {
		if rules, err := shlinkrules.FromSkiff([]link.Rule{{When: when}}); err == nil {
			t.Errorf("%.60s became %d rules", when, len(rules))
		}
	}
	query := shlinkrules.Condition{Type: "any-value-query-param", MatchKey: new("a")}
	for _, conditions := range [][]shlinkrules.Condition{{query, query}, {{Type: "device", MatchValue: new("chromeos")}}, {{Type: "browser"}}} {
		if rules, err := shlinkrules.ToSkiff([]shlinkrules.Rule{{Conditions: conditions}}); err == nil {
			t.Errorf("%v became %v", conditions, rules)
		}
	}
}
