package store

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"strings"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

// indexKeys returns the keys under which a link is listed.
func indexKeys(stored *pb.Link) (keys [][]byte) {
	if stored.Deleted {
		return nil
	}
	keys = append(keys, numbered(listPrefix(stored.Account, ""), stored.Position))
	for _, tag := range stored.Tags {
		keys = append(keys, numbered(listPrefix(stored.Account, tag), stored.Position))
	}
	if stored.ExpiresAt != 0 {
		keys = append(keys, numbered(numbered([]byte{kindExpiring}, uint64(stored.ExpiresAt)), stored.Position))
	}
	return keys
}

// Unlist takes a link, as it is stored, out of every list.
func (t *Tx) Unlist(stored *pb.Link) {
	for _, key := range indexKeys(stored) {
		t.delete(key)
	}
}

// Link returns the link with a code, or nil if there is none or it was deleted.
// Unlike a visitor's path, the code may have nothing glued on.
func (v *View) Link(domain uint32, code string) *pb.Link {
	var path link.Path
	if !path.Set(code) {
		return nil
	}
	if found := v.Lookup(domain, &path).Link; found != nil && !found.Deleted && strings.EqualFold(found.Code, code) {
		return found
	}
	return nil
}

// referred yields the links that an index's values refer to.
func (v *View) referred(index iter.Seq2[[]byte, []byte]) iter.Seq[*pb.Link] {
	return func(yield func(*pb.Link) bool) {
		for key, reference := range index {
			domain, size := binary.Uvarint(reference)
			if size <= 0 {
				v.fail(fmt.Errorf("index entry %q is damaged", key))
				return
			}
			// The link may have been deleted since the index was opened.
			if found := v.Link(uint32(domain), string(reference[size:])); found != nil && !yield(found) {
				return
			}
		}
	}
}

// Links yields an account's links, or those with a tag, newest first. If before is not zero, it starts below that position.
func (v *View) Links(account, tag string, before uint64) iter.Seq[*pb.Link] {
	return v.referred(v.backward(listPrefix(account, tag), numbered(listPrefix(account, tag), cmp.Or(before, math.MaxUint64))))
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

// Event returns an entry of the audit trail, or nil. Their ids count from 1, without gaps.
func (v *View) Event(id uint64) *pb.Event { return get[pb.Event](v, numbered([]byte{kindEvent}, id)) }

// Accounts returns every account, ordered by name.
func (v *View) Accounts() []*pb.Account { return all[pb.Account](v, kindAccount) }

func keyID(apiKey *pb.Key) []byte { return key(kindKeyID, apiKey.Account+"\x00"+apiKey.ID()) }

// Keys returns an account's API keys, ordered by id.
func (v *View) Keys(account string) (keys []*pb.Key) {
	for _, hash := range v.between(key(kindKeyID, account+"\x00"), key(kindKeyID, account+"\x01")) {
		if found := v.Key(hash); found != nil {
			keys = append(keys, found)
		}
	}
	return keys
}

// PutKey stores an API key.
func (t *Tx) PutKey(apiKey *pb.Key) {
	t.put(key(kindKey, apiKey.Hash), apiKey)
	t.PutEntry(keyID(apiKey), apiKey.Hash)
}

// DeleteKey deletes an API key.
func (t *Tx) DeleteKey(apiKey *pb.Key) {
	t.delete(key(kindKey, apiKey.Hash))
	t.delete(keyID(apiKey))
}
