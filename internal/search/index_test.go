package search

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/admission"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
	"github.com/skifflinks/skiff/rangealloc"
)

const (
	account = "admin"
	now     = 1_000_000
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// shelf is a store with one account, and its links by position less one.
type shelf struct {
	t       *testing.T
	store   *store.Store
	codes   *rangealloc.Codes
	random  *rand.Rand
	links   []*pb.Link
	entries uint64
}

func newShelf(t *testing.T, level uint32) *shelf {
	settings := proto.CloneOf(twoDomains)
	settings.FormatLevel = level
	settings.CodeKey, settings.CodeAlphabet, settings.CodeLength = make([]byte, rangealloc.KeySize), rangealloc.Base62, 7
	s := &shelf{
		t: t, store: must(store.Open(t.TempDir(), store.Options{CacheBytes: 32 << 20, Log: slog.New(slog.DiscardHandler)})),
		codes: must(rangealloc.NewCodes(settings.CodeKey, rangealloc.Base62, 7)), random: rand.New(rand.NewPCG(1, 2)),
	}
	t.Cleanup(func() { s.check(s.store.Close()) })
	s.update(func(tx *store.Tx) {
		tx.PutSettings(settings)
		tx.PutAccount(&pb.Account{Name: account})
	})
	return s
}

func (s *shelf) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *shelf) update(change func(*store.Tx)) {
	s.entries++
	s.check(s.store.Update(func(tx *store.Tx) error {
		change(tx)
		tx.PutProgress(&pb.Progress{Index: s.entries, LastPosition: uint64(len(s.links))})
		return nil
	}))
}

func (s *shelf) word() string { return s.codes.Code(s.random.Uint64N(1 << 39)) }

// add makes ordinary links, which change may alter first.
func (s *shelf) add(count int, change func(*pb.Link)) {
	s.update(func(tx *store.Tx) {
		for range count {
			position := uint64(len(s.links) + 1)
			made := &pb.Link{
				Position: position, Code: s.codes.Code(position), Account: account,
				LongUrl: fmt.Sprint("https://example.com/articles/", s.word(), "/", s.word()),
			}
			if change != nil {
				change(made)
			}
			if !tx.AppendLink(made) {
				tx.PutLink(made)
			}
			s.links = append(s.links, made)
		}
	})
}

func (s *shelf) edit(position int, change func(*pb.Link)) {
	s.update(func(tx *store.Tx) {
		edited := s.links[position-1]
		tx.Unlist(edited)
		change(edited)
		tx.PutLink(edited)
		tx.NoteEdit(edited, s.entries)
	})
}

func (s *shelf) catchUp() {
	s.check(Indexer{Store: s.store, Admission: admission.New(0)}.catchUp(s.t.Context()))
}

func (s *shelf) unindexed() (count uint64) {
	s.check(s.store.Read(func(view *store.View) { count = Unindexed(view) }))
	return count
}

// sifted returns the positions of the links that the index leaves to be read, rising.
func (s *shelf) sifted(criteria Criteria) (positions []uint64) {
	criteria.Now = now
	s.check(s.store.Read(func(view *store.View) {
		for stored := range view.LinksAmong([]store.List{{Account: account}}, 0, NewSieve(view, criteria).SkipTo) {
			positions = append(positions, stored.Position)
		}
	}))
	slices.Reverse(positions)
	return positions
}

// finds requires that a link is left to be read, and at most so many in all.
func (s *shelf) finds(name string, criteria Criteria, position, most int) {
	s.t.Helper()
	sifted := s.sifted(criteria)
	if !slices.Contains(sifted, uint64(position)) {
		s.t.Errorf("%s: the index rules out link %d", name, position)
	}
	if len(sifted) > most {
		s.t.Errorf("%s: the index leaves %d links to be read, want at most %d", name, len(sifted), most)
	}
}

func saying(query string) Criteria { return Criteria{Words: ParseWords(query, twoDomains)} }

// rarities are links that differ from the ordinary ones, each with what finds it.
var rarities = []struct {
	name     string
	change   func(*pb.Link)
	criteria Criteria
}{
	{"a title", func(l *pb.Link) { l.Title = "Quarterly Café report" }, saying("REPORT cafe")},
	{"a title in Cyrillic", func(l *pb.Link) { l.Title = "Москва" }, saying("%D0%9C%D0%BE%D1%81%D0%BA")},
	{"a destination", func(l *pb.Link) { l.LongUrl = "https://mended.test/" }, Criteria{Destinations: []string{"https://mended.test/"}}},
	{"a rule", func(l *pb.Link) { l.Rules = []*pb.Rule{{LongUrl: "https://app-store.test/"}} }, saying("app-store")},
	{"a tag", func(l *pb.Link) { l.Tags = []string{"archived"} }, saying("archived")},
	{"blocked", func(l *pb.Link) { l.Moderation = pb.Moderation_MODERATION_BLOCKED }, Criteria{Status: link.StatusBlocked}},
	{"flagged", func(l *pb.Link) { l.Moderation = pb.Moderation_MODERATION_FLAGGED }, Criteria{Status: link.StatusFlagged}},
	{"disabled", func(l *pb.Link) { l.Disabled = true }, Criteria{Status: link.StatusDisabled}},
	{"expired", func(l *pb.Link) { l.ExpiresAt = now }, Criteria{Status: link.StatusExpired}},
	{"scheduled", func(l *pb.Link) { l.StartsAt = now + 1 }, Criteria{Status: link.StatusScheduled}},
	{"exhausted", func(l *pb.Link) { l.MaxClicks, l.ClicksUsed = 1, 1 }, Criteria{Status: link.StatusExhausted}},
}

func TestTheIndexLeavesLittleButWhatMatches(t *testing.T) {
	const few = 3 * runLinks
	s := newShelf(t, 2)
	// They straddle the end of the first segment, and the second is indexed in two steps.
	s.add(segmentLinks-len(rarities)/2*runLinks, nil)
	first := len(s.links) + 1
	for _, rare := range rarities {
		s.add(1, rare.change)
		s.add(runLinks-1, nil)
	}
	s.add(maxUnindexed, nil)
	s.catchUp()
	s.add(1, func(l *pb.Link) { l.Code, l.AnyCase = "s-rus-2031", true })
	s.add(1, func(l *pb.Link) { l.Domain = 1 })
	s.add(1, func(l *pb.Link) { l.LongUrl = "https://www.phishing.example/" })
	last := len(s.links)
	s.add(maxUnindexed, nil)
	s.catchUp()

	for i, rare := range rarities {
		s.finds(rare.name, rare.criteria, first+i*runLinks, few)
	}
	s.finds("a short URL", saying("https://sk.example/s-rus-2031"), last-2, few)
	s.finds("a domain", Criteria{Domain: new(uint32(1))}, last-1, few)
	s.finds("a domain's host", saying("bücher.example"), last-1, few)
	for _, position := range []int{1, segmentLinks - 1, segmentLinks, len(s.links)} {
		stored := s.links[position-1]
		s.finds("a code", saying(stored.Code), position, few)
		s.finds("a destination's words", saying(stored.LongUrl), position, few)
		s.finds("a destination", Criteria{Destinations: []string{"https://absent.example/", stored.LongUrl}}, position, 2)
		s.finds("active", Criteria{Status: link.StatusActive}, position, len(s.links))
		s.finds("a short word", saying("com"), position, len(s.links))
		s.finds("suspended", Criteria{Status: link.StatusBlocked, Suspended: true}, position, len(s.links))
	}
	if sifted := s.sifted(saying("nowhere-to-be-found")); len(sifted) > 0 {
		t.Errorf("a word that no link has leaves %d links to be read", len(sifted))
	}
	s.update(func(tx *store.Tx) { tx.PutSources("phishing.example", pb.ByHand) })
	s.finds("on the blocklist", Criteria{Status: link.StatusBlocked}, last, few)
}

func TestAnEditIsFoundBeforeAndAfterItIsIndexed(t *testing.T) {
	s := newShelf(t, 2)
	s.add(2*maxUnindexed, nil)
	s.catchUp()
	for i, rare := range rarities {
		s.edit(1+i*runLinks, rare.change)
	}
	s.catchUp()
	for i, rare := range rarities {
		s.finds(rare.name+", not yet indexed", rare.criteria, 1+i*runLinks, len(rarities)+runLinks)
	}
	for i := range maxEdits {
		s.edit(len(s.links)-i, func(l *pb.Link) { l.Title = "other" })
	}
	s.catchUp()
	for i, rare := range rarities {
		s.finds(rare.name, rare.criteria, 1+i*runLinks, 2*runLinks)
	}
	if sifted := s.sifted(saying("nowhere-to-be-found")); len(sifted) > 0 {
		t.Errorf("%d edits are still read by every search", len(sifted))
	}
}

func TestAnEditDuringIndexingIsNotForgotten(t *testing.T) {
	s := newShelf(t, 2)
	s.add(maxUnindexed, nil)
	s.edit(7, func(l *pb.Link) { l.Title = "earlier" })
	must(Indexer{Store: s.store, Admission: admission.New(0)}.update(t.Context(), func(_, last uint64) (uint64, uint64, bool) {
		s.edit(7, func(l *pb.Link) { l.Title = "meanwhile" })
		return 0, last, true
	}))
	s.finds("the later title", saying("meanwhile"), 7, runLinks)
}

func TestManyEditsLeaveNothingOfWhatWas(t *testing.T) {
	s := newShelf(t, 2)
	s.add(editsToRebuild, func(l *pb.Link) { l.Disabled = true })
	s.catchUp()
	for position := 2; position <= len(s.links); position++ {
		s.edit(position, func(l *pb.Link) { l.Disabled = false })
	}
	s.edit(1, func(l *pb.Link) { l.Title = "still off" })
	s.catchUp()
	s.finds("the last disabled link", Criteria{Status: link.StatusDisabled}, 1, runLinks)
}

func TestFiltersGrowWithWordyLinks(t *testing.T) {
	s := newShelf(t, 2)
	s.add(maxUnindexed, func(l *pb.Link) {
		for range 40 {
			l.Title += s.word() + " "
		}
	})
	s.catchUp()
	s.finds("a word of a long title", saying(strings.Fields(s.links[99].Title)[3]), 100, 2*runLinks)
}

func TestAnIndexThatCannotBeUsedRulesOutNothing(t *testing.T) {
	for name, broken := range map[string]store.IndexUpdate{
		"another version": {Head: append(encodeHead(maxUnindexed), '+')},
		"no summary":      {Head: encodeHead(maxUnindexed), Rows: map[store.RowName][]byte{summaryRow(0): nil, bucketRow(0, hashDestination("a").bucket): nil}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShelf(t, 2)
			s.add(maxUnindexed, nil)
			s.catchUp()
			pinned := must(s.store.Snapshot())
			s.check(pinned.UpdateIndex(broken))
			pinned.Close()
			for _, criteria := range []Criteria{saying("nowhere-to-be-found"), {Destinations: []string{"a"}}} {
				if got := len(s.sifted(criteria)); got != len(s.links) {
					t.Errorf("%d of %d links are left", got, len(s.links))
				}
			}
			s.add(maxUnindexed, nil)
			s.catchUp()
			s.finds("after building it again", saying(s.links[0].Code), 1, runLinks)
		})
	}
}

func TestTheIndexIsNoPartOfTheState(t *testing.T) {
	s := newShelf(t, 2)
	s.add(maxUnindexed, nil)
	s.edit(1, func(l *pb.Link) { l.Disabled = true })
	hash := func() *pb.StateHash {
		pinned := must(s.store.Snapshot())
		defer pinned.Close()
		return must(pinned.Hash(t.Context()))
	}
	before := hash()
	s.catchUp()
	if s.unindexed() != 0 || !proto.Equal(hash(), before) {
		t.Errorf("indexing left %d links, or changed the hash", s.unindexed())
	}
}

func TestFormatOneGetsNoIndex(t *testing.T) {
	s := newShelf(t, 1)
	s.add(maxUnindexed, nil)
	s.catchUp()
	if got := s.unindexed(); got != maxUnindexed {
		t.Errorf("%d links are not indexed, want all: the release of format 1 would take the rows for records", got)
	}
}
