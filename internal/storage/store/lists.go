package store

import (
	"cmp"
	"encoding/binary"
	"iter"
	"math"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/skifflinks/skiff/internal/pb"
)

// indexKeys yields the keys under which a link is listed. Each is valid until the next.
func (t *Tx) indexKeys(stored *pb.Link) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		positioned := func(prefix []byte) bool {
			t.key = numbered(prefix, stored.Position)
			return yield(t.key)
		}
		more := positioned(appendListPrefix(t.key[:0], stored.Account, ""))
		for _, tag := range stored.Tags {
			more = more && positioned(appendListPrefix(t.key[:0], stored.Account, tag))
		}
		if more && stored.ExpiresAt != 0 {
			more = positioned(numbered(append(t.key[:0], kindExpiring), uint64(stored.ExpiresAt)))
		}
		if binned := stored.Binned; binned != nil {
			for _, account := range []string{binned.Link.GetAccount(), ""} {
				more = more && yield(binKey(account, BinPlace{binned.DeletedAt, stored.Position}))
			}
		}
	}
}

// Unlist takes a link, as it is stored, out of every list.
func (t *Tx) Unlist(stored *pb.Link) {
	for key := range t.indexKeys(stored) {
		t.delete(key)
	}
}

// referred yields the links that an index's values refer to.
func (v *View) referred(index iter.Seq2[[]byte, []byte]) iter.Seq[*pb.Link] {
	return v.referredIf(index, func(found *pb.Link) bool { return !found.Deleted })
}

// referredIf leaves out the links that no longer belong, since they were deleted or restored after the index was opened.
func (v *View) referredIf(index iter.Seq2[[]byte, []byte], belongs func(*pb.Link) bool) iter.Seq[*pb.Link] {
	return func(yield func(*pb.Link) bool) {
		v.catchUp()
		for _, reference := range index {
			if found := v.follow(reference); found == nil || belongs(found) && !yield(found) {
				return
			}
		}
	}
}

// LinkAt returns the link at a position if it is the account's, or nil.
func (v *View) LinkAt(account string, position uint64) *pb.Link {
	for found := range v.referred(v.between(numbered(listPrefix(account, ""), position), numbered(listPrefix(account, ""), position+1))) {
		return found
	}
	return nil
}

// TombstoneAt returns what is left of the deleted link at a position, or nil.
func (v *View) TombstoneAt(position uint64) *pb.Link {
	listed := v.between(numbered(listPrefix("", ""), position), numbered(listPrefix("", ""), position+1))
	for found := range v.referredIf(listed, (*pb.Link).GetDeleted) {
		return found
	}
	return nil
}

// OldestLinks yields up to limit links of some lists, each once, in
// order from a position on. The account "" has the deleted links, and any other may be deleted too.
func (v *View) OldestLinks(lists []List, from uint64, limit int) iter.Seq[*pb.Link] {
	type listed struct {
		position  uint64
		reference []byte
	}
	var oldest []listed
	before := uint64(math.MaxUint64)
	for _, list := range lists {
		room := limit
		prefix := slices.Clip(listPrefix(list.Account, list.Tag))
		for key, reference := range v.between(numbered(prefix, from), numbered(prefix, max(from, before))) {
			oldest = append(oldest, listed{positionInKey(key), slices.Clone(reference)})
			if room--; room == 0 {
				break
			}
		}
		slices.SortFunc(oldest, func(a, b listed) int { return cmp.Compare(a.position, b.position) })
		oldest = slices.CompactFunc(oldest, func(a, b listed) bool { return a.position == b.position })
		if len(oldest) >= limit {
			oldest, before = oldest[:limit], oldest[limit-1].position
		}
	}
	return func(yield func(*pb.Link) bool) {
		v.catchUp()
		for _, entry := range oldest {
			if found := v.follow(entry.reference); found == nil || !yield(found) {
				return
			}
		}
	}
}

// LinksBetween yields the links from one position up to but not including another, account by account.
func (v *View) LinksBetween(from, to uint64) iter.Seq[*pb.Link] {
	return v.referred(func(yield func(key, reference []byte) bool) {
		for _, account := range v.Accounts() {
			for key, reference := range v.between(numbered(listPrefix(account.Name, ""), from), numbered(listPrefix(account.Name, ""), max(from, to))) {
				if !yield(key, reference) {
					return
				}
			}
		}
	})
}

// Links yields an account's links, or those with a tag, newest first. If before is not zero, it starts below that position.
func (v *View) Links(account, tag string, before uint64) iter.Seq[*pb.Link] {
	return v.referred(v.backward(listPrefix(account, tag), numbered(listPrefix(account, tag), cmp.Or(before, math.MaxUint64))))
}

// LinksAmong is Links for some positions of some lists, each once. It asks skipTo about each position that it comes to, and reads the link
// there if it gets the same back. Otherwise it goes on from the lower one that it got, and ends at zero.
func (v *View) LinksAmong(lists []List, before uint64, skipTo func(position uint64) uint64) iter.Seq[*pb.Link] {
	before = cmp.Or(before, math.MaxUint64)
	if len(lists) != 1 {
		return v.referred(v.merged(lists, before, skipTo))
	}
	return v.referred(func(yield func(key, reference []byte) bool) {
		prefix := listPrefix(lists[0].Account, lists[0].Tag)
		end := numbered(slices.Clip(prefix), before)
		list, err := v.reader.NewIter(&pebble.IterOptions{LowerBound: prefix, UpperBound: end})
		if err != nil {
			v.fail(err)
			return
		}
		defer func() { v.failRead(list.Close()) }()
		for ok := list.Last(); ok; {
			position := positionInKey(list.Key())
			switch wanted := skipTo(position); wanted {
			case 0:
				return
			case position:
				ok = yield(list.Key(), list.Value()) && list.Prev()
			default:
				ok = list.SeekLT(numbered(slices.Clip(prefix), wanted+1))
			}
		}
	})
}

func positionInKey(listKey []byte) uint64 {
	return binary.BigEndian.Uint64(listKey[len(listKey)-positionSize:])
}

// ExpiredLinks yields the links that expired before a time.
func (v *View) ExpiredLinks(before int64) iter.Seq[*pb.Link] {
	return v.referred(v.between([]byte{kindExpiring}, numbered([]byte{kindExpiring}, uint64(max(before, 0)))))
}

func (v *View) oldReceipts(before int64) iter.Seq2[[]byte, []byte] {
	return v.between([]byte{kindAging}, numbered([]byte{kindAging}, uint64(max(before, 0))))
}

// HasOldReceipts reports whether any receipt ages from before a time.
func (v *View) HasOldReceipts(before int64) bool {
	for range v.oldReceipts(before) {
		return true
	}
	return false
}

// DeleteOldReceipts deletes up to limit receipts that age from before a time.
func (t *Tx) DeleteOldReceipts(before int64, limit int) {
	for aging := range t.oldReceipts(before) {
		t.delete(key(kindReceipt, aging[min(len(aging), 9):]))
		t.delete(aging)
		if limit--; limit == 0 {
			return
		}
	}
}

// PutEvent adds to the audit trail.
func (t *Tx) PutEvent(event *pb.Event) { t.put(numbered([]byte{kindEvent}, event.Id), event) }

// DeleteEvent removes an entry of the audit trail.
func (t *Tx) DeleteEvent(id uint64) { t.delete(numbered([]byte{kindEvent}, id)) }

// Event returns an entry of the audit trail, or nil. Their ids follow Progress.LastSweptEvent without gaps.
func (v *View) Event(id uint64) *pb.Event { return get[pb.Event](v, numbered([]byte{kindEvent}, id)) }

// Accounts returns every account, ordered by name.
func (v *View) Accounts() []*pb.Account { return all[pb.Account](v, kindAccount) }
