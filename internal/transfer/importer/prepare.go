package importer

import (
	"hash/maphash"
	"strconv"
	"strings"

	"github.com/skifflinks/skiff/link"
)

// preparer completes the rows of one run. It remembers only those that the survey found to have a twin.
type preparer struct {
	*Import
	// repeats counts the rows so far that have the same content and no code.
	repeats map[uint64]int
	// claims are the codes that an update has used.
	claims *claims
}

// prepare applies the options and the routes.
func (p *preparer) prepare(next *row) {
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
			next.dependent = true
			l.twins = key
			// With updates, the second of two rows with one code would silently undo the first.
			if p.options.Update {
				l.result = p.claims.answer(l)
				p.claims.add(l)
			}
		}
	}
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
