package store

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"hash"

	"github.com/cockroachdb/pebble/v2"

	"github.com/skifflinks/skiff/internal/pb"
)

// Snapshot is the state at one moment. It costs nothing to make and writes
// nothing, but holds on to disk space until it is closed.
type Snapshot struct {
	db     *database
	pinned *pebble.Snapshot
}

// Snapshot pins the latest state.
func (s *Store) Snapshot() (*Snapshot, error) {
	db, err := s.acquire()
	if err != nil {
		return nil, err
	}
	return &Snapshot{db: db, pinned: db.NewSnapshot()}, nil
}

// Read runs read on the pinned state.
func (s *Snapshot) Read(read func(*View)) error {
	view := s.db.viewOf(s.pinned)
	read(&view)
	return s.db.noteDamage(view.close())
}

// Hash digests every key and value, so nodes at the same log index give the
// same hash. Sessions are left out: they hold messages, which releases may word differently.
func (s *Snapshot) Hash(ctx context.Context) (*pb.StateHash, error) {
	digest := recordDigest{hash: sha256.New()}
	err := s.Read(func(view *View) {
		for key, value := range view.Entries() {
			if key[0] == kindSession {
				continue
			}
			if digest.add(key, value); digest.records%4096 == 0 && ctx.Err() != nil {
				view.fail(ctx.Err())
				return
			}
		}
	})
	return digest.sum(), err
}

// HashSlice is Hash for sliceRecords records from a key on. The next slice begins at the key that it returns,
// which is nil after the last.
func (s *Snapshot) HashSlice(from []byte) (_ *pb.StateHash, next []byte, err error) {
	digest := recordDigest{hash: sha256.New()}
	err = s.Read(func(view *View) { next = view.slice(from, digest.add) })
	digest.hash.Write(next)
	return digest.sum(), next, err
}

type recordDigest struct {
	hash    hash.Hash
	records uint64
	framed  []byte
}

func (d *recordDigest) add(key, value []byte) {
	d.records++
	d.framed = append(binary.AppendUvarint(d.framed[:0], uint64(len(key))), key...)
	d.framed = append(binary.AppendUvarint(d.framed, uint64(len(value))), value...)
	d.hash.Write(d.framed)
}

func (d *recordDigest) sum() *pb.StateHash {
	return &pb.StateHash{Sha256: d.hash.Sum(nil), Records: d.records}
}

// Close releases the snapshot.
func (s *Snapshot) Close() {
	_ = s.pinned.Close() // fails only if closed twice
	s.db.release()
}
