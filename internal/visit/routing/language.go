package routing

import "bytes"

// fullWeight is that of a language without one. Weights are in thousandths.
const fullWeight = 1000

// PreferredLanguage returns the language that an Accept-Language header weighs highest, the first of equals, or nil.
// The others do not count: nearly every browser also accepts English, and a rule for that would take them all.
func PreferredLanguage(header []byte) (preferred []byte) {
	highest := 0
	for len(header) > 0 && highest < fullWeight {
		var item []byte
		item, header, _ = bytes.Cut(header, []byte(","))
		tag, parameter, _ := bytes.Cut(item, []byte(";"))
		tag = bytes.TrimSpace(tag)
		if weight := weightOf(bytes.TrimSpace(parameter)); weight > highest && len(tag) > 0 {
			preferred, highest = tag, weight
		}
	}
	return preferred
}

// weightOf reads a parameter such as q=0.8. Whatever does not start with q=0 has the full weight.
func weightOf(parameter []byte) (weight int) {
	const zero = "q=0"
	if len(parameter) < len(zero) || !bytes.EqualFold(parameter[:len(zero)], []byte(zero)) {
		return fullWeight
	}
	digits := bytes.TrimPrefix(parameter[len(zero):], []byte("."))
	for i := range 3 {
		weight *= 10
		if i < len(digits) && '0' <= digits[i] && digits[i] <= '9' {
			weight += int(digits[i] - '0')
		}
	}
	return weight
}

// covers reports whether a visitor's language is a rule's, or a kind of it, as pt-BR is of pt.
func covers(rule, visitor []byte) bool {
	if len(visitor) < len(rule) || !bytes.EqualFold(visitor[:len(rule)], rule) {
		return false
	}
	return len(visitor) == len(rule) || visitor[len(rule)] == '-'
}
