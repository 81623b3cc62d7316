package exporter

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skifflinks/skiff/link"
)

// byteOrderMark is what makes Excel read a CSV file as UTF-8.
const byteOrderMark = "\ufeff"

// columns put what people look for first. Scripts may rely on their names.
var columns = []struct {
	name string
	cell func(*link.Record) string
}{
	{"code", func(r *link.Record) string { return r.Code }},
	{"short_url", func(r *link.Record) string { return r.ShortURL }},
	{"long_url", func(r *link.Record) string { return r.LongURL }},
	{"title", func(r *link.Record) string { return r.Title }},
	{"tags", func(r *link.Record) string { return tagsCell(r.Tags) }},
	{"clicks_total", func(r *link.Record) string { return strconv.FormatInt(r.ClicksTotal, 10) }},
	{"bot_clicks_total", func(r *link.Record) string { return strconv.FormatInt(r.BotClicksTotal, 10) }},
	{"created_at", func(r *link.Record) string { return timeCell(r.CreatedAt) }},
	{"starts_at", func(r *link.Record) string { return timeCell(r.StartsAt) }},
	{"expires_at", func(r *link.Record) string { return timeCell(r.ExpiresAt) }},
	{"disabled", func(r *link.Record) string { return strconv.FormatBool(r.Disabled) }},
	{"moderation", func(r *link.Record) string { return string(r.Moderation) }},
	{"has_password", func(r *link.Record) string { return strconv.FormatBool(r.PasswordHash != "") }},
	{"max_clicks", func(r *link.Record) string { return optionalCell(int(r.MaxClicks)) }},
	{"clicks_used", func(r *link.Record) string { return optionalCell(int(r.ClicksUsed)) }},
	{"forward_query", func(r *link.Record) string { return strconv.FormatBool(r.ForwardQuery) }},
	{"redirect_status", func(r *link.Record) string { return optionalCell(r.RedirectStatus) }},
	{"any_case", func(r *link.Record) string { return strconv.FormatBool(r.AnyCase) }},
	{"domain", func(r *link.Record) string { return r.Domain }},
	{"account", func(r *link.Record) string { return r.Account }},
	{"created_by", func(r *link.Record) string { return r.CreatedBy }},
	{"editable", func(r *link.Record) string { return strconv.FormatBool(r.Editable) }},
	{"forward_path", func(r *link.Record) string { return strconv.FormatBool(r.ForwardPath) }},
	{"has_redirect_rules", func(r *link.Record) string { return strconv.FormatBool(r.HasRedirectRules) }},
	{"rules", func(r *link.Record) string { return rulesCell(r.Rules) }},
}

// startTable writes the header, and returns what writes a row. Flushing file completes the table.
func startTable(file *bufio.Writer) (func(*link.Record) error, error) {
	if _, err := file.WriteString(byteOrderMark); err != nil {
		return nil, err
	}
	table := csv.NewWriter(file) // takes a bufio.Writer as its own buffer
	cells := make([]string, len(columns))
	for i, column := range columns {
		cells[i] = column.name
	}
	return func(record *link.Record) error {
		if record.Deleted {
			return nil
		}
		for i, column := range columns {
			cells[i] = Cell(column.cell(record))
		}
		return table.Write(cells)
	}, table.Write(cells)
}

// tagsCell falls back on a JSON array for tags that a plain list would split.
func tagsCell(tags []string) string {
	if slices.ContainsFunc(tags, func(tag string) bool { return strings.ContainsAny(tag, ",|;[") }) {
		array, _ := json.Marshal(tags) // strings always encode
		return string(array)
	}
	return strings.Join(tags, ", ")
}

func rulesCell(rules []link.Rule) string {
	if len(rules) == 0 {
		return ""
	}
	array, _ := json.Marshal(rules) // strings always encode
	return string(array)
}

func timeCell(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}

func optionalCell(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}
