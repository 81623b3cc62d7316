package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skifflinks/skiff/link"
)

// shownSamples is how many links a dry run shows.
const shownSamples = 3

// Column says what became of a column, or of a member of a JSON file's objects.
type Column struct {
	Name string `json:"name"`
	// Field is "" for a column that is not imported.
	Field string `json:"field"`
	// Example is the start of its first value, unless that is a password.
	Example string `json:"example"`
}

type columnList []Column

func (list columnList) names() []string {
	names := make([]string, len(list))
	for i, column := range list {
		names[i] = column.Name
	}
	return names
}

// note adds the columns of an entry that are new, and the examples that are missing.
func (list *columnList) note(e *entry) {
	fields := map[int]field{}
	for f, columns := range e.layout.columns {
		for _, column := range columns {
			fields[column] = field(f)
		}
	}
	for column, name := range e.layout.labels {
		name = clip(strings.TrimSpace(name), link.MaxCodeLength)
		i := slices.IndexFunc(*list, func(known Column) bool { return known.Name == name })
		if name == "" || i < 0 && len(*list) == maxListedColumns {
			continue
		}
		f := fields[column]
		if i < 0 {
			i = len(*list)
			*list = append(*list, Column{Name: name, Field: cmp.Or(fieldNames[f], productFieldNames[f])})
		}
		if shown := &(*list)[i]; shown.Example == "" && f != passwordField && f != passwordHashField {
			shown.Example = clip(oneLine(rowReader{entry: e}.cell(column)), 80)
		}
	}
}

// sample keeps a row's links for a dry run to show, until it has enough.
func (r *Report) sample(prepared *row) {
	for _, l := range prepared.links {
		if r.DryRun && l.result.Error == nil && len(r.Samples) < shownSamples {
			l.record.PasswordHash = ""
			l.record.ImportID = ""
			r.Samples = append(r.Samples, l.record)
		}
	}
}
