package store

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

// A link has one record for good, under its name or under the number of its generated code. Nodes use their numbers
// in order, so numbered links are appended, and lie in tables that nothing has to be merged into.

// home says where a link's record is. Lists hold it as a reference: the domain as a varint,
// and then the code, or else a zero byte and the number as a varint.
type home struct {
	domain uint32
	// code is "" for a numbered link.
	code   string
	number uint64
}

func (h home) appendReference(to []byte) []byte {
	to = binary.AppendUvarint(to, uint64(h.domain))
	if h.code == "" {
		return binary.AppendUvarint(append(to, 0), h.number)
	}
	return append(to, h.code...)
}

func parseReference(reference []byte) (_ home, ok bool) {
	domain, size := binary.Uvarint(reference)
	if size <= 0 || size == len(reference) {
		return home{}, false
	}
	rest := reference[size:]
	if rest[0] != 0 {
		return home{domain: uint32(domain), code: string(rest)}, true
	}
	number, size := binary.Uvarint(rest[1:])
	return home{domain: uint32(domain), number: number}, size > 0
}

// homeOf returns where a link is stored or, if it is not, where its name would put it.
func (v *View) homeOf(stored *pb.Link) home {
	if number, ok := v.usedNumberOf([]byte(stored.Code)); ok {
		if found := v.numberedLink(number); found != nil && found.Position == stored.Position {
			return home{domain: stored.Domain, number: number}
		}
	}
	return home{domain: stored.Domain, code: stored.Code}
}

// numberedLink returns a record without its code, or nil.
func (v *View) numberedLink(number uint64) *pb.Link {
	return get[pb.Link](v, appendNumberKey(make([]byte, 0, 1+numberDigits), number))
}

// generated returns the numbered link with exactly a code, or nil.
func (v *View) generated(domain uint32, code []byte) *pb.Link {
	number, ok := v.usedNumberOf(code)
	if !ok {
		return nil
	}
	found := v.numberedLink(number)
	if found == nil || found.Domain != domain {
		return nil
	}
	found.Code = string(code)
	return found
}

// Lookup returns the oldest link that a path leads to, or nil.
func (v *View) Lookup(domain uint32, path *link.Path) (oldest *pb.Link) {
	code := appendBareCode(make([]byte, 0, longestNumbered+1), path)
	if leads, _ := path.Match(code, false); leads {
		oldest = v.generated(domain, code)
	}
	if oldest != nil && bytes.Equal(code, path.Text()) {
		return oldest // a link always has its own path
	}
	prefix := appendLinkPrefix(make([]byte, 0, 32), domain, path.Skeleton())
	if !v.names.mayHave(prefix) {
		return oldest
	}
	for key, value := range v.withPrefix(prefix) {
		candidate, code := decode[pb.Link](v, key, value), key[len(prefix):]
		leads, _ := path.Match(code, candidate.AnyCase)
		if leads && (oldest == nil || candidate.Position < oldest.Position) {
			candidate.Domain, candidate.Code = domain, string(code)
			oldest = candidate
		}
	}
	return oldest
}

// Alike yields the links with a path's skeleton. No other read of the view may come between two of them.
func (v *View) Alike(domain uint32, path *link.Path) iter.Seq[*pb.Link] {
	return func(yield func(*pb.Link) bool) {
		skeleton := path.Skeleton()
		prefix := appendLinkPrefix(make([]byte, 0, 32), domain, skeleton)
		for key, value := range v.withPrefix(prefix) {
			alike := decode[pb.Link](v, key, value)
			alike.Domain, alike.Code = domain, string(key[len(prefix):])
			if !yield(alike) {
				return
			}
		}
		if len(skeleton) > longestNumbered {
			return
		}
		more := true
		eachSpelling(bytes.Clone(skeleton), 0, func(code []byte) {
			if alike := v.generated(domain, code); alike != nil {
				more = more && yield(alike)
			}
		})
	}
}

// OldestAlike returns the position of the oldest link with a path's skeleton, or zero if that is unused.
func (v *View) OldestAlike(domain uint32, path *link.Path) (oldest uint64) {
	for alike := range v.Alike(domain, path) {
		if oldest == 0 || alike.Position < oldest {
			oldest = alike.Position
		}
	}
	return oldest
}

// HasNamedLinks reports whether any link of a domain, even a deleted one, is stored under its name.
func (v *View) HasNamedLinks(domain uint32) bool {
	prefix := binary.AppendUvarint([]byte{kindLink}, uint64(domain)+1)
	end := bytes.Clone(prefix)
	end[len(end)-1]++ // the last byte of a varint is below 0x80
	for range v.between(prefix, end) {
		return true
	}
	return false
}

// HasLinksBeneath reports whether the skeleton of any link of a domain is a path's, a slash and more.
func (v *View) HasLinksBeneath(domain uint32, path *link.Path) bool {
	prefix := appendLinkPrefix(nil, domain, path.Skeleton())
	end := bytes.Clone(prefix)
	prefix[len(prefix)-1], end[len(end)-1] = '/', '/'+1
	for range v.between(prefix, end) {
		return true
	}
	return false
}

// eachSpelling visits a code with its letters from an index on in every combination of cases.
func eachSpelling(code []byte, from int, visit func(code []byte)) {
	visit(code)
	for i := from; i < len(code); i++ {
		if isLetter(code[i]) {
			code[i] ^= 0x20
			eachSpelling(code, i+1, visit)
			code[i] ^= 0x20
		}
	}
}

// Link returns the link with a code, or nil if there is none or it was deleted.
// Unlike a visitor's path, the code may have nothing glued on.
func (v *View) Link(domain uint32, code string) *pb.Link {
	if found := v.Record(domain, code); !found.GetDeleted() {
		return found
	}
	return nil
}

// Record is Link that also returns a tombstone.
func (v *View) Record(domain uint32, code string) *pb.Link {
	var path link.Path
	if !path.Set(code) {
		return nil
	}
	if found := v.Lookup(domain, &path); found != nil && strings.EqualFold(found.Code, code) {
		return found
	}
	return nil
}

// follow returns the link that a reference names, even if it is deleted.
func (v *View) follow(reference []byte) *pb.Link {
	v.admission.Yield()
	if home, ok := parseReference(reference); ok {
		if found := v.linkAt(home); found != nil {
			return found
		}
	}
	v.failRead(fmt.Errorf("the reference %q is damaged", reference))
	return nil
}

func (v *View) linkAt(h home) *pb.Link {
	if h.code != "" {
		var path link.Path
		if !path.Set(h.code) {
			return nil
		}
		return v.Lookup(h.domain, &path) // a link always has its own path
	}
	codes := v.codes()
	if codes == nil || !v.seekNumber(h.number) {
		return nil
	}
	found := decode[pb.Link](v, v.follower.Key(), v.follower.Value())
	found.Code = codes.Code(h.number)
	return found
}

// seekNumber moves the follower to a link. Neighbours in a list are mostly neighbours by number, and then need no seek.
func (v *View) seekNumber(number uint64) (found bool) {
	if v.follower == nil {
		var err error
		if v.follower, err = v.reader.NewIter(kindBounds(kindNumbered)); err != nil {
			v.fail(err)
			return false
		}
	}
	switch links := v.follower; {
	case links.Valid() && numberInKey(links.Key()) == number+1:
		found = links.Prev()
	case links.Valid() && numberInKey(links.Key()) == number-1:
		found = links.Next()
	default:
		found = links.SeekGE(appendNumberKey(nil, number))
	}
	v.failRead(v.follower.Error())
	return found && numberInKey(v.follower.Key()) == number
}

// dropFollower is for after a write, which the follower would not see.
func (v *View) dropFollower() {
	if v.follower != nil {
		v.failRead(v.follower.Close())
		v.follower = nil
	}
}

// AppendLink stores a new link under the number of its code. It reports false, and stores nothing,
// if the link cannot have that place.
func (t *Tx) AppendLink(created *pb.Link) bool {
	number, ok := t.numberOf([]byte(created.Code))
	if !ok || created.AnyCase || t.pageOf(number).has(number) && t.numberedLink(number) != nil {
		return false
	}
	t.putLinkAt(home{domain: created.Domain, number: number}, created)
	return true
}

// PutLink stores a link where it is, or a new one under its name, which must be one that link.Path accepts, and lists it.
// To change what a link is listed by, Unlist it first.
func (t *Tx) PutLink(stored *pb.Link) { t.putLinkAt(t.homeOf(stored), stored) }

// PutRecord stores a link whose account, tags and expiry have not changed. It leaves the lists alone, since a write
// into the middle of one has that compacted again.
func (t *Tx) PutRecord(stored *pb.Link) { t.putRecordAt(t.homeOf(stored), stored) }

// Retag stores a link of which nothing that it is listed by has changed but its tags. It touches only their lists.
func (t *Tx) Retag(stored, changed *pb.Link) {
	h := t.homeOf(stored)
	t.putRecordAt(h, changed)
	for _, tag := range stored.Tags {
		if !slices.Contains(changed.Tags, tag) {
			t.delete(numbered(listPrefix(stored.Account, tag), stored.Position))
		}
	}
	for _, tag := range changed.Tags {
		if !slices.Contains(stored.Tags, tag) {
			t.PutEntry(numbered(listPrefix(stored.Account, tag), stored.Position), h.appendReference(nil))
		}
	}
}

func (t *Tx) putLinkAt(h home, stored *pb.Link) {
	t.putRecordAt(h, stored)
	t.scratch = h.appendReference(t.scratch[:0])
	for key := range t.indexKeys(stored) {
		t.PutEntry(key, t.scratch)
	}
}

// putRecordAt leaves out of the value what the key says.
func (t *Tx) putRecordAt(h home, stored *pb.Link) {
	domain, code := stored.Domain, stored.Code
	switch {
	case h.code == "":
		t.key = appendNumberKey(t.key[:0], h.number)
	case t.path.Set(code):
		t.key = append(appendLinkPrefix(t.key[:0], domain, t.path.Skeleton()), code...)
		stored.Domain = 0
	default:
		t.fail(fmt.Errorf("%q cannot be a code", code))
		return
	}
	stored.Code = ""
	t.put(t.key, stored)
	stored.Domain, stored.Code = domain, code
}

// PutImported notes which link a row without a code became.
func (t *Tx) PutImported(hash []byte, stored *pb.Link) { t.putNote(key(kindImported, hash), stored) }

// Imported returns the link that a row without a code became, even if it is deleted, or nil.
func (v *View) Imported(hash []byte) *pb.Link { return v.noted(key(kindImported, hash)) }

// PutReused notes which link a create that may reuse one has got.
func (t *Tx) PutReused(hash []byte, stored *pb.Link) { t.putNote(key(kindReused, hash), stored) }

// Reused returns the link that was last noted for such a create, however it has changed since, or nil.
func (v *View) Reused(hash []byte) *pb.Link { return v.noted(key(kindReused, hash)) }

func (t *Tx) putNote(key []byte, stored *pb.Link) {
	t.PutEntry(key, t.homeOf(stored).appendReference(nil))
}

func (v *View) noted(key []byte) *pb.Link {
	reference, found := v.probe(key)
	if !found {
		return nil
	}
	reference = bytes.Clone(reference)
	v.dropFollower() // it may be older than the note
	return v.follow(reference)
}
