package service

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"strconv"

	"github.com/skifflinks/skiff/internal/search"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

const defaultPageSize = 50

// pager reads and writes the cursors of one list. A cursor is a place in the
// list with a checksum, so one that is cut short, or is another list's, is refused.
type pager struct {
	list  string
	place string
	limit int
}

func newPager(list string, paging link.Paging) (pager, error) {
	p := pager{list: list, limit: cmp.Or(paging.Limit, defaultPageSize)}
	if p.limit < 1 || p.limit > link.MaxPageSize {
		return p, link.Errorf(link.InvalidRequest, "limit is %d; use 1 to %d", p.limit, link.MaxPageSize)
	}
	if paging.Cursor != "" {
		decoded, _ := base64.RawURLEncoding.DecodeString(paging.Cursor) // what does not decode fails the comparison
		p.place = string(decoded[min(len(decoded), crc32.Size):])
		if p.cursorAt(p.place) != paging.Cursor {
			return p, link.Errorf(link.InvalidRequest,
				"the cursor is not one of this list's; send next_cursor as it came")
		}
	}
	return p, nil
}

func (p pager) cursorAt(place string) string {
	checksum := binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE([]byte(p.list+place)))
	return base64.RawURLEncoding.EncodeToString(append(checksum, place...))
}

// number is the place in a numbered list, or zero at its start.
func (p pager) number() uint64 {
	number, _ := strconv.ParseUint(p.place, 10, 64)
	return number
}

func (p pager) cursorAtNumber(number uint64) string {
	return p.cursorAt(strconv.FormatUint(number, 10))
}

// ListLinks returns a page of links. A cursor is a position in the order of
// creation, so no link is repeated or skipped while others come and go.
func (s *Service) ListLinks(ctx context.Context, caller Caller, query link.Query) (link.Page, error) {
	page := link.Page{Links: []link.Link{}}
	pages, err := newPager("links", query.Paging)
	if err != nil {
		return page, err
	}
	err = s.read(ctx, caller, func(cat *catalog, view *store.View) error {
		filter, err := s.newLinkFilter(cat, view, caller, query)
		if err != nil {
			return err
		}
		var sieve *search.Sieve
		if filter.narrowsList() {
			sieve = search.NewSieve(view, filter.Criteria)
		}
		scan, stop := s.newScan(ctx, sieve)
		defer stop()
		bytesLeft := pageBytes
		for stored := range scan.links(view, filter.lists, pages.number()) {
			matches := filter.matches(stored)
			isFull := len(page.Links) == pages.limit || bytesLeft < 0
			startsNextPage := matches && isFull
			if startsNextPage || scan.isOver {
				page.NextCursor = pages.cursorAtNumber(stored.Position + 1)
				break
			}
			if matches {
				page.Links = append(page.Links, s.describe(cat, view, stored))
				bytesLeft -= answerSize(stored)
			}
		}
		return nil
	})
	return page, err
}
