package importer

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/skifflinks/skiff/link"
)

// fieldNames are what users call the fields. Only those that have one here can be given a column.
var fieldNames = [fieldCount]string{
	destinationField: "long_url", codeField: "code", shortURLField: "short_url", domainField: "domain", titleField: "title",
	tagsField: "tags", createdField: "created_at", startsField: "starts_at", expiresField: "expires_at", clicksField: "clicks_total",
	botClicksField: "bot_clicks_total", maxClicksField: "max_clicks", clicksUsedField: "clicks_used", forwardQueryField: "forward_query",
	anyCaseField: "any_case", redirectStatusField: "redirect_status", disabledField: "disabled", statusField: "status",
	passwordField: "password", bannedField: "banned", rulesField: "has_redirect_rules", ownRulesField: "rules", editableField: "editable",
	forwardPathField: "forward_path", customURLsField: "custom_links",
}

// productFieldNames are shown for the fields that only some products' exports have.
var productFieldNames = [fieldCount]string{
	accountField: "account", createdByField: "created_by", moderationField: "moderation", passwordHashField: "password_hash",
	deletedField: "deleted", importIDField: "import_id", splitTestField: "disabled",
	iosField: "rules", androidField: "rules", desktopField: "rules", countriesField: "rules", shlinkRulesField: "rules",
}

// namedColumns are the columns that the user has given to fields. That of a field which is not to be read is "".
type namedColumns struct {
	names map[field]string
	// hasAliases is set if the codes were asked for as alias.
	hasAliases bool
}

func (o *Options) namedColumns() (namedColumns, error) {
	named := namedColumns{names: map[field]string{}}
	for _, pair := range o.Columns {
		name, column, isPair := strings.Cut(pair, "=")
		f := fieldNamed(name)
		_, isRepeated := named.names[f]
		switch {
		case !isPair || fieldNames[f] == "":
			known := slices.DeleteFunc(slices.Clone(fieldNames[:]), func(name string) bool { return name == "" })
			return named, invalid("%.80s does not start with a field and =; write %s, with one of %s",
				o.spell("column", pair), o.spell("column", "long_url=NAME"), strings.Join(known, ", "))
		case isRepeated:
			return named, invalid("%s is given two columns; keep one", fieldNames[f])
		case named.fieldOf(column) != unknownField:
			return named, invalid("the column %.40q is given to two fields; keep one", column)
		}
		named.names[f] = strings.TrimSpace(column)
		named.hasAliases = named.hasAliases || isAliasName(plainName(name))
	}
	return named, nil
}

// fieldOf returns the field that a column has been given to, if any.
func (n namedColumns) fieldOf(column string) field {
	column = strings.TrimSpace(column)
	for f, name := range n.names {
		if name != "" && strings.EqualFold(name, column) {
			return f
		}
	}
	return unknownField
}

// meaning is lookUp, after what the user has said.
func (n namedColumns) meaning(column string, from *product) (f field, rank int) {
	if f := n.fieldOf(column); f != unknownField {
		return f, 0
	}
	f, rank = lookUp(plainName(column))
	if from != nil {
		if own, isRedefined := from.fields[plainName(column)]; isRedefined {
			f, rank = own, -1
		}
	}
	if _, isNamed := n.names[f]; isNamed {
		return unknownField, 0
	}
	return f, rank
}

// known counts the names that mean something, if one of them is a destination's.
func (n namedColumns) known(names []string) int {
	known, hasDestination := 0, false
	for _, name := range names[:min(len(names), maxColumns)] {
		if f, _ := n.meaning(name, nil); f != unknownField {
			known++
			hasDestination = hasDestination || f == destinationField
		}
	}
	if !hasDestination {
		return 0
	}
	return known
}

// maxListedColumns keeps a message readable.
const maxListedColumns = 60

// refuseColumns ends the reason for a refusal with the columns that a file has.
func refuseColumns(columns []string, format string, args ...any) *link.Error {
	var names, quoted []string
	for _, name := range columns {
		if name = strings.TrimSpace(name); name != "" && len(names) < maxListedColumns {
			names = append(names, clip(name, link.MaxCodeLength))
			quoted = append(quoted, strconv.Quote(clip(name, 40)))
		}
	}
	refusal := invalid("%s; the columns found are %s", fmt.Sprintf(format, args...), strings.Join(quoted, ", "))
	refusal.Columns = names
	return refusal
}

// noDestination refuses a file with these columns, of which none is known to have the destinations.
func (r *reading) noDestination(columns []string) *link.Error {
	if name := r.named.names[destinationField]; name != "" {
		return refuseColumns(columns, "the file has no column %.40q", name)
	}
	return refuseColumns(columns, "it is not clear which column has the destinations; name it with %s, and that of any codes with %s",
		r.options.spell("column", "long_url=NAME"), r.options.spell("column", "code=NAME"))
}

// checkColumns refuses a file that lacks a column which the user has named, or has none for destinations.
func (r *reading) checkColumns(found *survey) error {
	if found.rows == 0 || found.columns == nil {
		return nil
	}
	for _, f := range slices.Sorted(maps.Keys(r.named.names)) {
		if name := r.named.names[f]; name != "" && !found.fields[f] {
			return refuseColumns(found.columns.names(), "the file has no column %.40q", name)
		}
	}
	if !found.fields[destinationField] && !found.fields[deletedField] {
		return r.noDestination(found.columns.names())
	}
	return nil
}
