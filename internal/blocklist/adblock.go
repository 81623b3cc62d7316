package blocklist

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// adBlockSyntax matches what only that format has: an anchor, an exception, a rule for part of a page, or, outside a URL
// with a scheme, a separator or options.
var adBlockSyntax = regexp.MustCompile(`^(\||@@|[^\s/]*#[@?$%]*#|[^\s:]*[$^]\S)|^[^\s:]*\^$`)

// wholeSiteOptions leave a rule in force for a visit. Any other narrows it to scripts, images or the pages of some sites.
var wholeSiteOptions = []string{"", "all", "document", "doc", "important"}

// readAdBlockRule takes only ||host^ and ||host/path. Other rules name sites too, and those are the innocent ones.
func readAdBlockRule(line string) ([]string, error) {
	rule, isAnchored := strings.CutPrefix(line, "||")
	if !isAnchored {
		if _, err := ParseEntry(line); err == nil && !adBlockSyntax.MatchString(line) {
			return nil, fmt.Errorf("%.80q blocks nothing in an AdBlock list; write a domain as ||bad.example^", line)
		}
		return nil, ErrNoBlock
	}
	pattern, options, _ := strings.Cut(rule, "$")
	pattern = strings.TrimSuffix(pattern, "^")
	isNarrowed := slices.ContainsFunc(strings.Split(options, ","), func(option string) bool {
		return !slices.Contains(wholeSiteOptions, strings.ToLower(option))
	})
	// A host that ends in a dot is the start of any longer one.
	if isNarrowed || strings.ContainsAny(pattern, "*^|#") || strings.HasSuffix(pattern, ".") {
		return nil, ErrNoBlock
	}
	return []string{pattern}, nil
}
