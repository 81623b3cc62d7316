package search

import (
	"slices"
	"strings"

	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

const (
	// maxTokens of a word say as much as all of them would.
	maxTokens = 48
	// maxBlocklistEntries is the longest blocklist whose hosts are looked up. For a longer one, that takes as long
	// as reading the links.
	maxBlocklistEntries = 1000
)

// Criteria are what a Sieve looks for. Those that are not set do not narrow.
type Criteria struct {
	Words  Words
	Domain *uint32
	// Destinations are spelled as they are stored. A link may have any of them.
	Destinations []string
	Status       link.Status
	// Now is the time of the status, in milliseconds.
	Now int64
	// Suspended says that an account of the list is, which blocks all its links.
	Suspended bool
}

// clause holds for a run that has every token of any one of its alternatives.
type clause [][]token

// Sieve tells which positions may hold a link that meets some criteria. It lasts as long as its view.
type Sieve struct {
	criteria     Criteria
	index        *store.Index
	covered      uint64
	clauses      []clause
	destinations []destinationHash
	// blocklisted holds for the runs that may have a link on the blocklist.
	blocklisted clause

	// The rest is about one segment. Its candidates are the links of the runs, and those at the positions.
	segment   uint64
	isSifted  bool
	summary   summary
	runs      runSet
	positions []uint64
	chunks    map[int][]byte
}

// NewSieve returns a Sieve for the state as it is now.
func NewSieve(view *store.View, criteria Criteria) *Sieve {
	s := &Sieve{criteria: criteria, index: view.Index(), chunks: map[int][]byte{}}
	s.covered = coveredBy(s.index)
	s.destinations = hashDestinations(criteria.Destinations)
	if criteria.Domain != nil {
		s.clauses = append(s.clauses, clause{appendDomainTokens(nil, *criteria.Domain)})
	}
	for _, wanted := range criteria.Words.words {
		s.clauses = append(s.clauses, wanted.clause())
	}
	if criteria.Status == link.StatusBlocked {
		s.blocklisted = blocklistClause(view)
	}
	return s
}

func (w word) clause() (alternatives clause) {
	for _, spelling := range w.spellings {
		alternatives = append(alternatives, someGrams(spelling))
	}
	for _, short := range w.shortURLs {
		tokens := someGrams(short.codeStart)
		if len(short.domains) == 1 {
			tokens = appendDomainTokens(tokens, short.domains[0])
		}
		alternatives = append(alternatives, tokens)
	}
	return alternatives
}

// someGrams picks grams from all over a text, since their order is that of their hashes.
func someGrams(text []byte) []token {
	grams := slices.Compact(slices.Sorted(slices.Values(appendGrams(nil, text))))
	return grams[:min(len(grams), maxTokens)]
}

func blocklistClause(view *store.View) (hosts clause) {
	for entry := range view.Blocklist("") {
		if len(hosts) == maxBlocklistEntries {
			return clause{nil}
		}
		host, _, _ := strings.Cut(entry, "/")
		hosts = append(hosts, someGrams([]byte(host)))
	}
	return hosts
}

// SkipTo returns a position itself if its link may meet the criteria. Otherwise it returns a lower one, above which
// none does, or zero. Positions are best asked in falling order.
func (s *Sieve) SkipTo(position uint64) uint64 {
	if position > s.covered {
		return position
	}
	if segment := position / segmentLinks; !s.isSifted || segment != s.segment {
		s.sift(segment)
	}
	first := s.segment * segmentLinks
	next := max(first, 1) - 1
	if run := s.runs.last(int(position-first) / runLinks); run >= 0 {
		next = min(first+uint64(run+1)*runLinks-1, position)
	}
	if above, _ := slices.BinarySearch(s.positions, position+1); above > 0 {
		next = max(next, s.positions[above-1])
	}
	return next
}

func (s *Sieve) sift(segment uint64) {
	s.segment, s.isSifted = segment, true
	s.positions = s.positions[:0]
	clear(s.chunks)
	for edit := range s.index.Edits(segment*segmentLinks, (segment+1)*segmentLinks) {
		s.positions = append(s.positions, edit.Position)
	}
	if s.criteria.Destinations != nil {
		s.siftDestinations()
		return
	}
	s.runs = allRuns
	if !s.summary.decode(s.index.Row(summaryRow(segment))) {
		return
	}
	s.runs = s.runsWithStatus()
	for _, alternatives := range s.clauses {
		s.runs = s.runsWithAny(alternatives, s.runs)
	}
}

func (s *Sieve) runsWithStatus() runSet {
	if s.criteria.Suspended && s.criteria.Status == link.StatusBlocked {
		return allRuns
	}
	return s.summary.runsWith(s.criteria.Status, s.criteria.Now).or(s.runsWithAny(s.blocklisted, allRuns))
}

func (s *Sieve) runsWithAny(alternatives clause, among runSet) (found runSet) {
	for _, tokens := range alternatives {
		runs := among
		for i := 0; i < len(tokens) && !runs.isEmpty(); i++ {
			runs = runs.and(s.runsWith(tokens[i]))
		}
		found = found.or(runs)
	}
	return found
}

func (s *Sieve) runsWith(t token) runSet {
	number := t.chunk(s.summary.chunks)
	chunk, known := s.chunks[number]
	if !known {
		chunk = slices.Clone(s.index.Row(chunkRow(s.segment, number)))
		s.chunks[number] = chunk
	}
	runs := allRuns
	for bit := 0; bit < tokenBits && len(chunk) == chunkBytes; bit++ {
		runs = runs.and(readSlice(chunk[t.slice(bit):]))
	}
	return runs
}
