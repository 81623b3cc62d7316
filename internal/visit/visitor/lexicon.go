package visitor

import "strings"

// lexicon finds which of up to 64 lists of words a text mentions, in one pass. Words have three bytes or more.
type lexicon [1024][]entry

type entry struct {
	word string
	list mentions
}

// mentions has one bit for each list.
type mentions uint64

func (m mentions) has(lists mentions) bool { return m&lists != 0 }

func (l *lexicon) slot(text string) *[]entry {
	return &l[(uint32(text[0])<<16|uint32(text[1])<<8|uint32(text[2]))*2654435761>>22]
}

func (l *lexicon) add(list mentions, words ...string) {
	for _, word := range words {
		*l.slot(word) = append(*l.slot(word), entry{word, list})
	}
}

func (l *lexicon) scan(text string) (found mentions) {
	for ; len(text) >= 3; text = text[1:] {
		for _, e := range *l.slot(text) {
			if strings.HasPrefix(text, e.word) {
				found |= e.list
			}
		}
	}
	return found
}
