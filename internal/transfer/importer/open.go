package importer

import (
	"cmp"
	"io"
	"regexp"
	"slices"
	"strings"
)

// Formats are the shapes that a file can be said to have.
var Formats = []string{"csv", "tsv", "list", "json", "xlsx", redirectsFormat, nginxFormat}

// source is a file in a known shape.
type source interface {
	format() string
	// each visits every row from the start, until visit fails.
	each(visit func(*entry) error) error
}

// reading is what a source goes by, beside its file.
type reading struct {
	options *Options
	named   namedColumns
	dates   *calendar
	warn    *warnings
}

var (
	sqlStatement = regexp.MustCompile(`(?i)^\s*(INSERT\s+INTO|CREATE\s+TABLE)\s|^-- (MySQL|MariaDB|phpMyAdmin|PostgreSQL).* dump`)
	markup       = regexp.MustCompile(`(?i)^\s*<(\?xml|!doctype|html|links|database|pma_xml)`)
)

func (r *reading) open(file *io.SectionReader) (source, error) {
	format := strings.ToLower(r.options.Format)
	if format == "xlsx" || isZIP(file) {
		return r.openWorkbook(file)
	}
	decoded, err := newText(file, r.warn)
	if err != nil {
		return nil, err
	}
	head, err := decoded.head()
	if err != nil {
		return nil, err
	}
	if len(head) == 0 {
		return nil, invalid("the file is empty")
	}
	if format == "" {
		if format, err = r.formatOf(decoded, head); err != nil {
			return nil, err
		}
	}
	switch format {
	case "json":
		return r.newJSONFile(decoded, head), nil
	case redirectsFormat, nginxFormat:
		return newRedirectMap(decoded, format), nil
	case "list":
		return r.newList(decoded, head)
	default:
		return r.newTable(decoded, head)
	}
}

// formatOf tells a text's format by its start, and refuses those that it knows and cannot read.
func (r *reading) formatOf(decoded text, head []line) (string, error) {
	otherwise := "if it is a table after all, give " + r.options.spell("format", "csv")
	switch {
	case looksLikeJSON(decoded):
		return "json", nil
	case markup.MatchString(head[0].text):
		return "", invalid("the file is XML or HTML, which cannot be imported; export the links as CSV or JSON, or %s", otherwise)
	case slices.ContainsFunc(head, func(l line) bool { return sqlStatement.MatchString(l.text) }):
		return "", invalid("the file is an SQL dump, which cannot be imported; export the table of links, which in YOURLS is yourls_url, "+
			"as CSV or JSON, or %s", otherwise)
	default:
		return cmp.Or(mapFormatOf(head), "csv"), nil
	}
}
