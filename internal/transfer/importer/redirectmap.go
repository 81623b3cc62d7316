package importer

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/skifflinks/skiff/link"
)

// The formats of web servers that have a path and its destination on each line.
const (
	// redirectsFormat is the file _redirects of Netlify and Cloudflare Pages.
	redirectsFormat = "redirects"
	// nginxFormat is a map of nginx, or the lines that one includes.
	nginxFormat = "nginx"
)

var (
	mapEntry = regexp.MustCompile(`^\s*["']?~?\*?\^?/\S*\s+["']?(https?://|/)`)
	// mapFrame matches the lines of an nginx map that are no entry.
	mapFrame = regexp.MustCompile(`^\s*(map\s+\S+\s+\$\S+\s*\{?|\{|\}|(default\s.*|hostnames|volatile);)\s*$`)
	comment  = regexp.MustCompile(`(^|\s|;\s*)#(\s.*|[^;]*)$`)
)

// mapFormatOf returns "" for a text whose first statement is of neither format.
func mapFormatOf(head []line) string {
	for _, next := range head {
		switch statement := statementOf(next); {
		case statement == "":
		case strings.HasPrefix(statement, "map ") && mapFrame.MatchString(statement):
			return nginxFormat
		case !mapEntry.MatchString(statement):
			return ""
		case strings.HasSuffix(statement, ";"):
			return nginxFormat
		default:
			return redirectsFormat
		}
	}
	return ""
}

// statementOf returns a line without its comment.
func statementOf(l line) string {
	text := strings.TrimSpace(l.text)
	if strings.HasPrefix(text, "#") {
		return ""
	}
	if at := comment.FindStringSubmatchIndex(text); at != nil {
		text = text[:at[3]]
	}
	return strings.TrimSpace(text)
}

type redirectMap struct {
	text   text
	name   string
	layout *layout
}

func newRedirectMap(source text, format string) *redirectMap {
	columns, _ := newLayout([]string{"short_url", "long_url", "redirect_status", "any_case"}, namedColumns{}) // no two are alike
	columns.labels = []string{"path", "destination", "status"}
	return &redirectMap{source, format, columns}
}

func (m *redirectMap) format() string { return m.name }

func (m *redirectMap) each(visit func(*entry) error) error {
	from := &lines{from: m.text.open()}
	for {
		next, ok := from.next()
		if !ok {
			return from.err
		}
		statement := statementOf(next)
		if statement == "" && !next.tooLong || m.name == nginxFormat && mapFrame.MatchString(statement) {
			continue
		}
		row := entry{line: next.number, layout: m.layout, err: rowTooLong()}
		if !next.tooLong {
			row.cells, row.err = m.cells(statement)
		}
		if err := visit(&row); err != nil {
			return err
		}
	}
}

// cells refuses a line that is more than a redirect from one path, since a link would then lead elsewhere than it does.
func (m *redirectMap) cells(statement string) ([]string, *link.Error) {
	isNginx := m.name == nginxFormat
	if isNginx {
		statement = strings.TrimSuffix(statement, ";")
	}
	words := strings.Fields(statement)
	for i, word := range words {
		words[i] = strings.Trim(word, `"'`)
	}
	var status string
	if !isNginx && len(words) == 3 && isDigits(strings.TrimSuffix(words[2], "!")) {
		status = strings.TrimSuffix(words[2], "!")
		words = words[:2]
	}
	if len(words) != 2 || words[0] == "include" {
		return nil, invalid("the line is not just a path and a destination; conditions and directives cannot be imported")
	}
	path, destination := words[0], words[1]
	isPattern := strings.HasPrefix(path, "~") || strings.ContainsAny(path, "*?") || strings.Contains(path, "/:")
	switch _, code := splitShortURL(path); {
	case isPattern || isNginx && strings.Contains(destination, "$"):
		return nil, invalid("the line has a pattern or a variable, and a link has one code and one destination; "+
			"for all paths beneath %.60q, make a link that forwards paths", path)
	case code == "":
		return nil, invalid("the line is for the bare address, which is not a link; set the domain's root_url")
	case !strings.Contains(destination, ":") || strings.HasPrefix(destination, "/"):
		return nil, link.Errorf(link.InvalidURL, "the destination %.60q is only a path; write it with https:// and its site", destination)
	default:
		// nginx matches the strings of a map in any letter case.
		return []string{path, destination, status, strconv.FormatBool(isNginx)}, nil
	}
}
