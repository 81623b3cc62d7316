package store

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
	"github.com/skifflinks/skiff/rangealloc"
)

func TestLostLinksBecomeTombstones(t *testing.T) {
	s := newStore(t)
	check(t, s.Update(func(tx *Tx) error {
		codes := []string{"kept", "listed", "emptied", "unknown"}
		for i, code := range codes {
			stored := &pb.Link{Code: code, Position: uint64(i + 1), Account: "red", Tags: []string{"t"}, ExpiresAt: 5}
			tx.PutLink(stored)
			tx.PutImported([]byte(code), stored)
			record := append(appendLinkPrefix(nil, 0, []byte(code)), code...)
			switch code {
			case "listed":
				tx.delete(record)
			case "emptied":
				tx.PutEntry(record, nil)
			case "unknown":
				tx.delete(record)
				tx.Unlist(stored)
			}
		}
		tx.PutProgress(&pb.Progress{LastPosition: uint64(len(codes))})
		return nil
	}))
	unknown, err := s.TombstoneLostLinks()
	check(t, err)
	if unknown != 1 {
		t.Errorf("%d codes are unknown, want 1", unknown)
	}

	// Reading fails if a reference leads nowhere.
	check(t, s.Read(func(view *View) {
		expect := func(what string, links []*pb.Link, want string) {
			var got []string
			for _, l := range links {
				if l != nil {
					got = append(got, fmt.Sprint(l.Code, ":", l.Deleted))
				}
			}
			if strings.Join(got, " ") != want {
				t.Errorf("%s are %v, want %s", what, got, want)
			}
		}
		visit := func(code string) *pb.Link {
			var path link.Path
			path.Set(code)
			return view.Lookup(0, &path)
		}
		expect("the visited links", []*pb.Link{visit("listed"), visit("unknown"), visit("4")}, "listed:true")
		expect("the tag's links", slices.Collect(view.OldestLinks([]List{{"red", "t"}}, 0, 9)), "kept:false")
		expect("the expired links", slices.Collect(view.ExpiredLinks(6)), "kept:false")
		expect("the exported links", slices.Collect(view.OldestLinks([]List{{Account: "red"}, {}}, 0, 9)),
			"kept:false listed:true emptied:true")
		expect("the imported links", []*pb.Link{view.Imported([]byte("listed")), view.Imported([]byte("unknown"))},
			"listed:true")
		var census Census
		for key, value := range view.Entries() {
			census.Add(key, value)
		}
		if census.Links != 4 {
			t.Errorf("a later backup would hold %d of 4 links", census.Links)
		}
	}))
}

func TestALostNumberedLinkKeepsItsCodeTaken(t *testing.T) {
	s := newStore(t)
	settings := &pb.Settings{CodeKey: make([]byte, rangealloc.KeySize), CodeAlphabet: rangealloc.Base62, CodeLength: 7}
	codes, err := rangealloc.NewCodes(settings.CodeKey, settings.CodeAlphabet, 7)
	check(t, err, s.Update(func(tx *Tx) error {
		tx.PutSettings(settings)
		for number := range uint64(2) {
			if !tx.AppendLink(&pb.Link{Code: codes.Code(number), Position: number + 1, Account: "red"}) {
				return fmt.Errorf("number %d was refused", number)
			}
		}
		tx.delete(appendNumberKey(nil, 1))
		tx.PutProgress(&pb.Progress{LastPosition: 2})
		return nil
	}))
	unknown, err := s.TombstoneLostLinks()
	check(t, err, s.Read(func(view *View) {
		var path link.Path
		path.Set(codes.Code(1))
		if lost := view.Lookup(0, &path); unknown != 0 || !lost.GetDeleted() || view.Link(0, codes.Code(0)) == nil {
			t.Errorf("%d codes are unknown, and the lost one leads to %v", unknown, lost)
		}
	}))
}
