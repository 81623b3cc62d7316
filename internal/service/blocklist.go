package service

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/skifflinks/skiff/internal/blocklist"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// ChangeBlocklist adds entries or removes them, and counts those that made a
// difference. If any entry is not valid, nothing is changed.
func (s *Service) ChangeBlocklist(
	ctx context.Context, caller Caller, entries []string, remove bool,
) (changed int, unconfirmed link.Unconfirmed, err error) {
	left, err := parseEntries(entries, remove)
	if err := cmp.Or(caller.may(ManageCluster, theCluster), err); err != nil {
		return 0, nil, err
	}
	unconfirmed, err = s.changeInSteps(ctx, caller, func(last *pb.Result) *pb.Command {
		changed += int(last.GetChanged())
		if len(left) == 0 {
			return nil
		}
		step := nextEntries(left)
		left = left[len(step):]
		command := &pb.ChangeBlocklist{Entries: step, Remove: remove}
		return &pb.Command{Kind: &pb.Command_ChangeBlocklist{ChangeBlocklist: command}}
	})
	return changed, unconfirmed, err
}

// nextEntries returns the first of some entries that make one step. Each costs a seek, however short it is.
func nextEntries(left []string) []string {
	return left[:stepLength(left, func(entry string) int { return len(entry) + 32 })]
}

// parseEntries returns the entries of one call as they are stored.
func parseEntries(texts []string, toRemove bool) (entries []string, err error) {
	switch {
	case len(texts) == 0:
		return nil, link.Errorf(link.InvalidRequest, "entries is empty; send domains or URL prefixes")
	case len(texts) > link.MaxBlocklistEntries:
		return nil, link.Errorf(link.TooLarge, "there are %d entries; the limit is %d in one call", len(texts), link.MaxBlocklistEntries)
	}
	for _, text := range texts {
		entry, err := blocklist.ParseEntry(text)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
		// The release of format 1 stored https://bad.example as bad.example/.
		if toRemove && strings.Contains(text, "/") && !strings.Contains(entry, "/") {
			entries = append(entries, entry+"/")
		}
	}
	return entries, nil
}

// ListBlocklist returns a page of the entries that contain a text, in any letter case.
func (s *Service) ListBlocklist(ctx context.Context, caller Caller, text string, paging link.Paging) (link.BlocklistPage, error) {
	page := link.BlocklistPage{Entries: []string{}}
	pages, err := newPager("blocklist", paging)
	if err := cmp.Or(caller.may(ReadCluster, theCluster), err); err != nil {
		return page, err
	}
	text = strings.ToLower(strings.TrimSpace(text))
	err = s.read(ctx, caller, func(_ *catalog, view *store.View) error {
		bytesLeft := pageBytes
		for entry := range view.Blocklist(pages.place) {
			if !strings.Contains(strings.ToLower(entry), text) {
				continue
			}
			if len(page.Entries) == pages.limit || bytesLeft < 0 {
				page.NextCursor = pages.cursorAt(page.Entries[len(page.Entries)-1])
				break
			}
			page.Entries = append(page.Entries, entry)
			bytesLeft -= len(entry)
		}
		return nil
	})
	return page, err
}

// TryBlocklist returns a page, which may be empty, of the working links of all accounts that some entries would stop.
// It changes nothing.
func (s *Service) TryBlocklist(ctx context.Context, caller Caller, texts []string, paging link.Paging) (link.Page, error) {
	page := link.Page{Links: []link.Link{}}
	entries, entriesErr := parseEntries(texts, false)
	pages, err := newPager("stopped links", paging)
	if err := cmp.Or(caller.may(ReadCluster, theCluster), entriesErr, err); err != nil {
		return page, err
	}
	err = s.read(ctx, caller, func(cat *catalog, view *store.View) error {
		bytesLeft := pageBytes
		next := s.findStopped(ctx, view, blocklist.NewSet(entries), pages.number(), func(stored *pb.Link, _ string) bool {
			if len(page.Links) == pages.limit || bytesLeft < 0 {
				return false
			}
			page.Links = append(page.Links, s.describe(cat, view, stored))
			bytesLeft -= answerSize(stored)
			return true
		})
		if next != 0 {
			page.NextCursor = pages.cursorAtNumber(next)
		}
		return nil
	})
	return page, err
}

// findStopped offers take each working link below a position, or with zero of all, that an entry would stop. It ends when
// take declines one or a search's time is up, and returns the position to go on from: zero if it has seen every link.
func (s *Service) findStopped(
	ctx context.Context, view *store.View, entries blocklist.Set, before uint64, take func(stored *pb.Link, entry string) bool,
) (next uint64) {
	lists := mapSlice(view.Accounts(), func(account *pb.Account) store.List { return store.List{Account: account.Name} })
	working := []link.Status{link.StatusActive, link.StatusFlagged, link.StatusScheduled}
	scan, stop := s.newScan(ctx, nil)
	defer stop()
	for stored := range scan.links(view, lists, before) {
		var entry string
		for destination := range stored.Destinations {
			entry = cmp.Or(entry, entries.BlockedBy(destination))
		}
		wouldStop := entry != "" && slices.Contains(working, s.statusOf(view, stored))
		if scan.isOver || wouldStop && !take(stored, entry) {
			return stored.Position + 1
		}
	}
	return 0
}
