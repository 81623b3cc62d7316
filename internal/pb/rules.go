package pb

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/link"
)

// StoredRules converts clean rules.
func StoredRules(rules []link.Rule) (stored []*Rule) {
	for _, rule := range rules {
		when := rule.When
		stored = append(stored, &Rule{
			LongUrl: rule.LongURL, Os: when.OS, Device: when.Device, Country: when.Country, Language: when.Language,
			Query: when.Query, After: when.After, Before: when.Before,
		})
	}
	return stored
}

// ShownRules returns the link's rules as the API has them. It is never nil.
func (l *Link) ShownRules() []link.Rule {
	shown := make([]link.Rule, len(l.GetRules()))
	for i, rule := range l.GetRules() {
		shown[i].LongURL = rule.LongUrl
		shown[i].When = link.When{
			OS: rule.Os, Device: rule.Device, Country: rule.Country, Language: rule.Language,
			Query: rule.Query, After: rule.After, Before: rule.Before,
		}
	}
	return shown
}

// SameRules reports whether two lists send every visitor to the same place, by being the same.
func SameRules(a, b []*Rule) bool {
	return slices.EqualFunc(a, b, func(a, b *Rule) bool { return proto.Equal(a, b) })
}

// Destinations yields the link's own destination, and then those of its rules.
func (l *Link) Destinations(yield func(string) bool) {
	more := yield(l.LongUrl)
	for _, rule := range l.Rules {
		more = more && yield(rule.LongUrl)
	}
}
