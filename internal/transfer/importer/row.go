package importer

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/skifflinks/skiff/link"
)

// entry is a row as the file has it: cells in a layout, a record of Skiff's own, or an error.
type entry struct {
	line   int
	layout *layout
	cells  []string
	record *link.Record
	err    *link.Error
}

// row is an entry that has been understood. It has at least one link, if only to hold an error.
type row struct {
	line    int
	cells   []string
	product *product
	links   []candidate
	// remarks is the text of the cells that are not imported, which still tells rows apart.
	remarks string
	// protection says what kept visitors out, or sent them elsewhere, and cannot be carried over.
	protection string
	// note says what had to be cut to fit, or what is odd about a link that is imported all the same.
	note string
	// dependent is set if the row's fate may depend on an earlier row's.
	dependent bool
}

// candidate is a link on its way into the cluster.
type candidate struct {
	record link.Record
	origin origin
	line   int
	// twins is the survey's key of a code that another link's is like, or zero.
	twins uint64
	// result has an Error as soon as anything refuses the link.
	result link.ImportResult
	// unconfirmed are the nodes that may not have an update yet.
	unconfirmed link.Unconfirmed
}

func (c *candidate) isWaiting() bool { return c.result.Error == nil && c.result.Outcome == "" }

// rowReader takes fields from an entry, and keeps the first fault.
type rowReader struct {
	*entry
	dates *calendar
}

func (r rowReader) has(f field) bool { return r.layout.columns[f] != nil }

func (r rowReader) cell(column int) string {
	if column >= len(r.cells) {
		return ""
	}
	return strings.TrimSpace(r.cells[column])
}

func (r rowReader) text(f field) string {
	if !r.has(f) {
		return ""
	}
	return r.cell(r.layout.columns[f][0])
}

func (r rowReader) refuse(f field, want string) {
	if r.err == nil {
		r.err = invalid("%.40s is %.40q, which is not %s", strings.TrimSpace(r.layout.names[r.layout.columns[f][0]]), r.text(f), want)
	}
}

func (r rowReader) time(f field) time.Time {
	parsed, isLocal, ok := r.dates.parse(r.text(f), r.line)
	if ok && isLocal && f != createdField && r.layout.product == nil && r.dates.local == "" {
		r.dates.local = example(r.text(f), r.line)
	}
	if !ok && r.dates.order != "" {
		r.refuse(f, "a date in the order "+string(r.dates.order)+"; write it as 2027-03-04 or 2027-03-04T15:30:00+01:00")
	} else if !ok {
		r.refuse(f, "a date; write it as 2027-03-04 or 2027-03-04T15:30:00+01:00")
	}
	return parsed
}

func (r rowReader) count(f field, bits int) int64 {
	if isAbsent(r.text(f)) {
		return 0
	}
	count, ok := parseCount(r.text(f), bits)
	if !ok {
		r.refuse(f, "a count; write a whole number such as 1200")
	}
	return count
}

// rules takes text without a brace for a remark, since a sheet may have such a column for people.
func (r rowReader) rules() (rules []link.Rule) {
	cell := r.text(ownRulesField)
	if !strings.Contains(cell, "{") {
		return nil
	}
	rules, err := ParseRules(cell)
	if err != nil {
		r.refuse(ownRulesField, `a list such as [{"when": {"os": "ios"}, "long_url": "https://example.com/"}]: `+err.Error())
	}
	return rules
}

func (r rowReader) flag(f field, otherwise bool) bool {
	cell := r.text(f)
	if isAbsent(cell) {
		return otherwise
	}
	if !isYes(cell) && !isNo(cell) {
		r.refuse(f, "true or false")
	}
	return isYes(cell)
}

// restricted takes anything but a plain no for yes, since a mistake the other way opens a link.
func (r rowReader) restricted(f field) bool {
	return slices.ContainsFunc(r.layout.columns[f], func(column int) bool { return !isNo(r.cell(column)) })
}

// understand reads an entry. The row has no domain yet, and nothing from the options.
func understand(e *entry, dates *calendar) *row {
	result := &row{line: e.line, cells: e.cells}
	switch {
	case e.err != nil:
		result.links = make([]candidate, 1)
	case e.record != nil:
		result.product = skiff
		result.links = []candidate{ownCandidate(*e.record)}
	default:
		r := rowReader{e, dates}
		result.product = e.layout.product
		record := r.fields()
		result.protection = r.protection(&record)
		result.note = doubt(record.LongURL)
		record.Disabled = record.Disabled || result.protection != ""
		if record.Rules == nil && !isAbsent(r.text(ownRulesField)) && r.text(ownRulesField) != "[]" {
			result.note = "imported without rules, since its cell for them is not JSON"
		}
		result.links = r.candidates(record)
		if result.links[0].record.Code == "" {
			result.remarks = r.remarks()
		}
	}
	for i := range result.links {
		l := &result.links[i]
		l.line = e.line
		if l.result.Error = e.err; e.err == nil {
			l.result.Error = l.check()
		}
	}
	return result
}

func (r rowReader) fields() link.Record {
	from := r.layout.product
	record := link.Record{
		LongURL: r.text(destinationField), Title: oneLine(r.text(titleField)), Tags: parseList(r.text(tagsField), "|", ",", ";"),
		CreatedAt: r.time(createdField), StartsAt: r.time(startsField), ExpiresAt: r.time(expiresField),
		ClicksTotal: r.count(clicksField, 63), BotClicksTotal: r.count(botClicksField, 63),
		MaxClicks: int32(r.count(maxClicksField, 32)), RedirectStatus: int(r.count(redirectStatusField, 32)),
		ForwardQuery: r.flag(forwardQueryField, from != nil && from.forwardsQuery), AnyCase: r.flag(anyCaseField, from != nil && from.anyCase || r.layout.hasAliases && r.text(codeField) != ""),
		Disabled: r.restricted(disabledField), Deleted: r.flag(deletedField, false),
		Account: r.text(accountField), CreatedBy: r.text(createdByField), Moderation: link.Status(r.text(moderationField)),
		PasswordHash: r.text(passwordHashField), ImportID: r.text(importIDField),
		Editable: r.flag(editableField, false), ForwardPath: r.flag(forwardPathField, false), Rules: r.rules(),
	}
	if from != skiff && (record.Title == "NULL" || record.Title == `\N`) { // as database clients write it
		record.Title = ""
	}
	if record.MaxClicks > 0 {
		used := record.ClicksTotal
		if r.has(clicksUsedField) {
			used = r.count(clicksUsedField, 63)
		}
		if from != skiff {
			used = min(used, int64(record.MaxClicks))
		}
		record.ClicksUsed = int32(min(used, math.MaxInt32))
	}
	return record
}

// protection gives a record the rules that stand for its targets, and says what cannot be carried over.
func (r rowReader) protection(record *link.Record) string {
	const enable = "enable it to send everyone to its main destination"
	targets, targetsErr := r.targets()
	record.Rules = append(record.Rules, targets...)
	switch status := strings.ToLower(r.text(statusField)); {
	case r.restricted(passwordField):
		return "it has a password, which cannot be carried over; set one, then enable the link"
	case r.restricted(bannedField):
		return "it was banned or marked as unsafe"
	case targetsErr != nil:
		return fmt.Sprintf("its rules cannot be carried over (%v); %s", targetsErr, enable)
	case r.restricted(rulesField) && record.Rules == nil:
		return "it has rules that send some visitors elsewhere, which were not carried over; " + enable
	case r.restricted(splitTestField):
		return "it splits its visitors among destinations, which Skiff does not; " + enable
	case r.layout.product == golink && strings.Contains(record.LongURL, "{{"):
		return "its destination is a template, which Skiff does not fill in"
	case r.layout.product == shlink && r.text(maxClicksField) == "0":
		return "it allows no visits"
	case record.Disabled:
		return ""
	case slices.Contains([]string{"disabled", "inactive", "deactivated", "deleted", "blocked", "banned", "suspended", "paused"}, status),
		status == "expired" && record.ExpiresAt.IsZero():
		return "its status is " + status
	default:
		return ""
	}
}

// remarks is the same whatever the order of the columns.
func (r rowReader) remarks() string {
	var cells []string
	// The release of format 1 did not read these fields, and a row must keep the id that it gave it.
	columns := r.layout.columns
	later := slices.Concat(columns[ownRulesField], columns[shlinkRulesField], columns[editableField], columns[forwardPathField])
	for _, column := range slices.Concat(r.layout.unread, later) {
		if cell := r.cell(column); cell != "" {
			cells = append(cells, cell)
		}
	}
	slices.Sort(cells)
	return strings.Join(cells, "\x00")
}

// check refuses what would lead elsewhere than the file meant. The cluster checks the rest.
func (c *candidate) check() *link.Error {
	record := &c.record
	switch {
	case record.LongURL == "" && !record.Deleted:
		return link.Errorf(link.InvalidURL, "the row has no destination")
	case strings.ContainsRune(record.LongURL, utf8.RuneError) || strings.ContainsRune(record.Code, utf8.RuneError):
		return invalid("the destination or the code has a damaged character; repair it, and save the file as UTF-8")
	case len(record.LongURL) > link.MaxURLBytes:
		return link.Errorf(link.InvalidURL, "the URL is %d bytes long; the limit is %d bytes", len(record.LongURL), link.MaxURLBytes)
	case strings.ContainsAny(record.LongURL, "\t\n\r") || strings.Contains(record.LongURL, " http://") || strings.Contains(record.LongURL, " https://"):
		return link.Errorf(link.InvalidURL, "the destination has a tab, a line break or a second address in it; give each row one address")
	case utf8.RuneCountInString(record.Code) > link.MaxCodeLength:
		return link.Errorf(link.InvalidAlias, "the code has %d characters; the limit is %d", utf8.RuneCountInString(record.Code), link.MaxCodeLength)
	case slices.ContainsFunc([]time.Time{record.CreatedAt, record.StartsAt, record.ExpiresAt}, func(t time.Time) bool { return !t.IsZero() && !inRange(t) }):
		return invalid("a date is before 1970 or after 9999")
	}
	record.CreatedAt, record.StartsAt, record.ExpiresAt = record.CreatedAt.UTC(), record.StartsAt.UTC(), record.ExpiresAt.UTC()
	return nil
}

// fit puts the added tags on a link, and cuts its title and its own tags to the limits: no printed link is lost over them.
func (r *row) fit(record *link.Record, added []string) {
	if title := clip(record.Title, link.MaxTitleLength); title != record.Title {
		record.Title, r.note = title, fmt.Sprintf("imported with its title cut to %d characters", link.MaxTitleLength)
	}
	var tags []string
	room := link.MaxTags - len(added)
	for _, tag := range record.Tags {
		switch {
		case slices.Contains(tags, tag):
		case slices.Contains(added, tag):
			tags = append(tags, tag)
		case room > 0 && utf8.RuneCountInString(tag) <= link.MaxTagLength:
			tags, room = append(tags, tag), room-1
		default:
			r.note = fmt.Sprintf("imported without some tags: a link has at most %d, of %d characters each", link.MaxTags, link.MaxTagLength)
		}
	}
	for _, tag := range added {
		if !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	record.Tags = tags
}
