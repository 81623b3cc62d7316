package service

import (
	"testing"

	"github.com/skifflinks/skiff/link"
)

func FuzzCursor(f *testing.F) {
	for _, seed := range []string{"17", "a.test/path", "AAAA", "!"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		cursor := pager{list: "links"}.cursorAt(text)
		got, err := newPager("links", link.Paging{Cursor: cursor})
		if err != nil {
			t.Fatalf("the cursor at %q was refused: %v", text, err)
		}
		if got.place != text {
			t.Fatalf("the cursor at %q came back as %q", text, got.place)
		}
		if _, err := newPager("audit", link.Paging{Cursor: cursor}); link.ReasonOf(err) != link.InvalidRequest {
			t.Fatalf("another list took the cursor at %q", text)
		}
		got, err = newPager("links", link.Paging{Cursor: text})
		accepted := err == nil && text != ""
		if accepted && got.cursorAt(got.place) != text {
			t.Fatalf("%q was taken for a cursor", text)
		}
	})
}
