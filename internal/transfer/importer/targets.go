package importer

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/skifflinks/skiff/internal/transfer/shlinkrules"
	"github.com/skifflinks/skiff/link"
)

// targets returns the rules that send visitors where another product did. Each product tries devices before countries.
// With an error, none of them can be trusted alone.
func (r rowReader) targets() (rules []link.Rule, err error) {
	// Text without a brace is a remark, as in a column for Skiff's own rules.
	if cell := r.text(shlinkRulesField); strings.Contains(cell, "{") {
		if rules, err = shlinkRules(cell); err != nil {
			return nil, err
		}
	}
	for _, target := range []struct {
		field field
		when  link.When
	}{
		{iosField, link.When{OS: link.Values{"ios"}}},
		{androidField, link.When{OS: link.Values{"android"}}},
		{desktopField, link.When{Device: link.Values{"desktop"}}},
	} {
		if destination := r.text(target.field); !isAbsent(destination) {
			rules = append(rules, link.Rule{When: target.when, LongURL: destination})
		}
	}
	if cell := r.text(countriesField); !isAbsent(cell) {
		var destinations map[string]string
		if json.Unmarshal([]byte(cell), &destinations) != nil {
			return nil, errors.New("its countries cannot be read")
		}
		rules = append(rules, countryRules(destinations)...)
	}
	// What the cluster would refuse must not cost the link its code.
	if _, err := link.CleanRules(rules, link.ParseDestination); err != nil {
		return nil, err
	}
	return rules, nil
}

func shlinkRules(cell string) ([]link.Rule, error) {
	var rules []shlinkrules.Rule
	if json.Unmarshal([]byte(cell), &rules) != nil {
		return nil, errors.New("they cannot be read")
	}
	slices.SortStableFunc(rules, func(a, b shlinkrules.Rule) int { return cmp.Compare(a.Priority, b.Priority) })
	return shlinkrules.ToSkiff(rules)
}

// countryRules gives the countries with one destination one rule, since a link has only so many.
func countryRules(destinations map[string]string) (rules []link.Rule) {
	for _, country := range slices.Sorted(maps.Keys(destinations)) {
		i := slices.IndexFunc(rules, func(rule link.Rule) bool { return rule.LongURL == destinations[country] })
		if i < 0 {
			i = len(rules)
			rules = append(rules, link.Rule{LongURL: destinations[country]})
		}
		rules[i].When.Country = append(rules[i].When.Country, country)
	}
	return rules
}
