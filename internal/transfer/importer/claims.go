package importer

import (
	"hash/maphash"
	"strings"

	"github.com/skifflinks/skiff/link"
)

// maxSpellings bounds the codes, alike but for case and punctuation, that a new one is compared with.
const maxSpellings = 256

// claims are the codes that earlier rows have used, for when the cluster cannot tell. They hold only those that have a twin.
type claims struct {
	seed    maphash.Seed
	isAdmin bool
	byKey   map[uint64][]claim
	path    link.Path
}

// claim is the first use of a code.
type claim struct {
	code    string
	line    int
	anyCase bool
	// target stands for destination and owner.
	target uint64
}

func (i *Import) newClaims() *claims {
	return &claims{seed: i.survey.seed, isAdmin: i.caller.Admin, byKey: map[uint64][]claim{}}
}

// of returns the claim that a link makes, and where it is kept. The key is zero for a link that makes none.
func (c *claims) of(l *candidate) (key uint64, made claim) {
	record := &l.record
	if l.twins == 0 || record.Code == "" {
		return 0, claim{}
	}
	destination, err := link.ParseDestination(record.LongURL)
	if err != nil && !record.Deleted {
		return 0, claim{}
	}
	target := maphash.Comparable(c.seed, [...]string{destination.URL, record.Account})
	return l.twins ^ maphash.String(c.seed, record.Domain), claim{strings.Clone(record.Code), l.line, record.AnyCase, target}
}

// answer is the cluster's for a code that leads to an earlier row's link, and the zero result for any other.
func (c *claims) answer(l *candidate) link.ImportResult {
	key, mine := c.of(l)
	for _, earlier := range c.byKey[key] {
		if earlier.code == mine.code && earlier.target == mine.target {
			return link.ImportResult{Outcome: link.ImportExists, Code: mine.code}
		}
		c.path.Set(mine.code)
		// Only an admin may import codes that differ in no more than letter case.
		if matches, _ := c.path.Match([]byte(earlier.code), earlier.anyCase); matches || !c.isAdmin {
			return link.ImportResult{Error: link.Errorf(link.AliasTaken, "line %d already has this code; change or remove one of the rows", earlier.line)}
		}
	}
	return link.ImportResult{}
}

// add notes the code of a link that has been made, or has no result yet.
func (c *claims) add(l *candidate) {
	if key, mine := c.of(l); key != 0 && (l.isWaiting() || l.result.Outcome == link.ImportCreated) && len(c.byKey[key]) < maxSpellings {
		c.byKey[key] = append(c.byKey[key], mine)
	}
}
