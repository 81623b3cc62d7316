package store

import (
	"cmp"
	"encoding/binary"
	"iter"
	"math"

	"github.com/skifflinks/skiff/internal/pb"
)

func revisionKey(position uint64, number uint32) []byte {
	return binary.BigEndian.AppendUint32(numbered([]byte{kindRevision}, position), number)
}

// PutRevision adds to the history of the link at a position.
func (t *Tx) PutRevision(position uint64, number uint32, revision *pb.Revision) {
	t.put(revisionKey(position, number), revision)
}

// DeleteRevision removes an entry of a link's history.
func (t *Tx) DeleteRevision(position uint64, number uint32) { t.delete(revisionKey(position, number)) }

// Revision returns an entry of a link's history, or nil.
func (v *View) Revision(position uint64, number uint32) *pb.Revision {
	return get[pb.Revision](v, revisionKey(position, number))
}

// BinPlace orders the links of a bin.
type BinPlace struct {
	DeletedAt int64
	Position  uint64
}

// binKey lists a tombstone in its account's bin. The bin of the account "" has those of all.
func binKey(account string, place BinPlace) []byte {
	return numbered(numbered(append(key(kindBinned, account), 0), uint64(place.DeletedAt)), place.Position)
}

// Bin yields the tombstones in an account's bin, latest first. If before is not zero, it starts below that place.
func (v *View) Bin(account string, before BinPlace) iter.Seq[*pb.Link] {
	before.DeletedAt = cmp.Or(before.DeletedAt, math.MaxInt64)
	return v.binned(v.backward(binKey(account, BinPlace{}), binKey(account, before)))
}

// BinnedBefore yields the tombstones of all bins that were deleted before a time.
func (v *View) BinnedBefore(deletedAt int64) iter.Seq[*pb.Link] {
	return v.binned(v.between(binKey("", BinPlace{}), binKey("", BinPlace{DeletedAt: max(deletedAt, 0)})))
}

func (v *View) binned(index iter.Seq2[[]byte, []byte]) iter.Seq[*pb.Link] {
	return v.referredIf(index, func(found *pb.Link) bool { return found.Binned != nil })
}
