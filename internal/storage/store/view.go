package store

import (
	"bytes"
	"errors"
	"fmt"
	"iter"

	"github.com/cockroachdb/pebble/v2"
	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/admission"
	"github.com/skifflinks/skiff/internal/pb"
)

// View reads records. A read that fails gives "absent", and the error comes
// from the call that made the View, so nothing read may be used before that
// call has returned. A View is for one goroutine.
type View struct {
	admission *admission.Controller
	steps     int

	reader    pebble.Reader
	numbering *numbering
	names     *nameFilter
	seeker    *pebble.Iterator
	// follower reads the numbered links that a list refers to.
	follower *pebble.Iterator
	// indexes are those of each Index.
	indexes []*pebble.Iterator
	// inverted is the latest code whose number was worked out. A create asks several times.
	inverted inversion
	// stale is set by a write that the seeker has not seen.
	stale bool
	err   error
}

func (v *View) fail(err error) {
	if v.err == nil {
		v.err = err
	}
}

// failRead takes an error from reading what is stored.
func (v *View) failRead(err error) { v.fail(asDamage(err, Unreadable)) }

func (v *View) close() error {
	v.catchUp()
	for _, open := range v.indexes {
		v.failRead(open.Close())
	}
	v.indexes = nil
	return v.err
}

// catchUp has later reads see every commit so far. An iterator sees only those from before it was opened.
func (v *View) catchUp() {
	for _, open := range []*pebble.Iterator{v.seeker, v.follower} {
		if open != nil {
			v.failRead(open.Close())
		}
	}
	v.seeker, v.follower = nil, nil
}

// withPrefix yields the entries from a key on, for as long as they have its
// Bloom filter prefix. It is the cheapest way to learn that there are none.
func (v *View) withPrefix(from []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		if v.seeker == nil {
			var err error
			if v.seeker, err = v.reader.NewIter(&pebble.IterOptions{UseL6Filters: true}); err != nil {
				v.fail(err)
				return
			}
		} else if v.stale {
			v.seeker.SetOptions(&pebble.IterOptions{UseL6Filters: true})
		}
		v.stale = false
		for ok := v.seeker.SeekPrefixGE(from); ok && yield(v.seeker.Key(), v.seeker.Value()); {
			ok = v.seeker.Next()
		}
		v.failRead(v.seeker.Error())
	}
}

// between yields the entries from lower up to but not including upper. A nil bound is open.
func (v *View) between(lower, upper []byte) iter.Seq2[[]byte, []byte] {
	return v.walk(lower, upper, (*pebble.Iterator).First, (*pebble.Iterator).Next)
}

// backward is between in reverse.
func (v *View) backward(lower, upper []byte) iter.Seq2[[]byte, []byte] {
	return v.walk(lower, upper, (*pebble.Iterator).Last, (*pebble.Iterator).Prev)
}

func (v *View) walk(lower, upper []byte, start, step func(*pebble.Iterator) bool) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		entries, err := v.reader.NewIter(&pebble.IterOptions{LowerBound: lower, UpperBound: upper})
		if err != nil {
			v.fail(err)
			return
		}
		defer func() { v.failRead(entries.Close()) }()
		for ok := start(entries); ok && yield(entries.Key(), entries.Value()); {
			v.step()
			ok = step(entries)
		}
	}
}

// record is a pointer to a stored message of type R.
type record[R any] interface {
	*R
	proto.Message
}

func decode[R any, P record[R]](v *View, key, value []byte) P {
	decoded := P(new(R))
	if err := proto.Unmarshal(value, decoded); err != nil {
		v.failRead(fmt.Errorf("record %q is damaged: %w", key, err))
	}
	return decoded
}

// value calls use if a key exists.
func (v *View) value(key []byte, use func(value []byte)) {
	value, closer, err := v.reader.Get(key)
	if err != nil {
		if !errors.Is(err, pebble.ErrNotFound) {
			v.failRead(err)
		}
		return
	}
	defer func() { v.fail(closer.Close()) }()
	use(value)
}

func get[R any, P record[R]](v *View, key []byte) (found P) {
	v.value(key, func(value []byte) { found = decode[R, P](v, key, value) })
	return found
}

func all[R any, P record[R]](v *View, kind byte) []P {
	var records []P
	for key, value := range v.between([]byte{kind}, []byte{kind + 1}) {
		records = append(records, decode[R, P](v, key, value))
	}
	return records
}

// Progress returns how much of the log the state reflects. It is never nil.
func (v *View) Progress() *pb.Progress {
	if progress := get[pb.Progress](v, progressKey()); progress != nil {
		return progress
	}
	return &pb.Progress{}
}

// Account returns an account, or nil.
func (v *View) Account(name string) *pb.Account { return get[pb.Account](v, key(kindAccount, name)) }

// Members returns every node that is or was a member, ordered by id.
func (v *View) Members() []*pb.Member { return all[pb.Member](v, kindMember) }

// Member returns a node that is or was a member, or nil.
func (v *View) Member(id string) *pb.Member { return get[pb.Member](v, key(kindMember, id)) }

// Receipt returns the receipt for an idempotency key, or nil.
func (v *View) Receipt(hash []byte) *pb.Receipt {
	if value, found := v.probe(key(kindReceipt, hash)); found {
		return decode[pb.Receipt](v, hash, value)
	}
	return nil
}

// probe reads a key that is likely to be absent. The value is nil if it is, and else valid until the next read.
func (v *View) probe(wanted []byte) ([]byte, bool) {
	for found, value := range v.withPrefix(wanted) {
		if !bytes.Equal(found, wanted) {
			break
		}
		return value, true
	}
	return nil, false
}

// Entries yields every key and value in order, but for those that are local to the node. Each is valid until the next.
// A whole pass also counts the links, and fails if some are missing.
func (v *View) Entries() iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		var found, made uint64
		progress := progressKey()
		for key, value := range v.paced(v.between(nil, []byte{firstLocalKind})) {
			if holdsLink(key) {
				found++
			} else if bytes.Equal(key, progress) {
				made = decode[pb.Progress](v, key, value).LastPosition
			}
			if !yield(key, value) {
				return
			}
		}
		v.fail(checkCount(found, made))
	}
}
