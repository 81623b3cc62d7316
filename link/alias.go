package link

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The word lists are in the form that silhouette gives.
var (
	reservedWords = silhouettes("api admin login static help preview")

	// offensiveWords are refused as any word of an alias.
	offensiveWords = silhouettes(`arsehole asshole bitch bitches blowjob bullshit cocksucker cunt cunts dickhead
		faggot faggots fuck fucked fucker fuckers fucking fuckoff fucks fuckyou jizz kike motherfucker nigga niggas
		nigger niggers shit shithead shitty slut sluts twat wanker wetback whore whores`)

	// rudeWords also have innocent uses (moby-dick, rape-crisis-line), so they
	// are refused only as a whole alias.
	rudeWords = silhouettes("anal anus arse boobs chink cock coon dick dildo dyke nazi penis piss porn pussy rape retard spic tits wank")

	badWordsByInitial = byInitial(slices.Concat(offensiveWords, rudeWords))
)

func byInitial(words []string) (lists [256][]string) {
	for _, word := range words {
		lists[word[0]] = append(lists[word[0]], word)
	}
	return lists
}

func silhouettes(words string) []string {
	list := strings.Fields(words)
	for i, word := range list {
		list[i] = silhouette(word)
	}
	return list
}

// silhouette is the same for words that read alike: Admin, adm1n and ad-min.
func silhouette(word string) string {
	return strings.Map(func(r rune) rune {
		switch r = foldCase(r); r {
		case '-', '_':
			return -1
		case '0':
			return 'o'
		case '1', 'l':
			return 'i'
		case '3':
			return 'e'
		case '4':
			return 'a'
		case '5':
			return 's'
		case '7':
			return 't'
		default:
			return r
		}
	}, word)
}

// AliasRules are what a cluster and a domain allow. The zero value is the default.
type AliasRules struct {
	// Reserved are the operator's words.
	Reserved []string
	// MinLength is in characters. Zero stands for MinAliasLength.
	MinLength int
	// Unicode allows the letters and digits of every script.
	Dots, Slashes, Unicode bool
}

// CheckAlias refuses an alias that breaks the default rules, or that reads like one of
// the operator's reserved words. It does not know whether the alias is taken.
func CheckAlias(alias string, reserved []string) error {
	return AliasRules{Reserved: reserved}.Check(alias)
}

// Check is CheckAlias under these rules.
func (rules AliasRules) Check(alias string) error {
	length := utf8.RuneCountInString(alias)
	if length <= MaxAliasLength {
		if err := rules.checkWords(alias); err != nil {
			return err
		}
	}
	for _, r := range alias {
		if !rules.allows(r) {
			return Errorf(InvalidAlias, "an alias cannot contain %q; use %s", r, rules.characters())
		}
	}
	if least := cmp.Or(rules.MinLength, MinAliasLength); length < least || length > MaxAliasLength {
		return Errorf(InvalidAlias, "the alias has %d characters; use %d to %d", length, least, MaxAliasLength)
	}
	if strings.ContainsFunc(alias, func(r rune) bool { return r == '.' || r == '/' || r > unicode.MaxASCII }) {
		return checkRichAlias(alias)
	}
	return nil
}

// checkWords takes the first segment for the alias, so that admin/login is as reserved as admin.
func (rules AliasRules) checkWords(alias string) error {
	head := alias
	if rules.Slashes {
		head, _, _ = strings.Cut(alias, "/")
	}
	if strings.Trim(alias, "0123456789-_") == "" {
		return nil
	}
	shape := silhouette(head)
	readsLike := func(word string) bool { return silhouette(word) == shape }
	if slices.Contains(reservedWords, shape) || slices.ContainsFunc(rules.Reserved, readsLike) {
		return Errorf(ReservedAlias, "the alias %q is a reserved word or looks like one; choose another", alias)
	}
	if slices.Contains(rudeWords, shape) || slices.Contains(offensiveWords, shape) || hasOffensiveWord(alias) {
		return Errorf(ReservedAlias, "the alias %q reads as an offensive word; choose another", alias)
	}
	return nil
}

func (rules AliasRules) allows(r rune) bool {
	switch {
	case r == '.':
		return rules.Dots
	case r == '/':
		return rules.Slashes
	case r > unicode.MaxASCII:
		return rules.Unicode && unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) && !isBlank(r)
	default:
		return isAlphanumeric(r) || r == '-' || r == '_'
	}
}

// isBlank reports whether r is a letter or a mark that shows as nothing.
func isBlank(r rune) bool {
	return isInvisible(r) || unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

func (rules AliasRules) characters() string {
	characters := "A-Z, a-z, 0-9, "
	if rules.Unicode {
		characters = "letters, digits, "
	}
	if rules.Dots {
		characters += "dots, "
	}
	if rules.Slashes {
		characters += "slashes, "
	}
	return characters + "_ and -"
}

// checkRichAlias is for one with dots, slashes or other scripts.
func checkRichAlias(alias string) error {
	for segment := range strings.SplitSeq(alias, "/") {
		if segment == "" || strings.Trim(segment, ".") != segment {
			return Errorf(InvalidAlias, "the alias %q has a dot or a slash that does not stand between other characters", alias)
		}
	}
	for _, word := range wordsOf(alias) {
		if mixesLookalikes(word) {
			return Errorf(InvalidAlias,
				"the word %q mixes Latin, Greek or Cyrillic letters, which look alike, so nobody could type it; use one script", word)
		}
	}
	// An alias matches in any letter case, so each spelling must be a visitor's.
	return CheckCode(strings.ToLower(alias))
}

func mixesLookalikes(word string) bool {
	scripts := 0
	for _, script := range []*unicode.RangeTable{unicode.Latin, unicode.Greek, unicode.Cyrillic} {
		if strings.ContainsFunc(word, func(r rune) bool { return unicode.Is(script, r) }) {
			scripts++
		}
	}
	return scripts > 1
}

func wordsOf(alias string) []string {
	return strings.FieldsFunc(alias, func(r rune) bool { return strings.ContainsRune("-_./", r) })
}

func hasOffensiveWord(alias string) bool {
	return slices.ContainsFunc(wordsOf(alias), func(word string) bool { return slices.Contains(offensiveWords, silhouette(word)) })
}

// Presentable reports whether a generated code is fit to hand out. Skipping a
// code costs nothing, so unlike an alias it may not even contain a bad word.
func Presentable(code string) bool {
	shape := silhouette(code)
	for start := range len(shape) {
		for _, word := range badWordsByInitial[shape[start]] {
			if strings.HasPrefix(shape[start:], word) {
				return false
			}
		}
	}
	return !slices.Contains(reservedWords, shape)
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}
