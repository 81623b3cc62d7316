package service

import (
	"slices"
	"strings"
)

// words are what a list without an index is searched for.
type words []string

func wordsOf(text string) words { return strings.Fields(strings.ToLower(text)) }

// areIn reports whether each word is part of one of the texts, in any letter case.
func (w words) areIn(texts ...string) bool {
	if len(w) == 0 {
		return true
	}
	all := strings.ToLower(strings.Join(texts, " "))
	return !slices.ContainsFunc(w, func(word string) bool { return !strings.Contains(all, word) })
}
