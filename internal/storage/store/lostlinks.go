package store

import (
	"errors"
	"fmt"
	"math"

	"github.com/bits-and-blooms/bitset"

	"github.com/skifflinks/skiff/internal/pb"
)

const (
	// noDomain holds the tombstones of links whose codes are unknown. No cluster has so many domains.
	noDomain = math.MaxUint32
	// repairsPerUpdate bounds the memory of one transaction.
	repairsPerUpdate = 1000
	positionSize     = 8
)

// TombstoneLostLinks makes a state that lacks the records of some links consistent again, by turning those into deleted
// links. It returns how many of them have unknown codes. Nothing else may be using the store.
//
// The lists refer to a link by its code or its number, so where they still have it, the code stays taken for good. A link that they
// lack too gets a tombstone that no path leads to, so that a Census of the state adds up from now on.
func (s *Store) TombstoneLostLinks() (unknown uint64, err error) {
	r := &repair{store: s}
	// Each step reads what those before it have written.
	for _, step := range []func(*View){r.findHeld, r.tombstoneListed, r.forgetNotes, r.tombstoneUnknown, r.dropIndex} {
		readErr := s.Read(step)
		r.flush()
		if err := errors.Join(readErr, r.err); err != nil {
			return 0, err
		}
	}
	return r.unknown, nil
}

// repair is one run of TombstoneLostLinks.
type repair struct {
	store *Store
	// held has the positions of the links whose records survived, and listed those of the lost ones that a list names.
	held, listed bitset.BitSet
	unknown      uint64

	changes []func(*Tx)
	err     error
}

func (r *repair) findHeld(view *View) {
	last := view.Progress().LastPosition
	for _, kind := range []byte{kindNumbered, kindLink} {
		for key, value := range view.between([]byte{kind}, []byte{kind + 1}) {
			if position := positionOf(value); position != 0 && position <= last {
				r.held.Set(uint(position))
			} else {
				r.delete(key)
			}
		}
	}
}

func (r *repair) tombstoneListed(view *View) {
	for _, kind := range []byte{kindListed, kindExpiring, kindBinned} {
		for key, value := range view.between([]byte{kind}, []byte{kind + 1}) {
			if len(key) <= positionSize {
				view.fail(fmt.Errorf("the key %q is damaged", key))
				return
			}
			position := positionInKey(key)
			if r.held.Test(uint(position)) {
				continue
			}
			r.delete(key)
			if home, ok := parseReference(value); ok {
				r.listed.Set(uint(position))
				tombstone := &pb.Link{Domain: home.domain, Code: home.code, Position: position, Deleted: true}
				r.change(func(tx *Tx) { tx.putLinkAt(home, tombstone) })
			}
		}
	}
}

// forgetNotes removes the notes of imported rows and reused drafts that lead to no link, since following one would fail.
func (r *repair) forgetNotes(view *View) {
	for _, kind := range []byte{kindImported, kindReused} {
		for key, value := range view.between([]byte{kind}, []byte{kind + 1}) {
			if home, ok := parseReference(value); !ok || view.linkAt(home) == nil {
				r.delete(key)
			}
		}
	}
}

func (r *repair) tombstoneUnknown(view *View) {
	last := view.Progress().LastPosition
	for position := uint64(1); position <= last; position++ {
		if r.held.Test(uint(position)) || r.listed.Test(uint(position)) {
			continue
		}
		r.unknown++
		code := fmt.Sprint(position)
		key := append(appendLinkPrefix(nil, noDomain, []byte(code)), code...)
		r.change(func(tx *Tx) { tx.put(key, &pb.Link{Position: position, Deleted: true}) })
	}
}

// dropIndex has the search index built again, since the notes of edits may be lost too.
func (r *repair) dropIndex(*View) { r.delete([]byte{kindIndexed}) }

func (r *repair) delete(key []byte) {
	kept := string(key)
	r.change(func(tx *Tx) { tx.delete([]byte(kept)) })
}

func (r *repair) change(change func(*Tx)) {
	r.changes = append(r.changes, change)
	if len(r.changes) == repairsPerUpdate {
		r.flush()
	}
}

func (r *repair) flush() {
	if r.err == nil {
		r.err = r.store.Update(func(tx *Tx) error {
			for _, change := range r.changes {
				change(tx)
			}
			return r.store.DiskError()
		})
	}
	r.changes = r.changes[:0]
}
