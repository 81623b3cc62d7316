package store

import (
	"bytes"
	"iter"
	"unicode"
	"unicode/utf8"

	"github.com/cockroachdb/pebble/v2"
)

// TagSpellings yields an account's tags that differ from one in no more than letter case, and have links.
//
// Lists are kept by the tag as it was written. So this spells the tag out letter by letter, and gives up on each
// start that no list has. With "Spring" and "spring" in use it takes about 25 seeks, however many links they have.
func (v *View) TagSpellings(account, tag string) iter.Seq[string] {
	return func(yield func(string) bool) {
		lists, err := v.reader.NewIter(kindBounds(kindListed))
		if err != nil {
			v.fail(err)
			return
		}
		defer func() { v.failRead(lists.Close()) }()
		front := string(key(kindListed, account+"\x00"))
		isUsed := func(start string) bool {
			prefix := []byte(front + start)
			return lists.SeekGE(prefix) && bytes.HasPrefix(lists.Key(), prefix)
		}
		var spell func(start, rest string) (more bool)
		spell = func(start, rest string) bool {
			if rest == "" {
				return !isUsed(start+"\x00") || yield(start)
			}
			first, size := utf8.DecodeRuneInString(rest)
			for _, letter := range casesOf(first) {
				if next := start + string(letter); isUsed(next) && !spell(next, rest[size:]) {
					return false
				}
			}
			return true
		}
		spell("", tag)
	}
}

// Tags yields each spelling of each of an account's tags that is after a given one, in the order of their bytes.
func (v *View) Tags(account, after string) iter.Seq[string] {
	return func(yield func(string) bool) {
		front := account + "\x00"
		lists, err := v.reader.NewIter(&pebble.IterOptions{UpperBound: key(kindListed, account+"\x01")})
		if err != nil {
			v.fail(err)
			return
		}
		defer func() { v.failRead(lists.Close()) }()
		for tag := after; lists.SeekGE(key(kindListed, front+tag+"\x01")); {
			spelling, _, _ := bytes.Cut(lists.Key()[1+len(front):], []byte{0})
			if tag = string(spelling); !yield(tag) {
				return
			}
		}
	}
}

func casesOf(letter rune) []rune {
	cases := []rune{letter}
	for other := unicode.SimpleFold(letter); other != letter; other = unicode.SimpleFold(other) {
		cases = append(cases, other)
	}
	return cases
}
