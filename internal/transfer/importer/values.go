package importer

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

var (
	// A count has no fraction, so three digits after any mark are thousands.
	groupedCount    = regexp.MustCompile(`^(\d{1,3}(?:(?:[,.'’ \x{a0}\x{202f}]\d{2})*[,.'’ \x{a0}\x{202f}]\d{3})+)(?:[.,]0{1,2})?$`)
	plainCount      = regexp.MustCompile(`^(\d+)(?:[.,]0+)?$`)
	scientificCount = regexp.MustCompile(`^\d(?:[.,]\d+)?[eE]\+?\d\d?$`)
)

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// isAbsent reports whether a cell is how a database or a person writes that there is no value.
func isAbsent(cell string) bool {
	return cell == "" || len(cell) <= 5 && slices.Contains([]string{"null", `\n`, "none", "nan", "n/a", "#n/a", "na", "-", "–", "—", "never"}, strings.ToLower(cell))
}

// parseCount reads a whole number that fits so many bits, in the ways that spreadsheets write one.
func parseCount(cell string, bits int) (int64, bool) {
	switch {
	case isDigits(cell):
	case scientificCount.MatchString(cell):
		number, _ := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64) // the pattern is of a number
		cell = strconv.FormatFloat(number, 'f', -1, 64)
	default:
		match := groupedCount.FindStringSubmatch(cell)
		if match == nil {
			match = plainCount.FindStringSubmatch(cell)
		}
		if match == nil {
			return 0, false
		}
		cell = strings.Join(strings.FieldsFunc(match[1], func(r rune) bool { return !unicode.IsDigit(r) }), "")
	}
	count, err := strconv.ParseInt(cell, 10, bits)
	return count, err == nil
}

// isNo and isYes know the words that spreadsheets put for a boolean in the commonest languages.
func isNo(cell string) bool {
	return isAbsent(cell) || slices.Contains([]string{"false", "f", "no", "n", "0", "off", "falsch", "faux", "falso", "onwaar"}, strings.ToLower(cell))
}

func isYes(cell string) bool {
	return slices.Contains([]string{"true", "t", "yes", "y", "1", "on", "x", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"}, strings.ToLower(cell))
}

// parseList reads a JSON array of strings or of named objects, or else text split at the first of the separators that it has.
func parseList(cell string, separators ...string) []string {
	var items []string
	var named []struct{ Name string }
	switch isArray := strings.HasPrefix(cell, "["); {
	case cell == "":
		return nil
	case isArray && json.Unmarshal([]byte(cell), &named) == nil:
		for _, item := range named {
			items = append(items, item.Name)
		}
	case isArray && json.Unmarshal([]byte(cell), &items) == nil:
	default:
		first := max(slices.IndexFunc(separators, func(separator string) bool { return strings.Contains(cell, separator) }), 0)
		items = strings.Split(cell, separators[first])
	}
	for i, item := range items {
		items[i] = oneLine(item)
	}
	return slices.DeleteFunc(items, func(item string) bool { return item == "" })
}

// oneLine trims text, and puts a space for each run of control characters in it.
func oneLine(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		text = strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
	}
	return strings.TrimSpace(text)
}
