package blocklist

import (
	"encoding/csv"
	"regexp"
	"slices"
	"strings"
)

// table is a list with several columns, of which one has the URLs. The others may name the list's own site.
type table struct {
	delimiter rune
	column    int
}

// URLhaus keeps its header in a comment, which people strip. Its rows start with an id and a time.
var (
	urlhausRow   = regexp.MustCompile(`^"?\d+"?,"?\d{4}-\d\d-\d\d [\d:]+"?,`)
	urlhausTable = table{delimiter: ',', column: 2}
)

// headerSyntax keeps a comment in plain words from being taken for a header.
var headerSyntax = regexp.MustCompile(`^[#" ]*\w+"?(?:([,;\t])[#" ]*\w+"?){2,}$`)

// tableWithHeader returns nil unless a line names three or more columns, and one of them url.
func tableWithHeader(line string) *table {
	match := headerSyntax.FindStringSubmatch(line)
	if match == nil {
		return nil
	}
	delimiter := match[1]
	column := slices.IndexFunc(strings.Split(line, delimiter), func(name string) bool { return strings.EqualFold(strings.Trim(name, `#" `), "url") })
	if column < 0 {
		return nil
	}
	return &table{delimiter: rune(delimiter[0]), column: column}
}

func (t *table) read(line string) ([]string, error) {
	if strings.Trim(line, ",;") == "" {
		return nil, nil
	}
	reader := csv.NewReader(strings.NewReader(line))
	reader.Comma = t.delimiter
	reader.TrimLeadingSpace = t.delimiter != '\t'
	cells, err := reader.Read()
	if err != nil || len(cells) <= t.column {
		return nil, notUnderstood(line)
	}
	return cells[t.column : t.column+1], nil
}
