package store

import (
	"bytes"
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/cockroachdb/pebble/v2"
)

// List names the links of an account, or with a tag those of them that have it in exactly that spelling.
type List struct{ Account, Tag string }

// listHead is the newest entry of a list that a merge has not passed.
type listHead struct {
	prefix    []byte
	position  uint64
	reference []byte
}

// listHeads are in order, newest first.
type listHeads []*listHead

// merged is the index behind LinksAmong for several lists. It has one iterator, and so seeks at each step.
func (v *View) merged(lists []List, before uint64, skipTo func(uint64) uint64) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, reference []byte) bool) {
		entries, err := v.reader.NewIter(kindBounds(kindListed))
		if err != nil {
			v.fail(err)
			return
		}
		defer func() { v.failRead(entries.Close()) }()
		heads := make(listHeads, len(lists))
		for i, list := range lists {
			heads[i] = &listHead{prefix: slices.Clip(listPrefix(list.Account, list.Tag)), position: math.MaxUint64}
		}
		for len(heads) > 0 {
			for heads[0].position >= before {
				v.step()
				heads[0].seekBelow(entries, before)
				heads.sink()
			}
			newest := heads[0]
			if newest.position == 0 {
				return
			}
			wanted := skipTo(newest.position)
			before = min(wanted+1, newest.position)
			if wanted == 0 || wanted == newest.position && !yield(nil, newest.reference) {
				return
			}
		}
	}
}

// seekBelow leaves the position zero at the end of the list.
func (h *listHead) seekBelow(entries *pebble.Iterator, before uint64) {
	h.position = 0
	if entries.SeekLT(numbered(h.prefix, before)) && bytes.HasPrefix(entries.Key(), h.prefix) {
		h.position = positionInKey(entries.Key())
		h.reference = append(h.reference[:0], entries.Value()...)
	}
}

// sink moves the first head to its place, after its position has fallen.
func (h listHeads) sink() {
	first := h[0]
	isNewer := func(other *listHead, position uint64) int { return cmp.Compare(position, other.position) }
	place, _ := slices.BinarySearchFunc(h[1:], first.position, isNewer)
	copy(h, h[1:place+1])
	h[place] = first
}
