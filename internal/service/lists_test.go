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
		if got, err := newPager("links", link.Paging{Cursor: cursor}); err != nil || got.place != text {
			t.Fatalf("the cursor at %q came back as %q, %v", text, got.place, err)
		}
		if _, err := newPager("audit", link.Paging{Cursor: cursor}); link.ReasonOf(err) != link.InvalidRequest {
			t.Fatalf("another list took the cursor at %q", text)
		}
		if got, err := newPager("links", link.Paging{Cursor: text}); err == nil && text != "" && got.cursorAt(got.place) != text {
			t.Fatalf("%q was taken for a cursor", text)
		}
	})
}
