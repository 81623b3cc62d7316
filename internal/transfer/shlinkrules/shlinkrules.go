// Package shlinkrules translates between Shlink's redirect rules and Skiff's. What the other side cannot say is an error,
// since a rule without one of its conditions would send the wrong visitors elsewhere.
package shlinkrules

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/skifflinks/skiff/link"
)

// Rule is one of Shlink's. All its conditions must hold.
type Rule struct {
	LongURL    string      `json:"longUrl"`
	Priority   int         `json:"priority"`
	Conditions []Condition `json:"conditions"`
}

// Condition has a key only if it is about the query.
type Condition struct {
	Type       string  `json:"type"`
	MatchKey   *string `json:"matchKey"`
	MatchValue *string `json:"matchValue"`
}

const (
	deviceType    = "device"
	languageType  = "language"
	countryType   = "geolocation-country-code"
	afterType     = "after-date"
	beforeType    = "before-date"
	queryType     = "query-param"
	anyValueType  = "any-value-query-param"
	valuelessType = "valueless-query-param"
)

// mobileSystems are what Shlink's device "mobile" stands for, tablets included.
var mobileSystems = link.Values{"ios", "android"}

// ToSkiff keeps the order of the rules. Their values are left for the cluster to check.
func ToSkiff(rules []Rule) (translated []link.Rule, err error) {
	for i, rule := range rules {
		var when link.When
		for _, condition := range rule.Conditions {
			field, values := condition.in(&when)
			switch {
			case field == nil:
				return nil, link.Errorf(link.InvalidRequest, "rule %d: Skiff has no condition like %s; it has device (but not chromeos), "+
					"language, country, query and date", i+1, condition)
			case *field != nil:
				return nil, link.Errorf(link.InvalidRequest, "rule %d: in Skiff a rule has one condition of each kind, and %s is a second", i+1, condition)
			}
			*field = values
		}
		translated = append(translated, link.Rule{When: when, LongURL: rule.LongURL})
	}
	return translated, nil
}

func text(optional *string) string { return *cmp.Or(optional, new("")) }

func (c Condition) String() string {
	return fmt.Sprintf("%.40q with %.40q", c.Type, text(c.MatchValue))
}

// in returns the field of when that says the same, or nil, and the values that it needs for that.
func (c Condition) in(when *link.When) (*link.Values, link.Values) {
	name, value := url.QueryEscape(text(c.MatchKey)), text(c.MatchValue)
	switch {
	case c.Type == deviceType && value == "mobile":
		return &when.OS, mobileSystems
	case c.Type == deviceType && value == "desktop":
		return &when.Device, link.Values{value}
	case c.Type == deviceType && value != "chromeos":
		return &when.OS, link.Values{value}
	case c.Type == languageType:
		return &when.Language, link.Values{value}
	case c.Type == countryType:
		return &when.Country, link.Values{value}
	case c.Type == afterType:
		return &when.After, link.Values{value}
	case c.Type == beforeType:
		return &when.Before, link.Values{value}
	case c.Type == queryType:
		return &when.Query, link.Values{name + "=" + url.QueryEscape(value)}
	case c.Type == valuelessType:
		return &when.Query, link.Values{name + "="}
	case c.Type == anyValueType:
		return &when.Query, link.Values{name}
	default:
		return nil, nil
	}
}

// maxRules bounds what the values of a few rules can multiply to.
const maxRules = 1000

// FromSkiff gives a rule for each combination of values, since a condition of Shlink's has only one.
func FromSkiff(rules []link.Rule) ([]Rule, error) {
	translated := []Rule{}
	for i, rule := range rules {
		combinations := [][]Condition{nil}
		for _, field := range rule.When.Conditions() {
			choices, isKnown := conditionsFor(field.Name, *field.Values)
			if !isKnown || len(translated)+len(combinations)*len(choices) > maxRules {
				return nil, link.Errorf(link.Conflict, "rule %d (%.200s) cannot be put in Shlink's terms; use Skiff's own API or console", i+1, rule.When)
			}
			combinations = combine(combinations, choices)
		}
		for _, conditions := range combinations {
			translated = append(translated, Rule{LongURL: rule.LongURL, Priority: len(translated) + 1, Conditions: conditions})
		}
	}
	return translated, nil
}

func combine(combinations [][]Condition, choices []Condition) (longer [][]Condition) {
	if choices == nil {
		return combinations
	}
	for _, combination := range combinations {
		for _, choice := range choices {
			longer = append(longer, append(slices.Clip(combination), choice))
		}
	}
	return longer
}

// conditionsFor returns one for each value of a field of link.When.
func conditionsFor(field string, values link.Values) (choices []Condition, isKnown bool) {
	types := map[string]string{
		"os": deviceType, "device": deviceType, "language": languageType, "country": countryType, "after": afterType, "before": beforeType,
	}
	if field == "os" && slices.Equal(values, mobileSystems) {
		values = link.Values{"mobile"}
	}
	for _, value := range values {
		switch {
		case field == "query":
			choices = append(choices, queryCondition(value))
		case field == "device" && value != "desktop", types[field] == "":
			return nil, false
		default:
			choices = append(choices, Condition{Type: types[field], MatchValue: &value})
		}
	}
	return choices, true
}

func queryCondition(parameter string) Condition {
	unescaped := func(text string) *string {
		if plain, err := url.QueryUnescape(text); err == nil {
			return &plain
		}
		return &text
	}
	switch name, value, hasValue := strings.Cut(parameter, "="); {
	case !hasValue:
		return Condition{Type: anyValueType, MatchKey: unescaped(name)}
	case value == "":
		return Condition{Type: valuelessType, MatchKey: unescaped(name)}
	default:
		return Condition{Type: queryType, MatchKey: unescaped(name), MatchValue: unescaped(value)}
	}
}
