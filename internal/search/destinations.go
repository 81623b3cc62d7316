package search

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sort"
)

// hashDestinations orders them by bucket, so that a segment's buckets are each read once.
func hashDestinations(destinations []string) (hashes []destinationHash) {
	for _, destination := range destinations {
		hashes = append(hashes, hashDestination(destination))
	}
	slices.SortFunc(hashes, func(a, b destinationHash) int { return cmp.Compare(a.bucket, b.bucket) })
	return hashes
}

// Drop says that one of the destinations is no longer looked for.
func (s *Sieve) Drop(destination string) {
	if i := slices.Index(s.destinations, hashDestination(destination)); i >= 0 {
		s.destinations = slices.Delete(s.destinations, i, i+1)
	}
}

// siftDestinations adds to the positions of the edits.
func (s *Sieve) siftDestinations() {
	s.runs = runSet{}
	var entries []byte
	for i, hash := range s.destinations {
		if i == 0 || hash.bucket != s.destinations[i-1].bucket {
			var found bool
			if entries, found = bucketEntries(s.index.Row(bucketRow(s.segment, hash.bucket))); !found {
				s.runs = allRuns
			}
		}
		s.addPlaces(entries, hash.fingerprint)
	}
	slices.Sort(s.positions)
}

func (s *Sieve) addPlaces(entries []byte, fingerprint uint32) {
	count := len(entries) / entryBytes
	entry := func(i int) uint32 { return binary.BigEndian.Uint32(entries[i*entryBytes:]) }
	first := sort.Search(count, func(i int) bool { return entry(i)>>placeBits >= fingerprint })
	for i := first; i < count && entry(i)>>placeBits == fingerprint; i++ {
		s.positions = append(s.positions, s.segment*segmentLinks+uint64(entry(i)%segmentLinks))
	}
}
