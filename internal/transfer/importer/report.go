package importer

import (
	"fmt"
	"slices"

	"github.com/skifflinks/skiff/link"
)

const (
	maxProblems = 1000
	maxWarnings = 50
)

// Report says what an import did, or in a dry run would do.
type Report struct {
	// Format is the product that wrote the file, or else one of Formats.
	Format string `json:"format"`
	DryRun bool   `json:"dry_run"`
	// Rows counts those that are done. The counts below are of links, and a row of Bitly's can hold several.
	Rows     int `json:"rows"`
	Created  int `json:"created"`
	Existing int `json:"existing"`
	// Updated counts the editable links that were changed, and Unconfirmed names the nodes that may not have that yet.
	Updated     int              `json:"updated"`
	Unconfirmed link.Unconfirmed `json:"-"`
	// Disabled counts those of Created that were disabled because their protection could not be kept.
	Disabled int      `json:"disabled"`
	Failed   int      `json:"failed"`
	Warnings []string `json:"warnings"`
	// Problems are the first thousand, in the order of the file.
	Problems []Problem `json:"problems"`
	// Only a dry run says which column became what, and shows the first links as it has read them.
	Columns []Column      `json:"columns,omitempty"`
	Samples []link.Record `json:"samples,omitempty"`
}

// Problem is a link that failed, or that was not imported quite as it was.
type Problem struct {
	// Line is where the row starts, counting from 1.
	Line int `json:"line"`
	// Code is the link's, or "" if the row has none.
	Code string `json:"code"`
	// Reason is "" if the link was imported.
	Reason  link.Reason `json:"error,omitempty"`
	Message string      `json:"message"`
}

// Outcome is what became of one row.
type Outcome struct {
	// Cells are the row's own, unless the file is JSON.
	Cells []string
	// ShortURL is that of the row's first link that was imported.
	ShortURL string
	Problems []Problem
}

// warnings holds each warning once.
type warnings []string

func (w *warnings) addf(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); len(*w) < maxWarnings && !slices.Contains(*w, text) {
		*w = append(*w, text)
	}
}

// count adds a row whose links have their results.
func (r *Report) count(done *row) Outcome {
	outcome := Outcome{Cells: done.cells}
	for i := range done.links {
		l := &done.links[i]
		problem := Problem{Line: done.line, Code: clip(l.record.Code, link.MaxCodeLength)}
		if l.result.Error != nil {
			r.Failed++
			problem.Reason, problem.Message = l.result.Reason, l.result.Message
			outcome.Problems = append(outcome.Problems, problem)
			continue
		}
		if outcome.ShortURL == "" {
			outcome.ShortURL = l.result.ShortURL
		}
		problem.Code, problem.Message = l.result.Code, done.note
		switch l.result.Outcome {
		case link.ImportExists:
			r.Existing++
			problem.Message = done.warning("left as it is in Skiff; check it, because ")
		case link.ImportUpdated:
			r.Updated++
			r.Unconfirmed = slices.Compact(slices.Sorted(slices.Values(append(r.Unconfirmed, l.unconfirmed...))))
			problem.Message = done.warning("only its destination was changed; check it, because ")
		default:
			r.Created++
			if done.protection != "" {
				r.Disabled++
				problem.Message = done.warning("disabled, because ")
			}
		}
		if problem.Message != "" {
			outcome.Problems = append(outcome.Problems, problem)
		}
	}
	r.Rows++
	r.Problems = append(r.Problems, outcome.Problems[:min(len(outcome.Problems), maxProblems-len(r.Problems))]...)
	return outcome
}

// warning returns "" for a row that lost no protection.
func (r *row) warning(start string) string {
	if r.protection == "" {
		return ""
	}
	return start + r.protection
}

// clip cuts text to so many characters.
func clip(text string, length int) string {
	for i := range text {
		if length--; length < 0 {
			return text[:i]
		}
	}
	return text
}
