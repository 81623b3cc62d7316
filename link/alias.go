package link

import (
	"slices"
	"strings"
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

// CheckAlias refuses an alias that breaks the rules, or that reads like one of
// the operator's reserved words. It does not know whether the alias is taken.
func CheckAlias(alias string, reserved []string) error {
	if len(alias) <= MaxAliasLength && strings.Trim(alias, "0123456789-_") != "" {
		shape := silhouette(alias)
		readsLike := func(word string) bool { return silhouette(word) == shape }
		if slices.Contains(reservedWords, shape) || slices.ContainsFunc(reserved, readsLike) {
			return Errorf(ReservedAlias, "the alias %q is a reserved word or looks like one; choose another", alias)
		}
		if slices.Contains(rudeWords, shape) || slices.Contains(offensiveWords, shape) || hasOffensiveWord(alias) {
			return Errorf(ReservedAlias, "the alias %q reads as an offensive word; choose another", alias)
		}
	}
	for _, r := range alias {
		if !isAlphanumeric(r) && r != '-' && r != '_' {
			return Errorf(InvalidAlias, "an alias cannot contain %q; use A-Z, a-z, 0-9, _ and -", r)
		}
	}
	if len(alias) < MinAliasLength || len(alias) > MaxAliasLength {
		return Errorf(InvalidAlias, "the alias has %d characters; use %d to %d", len(alias), MinAliasLength, MaxAliasLength)
	}
	return nil
}

func hasOffensiveWord(alias string) bool {
	for word := range strings.FieldsFuncSeq(alias, func(r rune) bool { return r == '-' || r == '_' }) {
		if slices.Contains(offensiveWords, silhouette(word)) {
			return true
		}
	}
	return false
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
