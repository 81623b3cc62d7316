package store

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/internal/pb"
)

func TestTheListsOfATagsSpellingsReadAsOne(t *testing.T) {
	tags := []string{"öl", "Öl", "ÖL", "öls", "ö", "other"}
	s := newStore(t)
	random := rand.New(rand.NewPCG(1, 2))
	var want []uint64
	check(t, s.Update(func(tx *Tx) error {
		for position := uint64(1); position <= 300; position++ {
			stored := &pb.Link{Code: fmt.Sprint("c", position), Position: position, Account: []string{"a", "ab", "b"}[random.IntN(3)]}
			stored.Tags = slices.Compact([]string{tags[random.IntN(len(tags))], tags[random.IntN(len(tags))]})
			tx.PutLink(stored)
			if stored.Account != "ab" && slices.ContainsFunc(stored.Tags, func(tag string) bool { return strings.EqualFold(tag, "öL") }) {
				want = append(want, position)
			}
		}
		return nil
	}))
	check(t, s.Read(func(view *View) {
		var lists []List
		for _, account := range []string{"a", "b", "nobody"} {
			for spelling := range view.TagSpellings(account, "öL") {
				lists = append(lists, List{account, spelling})
			}
		}
		expect := func(what string, links iter.Seq[*pb.Link], want []uint64) {
			var got []uint64
			for stored := range links {
				got = append(got, stored.Position)
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s gives %v, want %v", what, got, want)
			}
		}
		expect("an export", view.OldestLinks(lists, want[3], 20), want[3:23])
		slices.Reverse(want)
		every := func(position uint64) uint64 { return position }
		expect("a list", view.LinksAmong(lists, 0, every), want)
		expect("its second page", view.LinksAmong(lists, want[9], every), want[10:])
		expect("no list", view.LinksAmong(nil, 0, every), nil)
		sevenths := slices.DeleteFunc(slices.Clone(want), func(position uint64) bool { return position%7 != 0 })
		expect("a search", view.LinksAmong(lists, 0, func(position uint64) uint64 { return position / 7 * 7 }), sevenths)
	}))
}

func TestABinForgetsALinkThatWasLost(t *testing.T) {
	s := newStore(t)
	check(t, s.Update(func(tx *Tx) error {
		tx.PutLink(&pb.Link{Code: "lost", Position: 1, Deleted: true, Binned: &pb.Binned{Link: &pb.Link{Account: "red"}, DeletedAt: 5}})
		tx.delete(append(appendLinkPrefix(nil, 0, []byte("lost")), "lost"...))
		tx.delete(numbered(listPrefix("", ""), 1))
		tx.PutProgress(&pb.Progress{LastPosition: 1})
		return nil
	}))
	_, err := s.TombstoneLostLinks()
	check(t, err)
	// Reading fails if a reference leads nowhere.
	check(t, s.Read(func(view *View) {
		if left := slices.Concat(slices.Collect(view.Bin("red", BinPlace{})), slices.Collect(view.BinnedBefore(9))); left != nil {
			t.Errorf("the bins still have %v", left)
		}
	}))
}
