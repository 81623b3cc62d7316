package store

import (
	"context"
	"crypto/sha256"
	"encoding/binary"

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
	view := View{reader: s.pinned, admission: s.db.store.admission}
	read(&view)
	return view.close()
}

// Hash digests every key and value, so nodes at the same log index give the
// same hash. Sessions are left out: they hold messages, which releases may word differently.
func (s *Snapshot) Hash(ctx context.Context) (*pb.StateHash, error) {
	digest, records := sha256.New(), uint64(0)
	var framed []byte
	err := s.Read(func(view *View) {
		for key, value := range view.Entries() {
			if key[0] == kindSession {
				continue
			}
			if records++; records%4096 == 0 && ctx.Err() != nil {
				view.fail(ctx.Err())
				return
			}
			framed = append(binary.AppendUvarint(framed[:0], uint64(len(key))), key...)
			framed = append(binary.AppendUvarint(framed, uint64(len(value))), value...)
			digest.Write(framed)
		}
	})
	return &pb.StateHash{Sha256: digest.Sum(nil), Records: records}, err
}

// Close releases the snapshot.
func (s *Snapshot) Close() {
	_ = s.pinned.Close() // fails only if closed twice
	s.db.release()
}
