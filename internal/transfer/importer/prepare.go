package importer

import (
	"hash/maphash"
	"strconv"
	"strings"

	"github.com/skifflinks/skiff/link"
)

// maxSpellings bounds the codes, alike but for case and punctuation, that a dry run compares a new one with.
const maxSpellings = 256

// preparer completes the rows of one run. It remembers only those that the survey found to have a twin.
type preparer struct {
	*Import
	// repeats counts the rows so far that have the same content and no code.
	repeats map[uint64]int
	// claims are the codes that a dry run or an update has used, since the cluster cannot tell.
	claims map[uint64][]claim
	path   link.Path
}

// claim is the first use of a code.
type claim struct {
	code    string
	line    int
	anyCase bool
	// target stands for destination and owner.
	target uint64
}

// prepare applies the options and the routes. It reports whether the row's fate may depend on an earlier row's.
func (p *preparer) prepare(next *row) (dependent bool) {
	for i := range next.links {
		l := &next.links[i]
		if l.result.Error != nil {
			continue
		}
		record := &l.record
		to, surveyed := p.routes[l.origin]
		switch {
		case !surveyed:
			to.err = invalid("the file changed while it was read; import it again")
		case to.yields && p.survey.visited.has(maphash.String(p.survey.seed, record.Code)):
			to.err = link.Errorf(link.AliasTaken, "the code is kept for the link that has it on your own host; the one on %s goes on working there", l.origin.host)
		case sizeOf(record) > link.MaxBulkBodyBytes/2:
			to.err = rowTooLong()
		}
		if l.result.Error = to.err; to.err != nil {
			continue
		}
		key := p.survey.key(next, record)
		hasTwin := p.survey.repeated.has(key)
		record.Domain = to.domain
		// A short URL's whole path was taken for its code.
		record.Code = strings.TrimPrefix(record.Code, p.basePaths[to.domain])
		if !record.Deleted {
			record.Account = p.owner(record.Account)
			record.AnyCase = record.AnyCase || p.options.AnyCase && record.Code != ""
			record.Editable = record.Editable || p.options.Editable
			record.ForwardPath = record.ForwardPath || p.options.ForwardPath
			next.fit(record, p.options.Tags)
		}
		switch {
		case record.Code == "" && record.ImportID == "":
			record.ImportID = p.importID(contentID(next, record), record, hasTwin)
		case hasTwin:
			dependent = true
			// With updates, the second of two rows with one code would silently undo the first.
			if (p.options.DryRun || p.options.Update) && record.Code != "" {
				l.result = p.claim(next.line, key, record)
			}
		}
	}
	return dependent
}

// importID numbers the repeats of a content, so that identical rows get a link each.
func (p *preparer) importID(content string, record *link.Record, hasTwin bool) string {
	if !hasTwin {
		return content
	}
	key := maphash.Comparable(p.survey.seed, [...]string{content, record.Domain, record.Account})
	earlier := p.repeats[key]
	if p.repeats[key]++; earlier == 0 {
		return content
	}
	return content + "." + strconv.Itoa(earlier)
}

// claim answers as the cluster would for a code that leads to an earlier row's link, and with the zero result for any other.
func (p *preparer) claim(line int, skeleton uint64, record *link.Record) link.ImportResult {
	destination, err := link.ParseDestination(record.LongURL)
	if err != nil && !record.Deleted {
		return link.ImportResult{}
	}
	seed := p.survey.seed
	mine := claim{strings.Clone(record.Code), line, record.AnyCase, maphash.Comparable(seed, [...]string{destination.URL, record.Account})}
	key := skeleton ^ maphash.String(seed, record.Domain)
	p.path.Set(record.Code)
	for _, earlier := range p.claims[key] {
		if earlier.code == mine.code && earlier.target == mine.target {
			return link.ImportResult{Outcome: link.ImportExists, Code: record.Code}
		}
		// Only an admin may import codes that differ in no more than letter case.
		if matches, _ := p.path.Match([]byte(earlier.code), earlier.anyCase); matches || !p.caller.Admin {
			return link.ImportResult{Error: link.Errorf(link.AliasTaken, "line %d already has this code; change or remove one of the rows", earlier.line)}
		}
	}
	if len(p.claims[key]) < maxSpellings {
		p.claims[key] = append(p.claims[key], mine)
	}
	return link.ImportResult{}
}
