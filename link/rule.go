package link

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"
)

// Rule sends some visitors to another destination. Of a link's rules, the first that matches wins.
type Rule struct {
	When    When   `json:"when"`
	LongURL string `json:"long_url"`
}

// When says which visits a rule is for. Every condition that has values must hold, by any one of them.
type When struct {
	// OS is ios, android, windows, macos or linux.
	OS Values `json:"os,omitempty"`
	// Device is desktop, mobile, tablet, tv or console.
	Device Values `json:"device,omitempty"`
	// Country is a code of ISO 3166, such as DE.
	Country Values `json:"country,omitempty"`
	// Language is held against the one that the visitor prefers most. The value pt covers pt-BR.
	Language Values `json:"language,omitempty"`
	// Query is name=value, or a name with any value, as a URL spells them.
	Query Values `json:"query,omitempty"`
	// After and Before are RFC 3339 times. A visit at that very time is after it.
	After  Values `json:"after,omitempty"`
	Before Values `json:"before,omitempty"`
}

// Values are those of a condition. In JSON they are an array, or one string.
type Values []string

// UnmarshalJSON reads an array or one string.
func (v *Values) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]string)(v))
	}
	*v = make(Values, 1)
	return json.Unmarshal(data, &(*v)[0])
}

// Condition is a field of a When, under the name that it has in JSON.
type Condition struct {
	Name   string
	Values *Values
}

// Conditions returns every field, set or not, always in this order.
func (w *When) Conditions() []Condition {
	return []Condition{
		{"os", &w.OS}, {"device", &w.Device}, {"country", &w.Country}, {"language", &w.Language},
		{"query", &w.Query}, {"after", &w.After}, {"before", &w.Before},
	}
}

// String spells the conditions for people, such as "os ios or android, country DE".
func (w When) String() string {
	var parts []string
	for _, condition := range w.Conditions() {
		if len(*condition.Values) > 0 {
			parts = append(parts, condition.Name+" "+strings.Join(*condition.Values, " or "))
		}
	}
	return strings.Join(parts, ", ")
}

// Clean checks the conditions, and returns them in the spelling in which they are stored.
func (w When) Clean() (When, error) {
	for _, condition := range w.Conditions() {
		if *condition.Values != nil && len(*condition.Values) == 0 {
			return When{}, Errorf(InvalidRequest, "%s is an empty list, which nobody could match; give a value, or leave it out", condition.Name)
		}
		var clean Values
		for _, value := range *condition.Values {
			value, err := cleanCondition(condition.Name, strings.TrimSpace(value))
			if err != nil {
				return When{}, err
			}
			clean = append(clean, value)
		}
		*condition.Values = clean
	}
	return w, nil
}

func cleanCondition(name, value string) (string, error) {
	if len(value) > MaxConditionBytes {
		return "", Errorf(InvalidRequest, "a value of %s has %d bytes; the limit is %d", name, len(value), MaxConditionBytes)
	}
	switch name {
	case "os":
		return oneOf(name, value, "ios", "android", "windows", "macos", "linux")
	case "device":
		return oneOf(name, value, "desktop", "mobile", "tablet", "tv", "console")
	case "country":
		return cleanCountry(value)
	case "language":
		return cleanLanguage(value)
	case "query":
		return cleanQuery(value)
	default:
		return cleanTime(name, value)
	}
}

func oneOf(name, value string, known ...string) (string, error) {
	if lower := strings.ToLower(value); slices.Contains(known, lower) {
		return lower, nil
	}
	return "", Errorf(InvalidRequest, "the %s %.40q is not known; use one of %s", name, value, strings.Join(known, ", "))
}

// cleanCountry also takes the codes of three letters, and UK for GB.
func cleanCountry(value string) (string, error) {
	region, err := language.ParseRegion(value)
	if region = region.Canonicalize(); err != nil || !region.IsCountry() {
		return "", Errorf(InvalidRequest, "%.40q is not the code of a country; use two letters, such as DE or US", value)
	}
	return region.String(), nil
}

func cleanLanguage(value string) (string, error) {
	tag, err := language.Raw.Parse(value)
	if err != nil || tag == language.Und {
		return "", Errorf(InvalidRequest, "%.40q is not the code of a language; use one such as de or pt-BR", value)
	}
	return tag.String(), nil
}

func cleanQuery(value string) (string, error) {
	value = strings.TrimPrefix(value, "?")
	if value == "" || value[0] == '=' || strings.Contains(value, "&") {
		return "", Errorf(InvalidRequest, "the query %.40q is not one parameter; write name=value, or the name alone", value)
	}
	return value, checkText("query", value, MaxConditionBytes)
}

func cleanTime(name, value string) (string, error) {
	instant, err := ParseStart(value)
	if err != nil {
		return "", Errorf(InvalidRequest,
			"%s %.40q is not an RFC 3339 time after 1970 with an offset, such as 2031-03-01T12:00:00+05:30", name, value)
	}
	return instant.Truncate(time.Millisecond).Format(time.RFC3339Nano), nil
}

// CleanRules checks rules and returns them as they are stored. It reads each destination with parse.
func CleanRules(rules []Rule, parse func(string) (Destination, error)) ([]Rule, error) {
	if len(rules) > MaxRules {
		return nil, Errorf(InvalidRequest, "there are %d rules; the limit is %d", len(rules), MaxRules)
	}
	var clean []Rule
	size := 0
	for i, rule := range rules {
		if size+rule.size() > MaxRulesBytes {
			return nil, rulesTooLarge()
		}
		when, whenErr := rule.When.Clean()
		destination, urlErr := parse(rule.LongURL)
		if err := cmp.Or(whenErr, urlErr, when.checkPossible()); err != nil {
			return nil, Errorf(ReasonOf(err), "rule %d: %v", i+1, err)
		}
		clean = append(clean, Rule{When: when, LongURL: destination.URL})
		size += clean[i].size()
	}
	if size > MaxRulesBytes {
		return nil, rulesTooLarge()
	}
	return clean, nil
}

func rulesTooLarge() error {
	return Errorf(InvalidRequest, "the rules' destinations and values are too long; together the limit is %d bytes", MaxRulesBytes)
}

// size counts a byte more for each value.
func (r Rule) size() int {
	size := len(r.LongURL)
	for _, condition := range r.When.Conditions() {
		for _, value := range *condition.Values {
			size += len(value) + 1
		}
	}
	return size
}

// checkPossible refuses clean conditions that would hold for every visit, or for none.
func (w When) checkPossible() error {
	if w.String() == "" {
		return Errorf(InvalidRequest, "when has no condition; give one, since the link's own long_url is for everyone else")
	}
	if len(w.After) == 0 || len(w.Before) == 0 {
		return nil
	}
	if byTime(slices.MinFunc(w.After, byTime), slices.MaxFunc(w.Before, byTime)) >= 0 {
		return Errorf(InvalidRequest, "no time is both after and before those given; swap them, or make two rules")
	}
	return nil
}

func byTime(a, b string) int {
	first, _ := ParseStart(a) // both are clean
	second, _ := ParseStart(b)
	return first.Compare(second)
}
