package importer

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// maxColumns is as many as a spreadsheet has.
const maxColumns = 16384

// field is what a column, or a member of a JSON object, means.
type field int

const (
	unknownField field = iota
	destinationField
	codeField
	shortURLField
	customURLsField
	domainField
	titleField
	tagsField
	createdField
	startsField
	expiresField
	clicksField
	botClicksField
	maxClicksField
	clicksUsedField
	forwardQueryField
	anyCaseField
	redirectStatusField
	disabledField
	statusField
	passwordField
	bannedField
	// rulesField says that a link had rules, and ownRulesField has them as Skiff's API does.
	rulesField
	ownRulesField
	editableField
	forwardPathField
	accountField
	createdByField
	moderationField
	passwordHashField
	deletedField
	importIDField
	// These say where other products send some visitors. Skiff has nothing like a split test.
	iosField
	androidField
	desktopField
	countriesField
	shlinkRulesField
	splitTestField
	// outputField is a column that an import wrote.
	outputField
	fieldCount
)

// spellings are the names of each field in any file, as plainName gives them.
// Where a file has several, the earliest here is read.
var spellings = [fieldCount][]string{
	destinationField: {
		"longurl", "destinationurl", "destination", "originalurl", "targeturl", "target", "longlink", "destinationlink", "originallink",
		"redirecturl", "redirectto", "finalurl", "fullurl", "url", "urls", "link", "links",
	},
	codeField:       {"code", "shortcode", "alias", "customalias", "slug", "customslug", "keyword", "backhalf"},
	shortURLField:   {"newshorturl", "shorturl", "shortlink", "bitlink", "shortenedurl"},
	customURLsField: {"customlink", "customlinks", "custombitlink", "custombitlinks"},
	domainField:     {"domain", "shortdomain"},
	titleField:      {"title", "name", "description", "notes", "comment"},
	tagsField:       {"tags", "tag"},
	createdField:    {"createdat", "created", "datecreated", "createddate", "createdon", "creationdate", "timestamp"},
	startsField:     {"startsat", "validsince", "metavalidsince", "validfrom"},
	expiresField: {
		"expiresat", "expires", "expiry", "expiration", "expirydate", "expirationdate", "expirytime", "expirein",
		"validuntil", "metavaliduntil", "expireat", "expireson",
	},
	clicksField:         {"clickstotal", "visitssummarynonbots", "clicks", "totalclicks", "engagements", "totalengagements", "visits", "visitcount", "visitscount", "hits"},
	botClicksField:      {"botclickstotal", "visitssummarybots"},
	maxClicksField:      {"maxclicks", "maxvisits", "metamaxvisits", "clickslimit", "clicklimit"},
	clicksUsedField:     {"clicksused", "visitssummarytotal"},
	forwardQueryField:   {"forwardquery", "redirectwithquery"},
	anyCaseField:        {"anycase"},
	redirectStatusField: {"redirectstatus"},
	disabledField:       {"disabled", "disabledat"},
	statusField:         {"status"},
	passwordField:       {"password", "haspassword", "passwordhash", "passwordprotected"},
	bannedField:         {"banned", "unsafe"},
	rulesField:          {"hasredirectrules"},
	ownRulesField:       {"rules"},
	editableField:       {"editable"},
	forwardPathField:    {"forwardpath"},
	iosField:            {"devicelongurlsios"},
	androidField:        {"devicelongurlsandroid"},
	desktopField:        {"devicelongurlsdesktop"},
	shlinkRulesField:    {"redirectrules"},
	outputField:         {"importproblem"},
}

// isRestriction reports whether every column of the field counts, and not only the first.
func (f field) isRestriction() bool { return f == passwordField || f == bannedField || f == rulesField }

// plainName drops letter case, spaces and punctuation, and a remark in brackets such as (UTC).
func plainName(name string) string {
	name, _, _ = strings.Cut(name, "(")
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// lookUp returns the field of a plain name, and the name's rank among its spellings.
func lookUp(name string) (field, int) {
	for f, names := range spellings {
		if rank := slices.Index(names, name); rank >= 0 {
			return field(f), rank
		}
	}
	return unknownField, 0
}

func fieldNamed(name string) field {
	f, _ := lookUp(plainName(name))
	return f
}

// layout says which cells of a row hold which field.
type layout struct {
	// names are those of the columns, and labels the same as the file has them.
	names, labels []string
	// product is nil for a file that somebody made themselves.
	product *product
	columns [fieldCount][]int
	unread  []int
	// hasAliases is set if the codes are called aliases, which in Skiff match in any letter case.
	hasAliases bool
}

func newLayout(names []string, named namedColumns) (*layout, error) {
	if len(names) > maxColumns {
		return nil, invalid("there are %d columns; the limit is %d", len(names), maxColumns)
	}
	plain := make([]string, len(names))
	for i, name := range names {
		plain[i] = plainName(name)
	}
	l := &layout{names: names, labels: names, product: recognise(plain)}
	var ranks [fieldCount]int
	for i, name := range names {
		f, rank := named.meaning(name, l.product)
		switch earlier := l.columns[f]; {
		case f == unknownField:
			l.unread = append(l.unread, i)
		case earlier == nil || f.isRestriction():
			l.columns[f], ranks[f] = append(earlier, i), rank
		case rank == ranks[f] && (f == destinationField || f == codeField):
			return nil, invalid("two columns are named %.40q; rename or remove one", names[i])
		case rank < ranks[f]:
			l.unread = append(l.unread, earlier[0])
			l.columns[f], ranks[f] = []int{i}, rank
		default:
			l.unread = append(l.unread, i)
		}
	}
	l.hasAliases = l.columns[codeField] != nil && (named.hasAliases || isAliasName(plain[l.columns[codeField][0]]))
	return l, nil
}

func isAliasName(plain string) bool { return strings.HasSuffix(plain, "alias") }

// warnOf tells what a file of this layout cannot carry.
func (l *layout) warnOf(warn *warnings) {
	if l.product != nil {
		if l.product.caveat != "" && l.columns[passwordField] == nil && l.columns[maxClicksField] == nil {
			warn.addf("%s", l.product.caveat)
		}
		isShlinksJSON := l.product == shlink && l.columns[maxClicksField] != nil
		if isShlinksJSON && l.columns[rulesField] == nil && l.columns[iosField] == nil && l.columns[shlinkRulesField] == nil {
			warn.addf("Shlink 4.0 to 4.2 do not say in this file which links have redirect rules. To keep those, import from the running server.")
		}
		return
	}
	var unread []string
	for _, column := range l.unread {
		if name := strings.TrimSpace(l.names[column]); name != "" {
			unread = append(unread, strconv.Quote(clip(name, 40)))
		}
	}
	if unread != nil {
		warn.addf("These columns are not imported: %s.", clip(strings.Join(unread, ", "), 400))
	}
}
