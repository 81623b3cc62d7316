package importer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"time"

	"github.com/skifflinks/skiff/link"
)

// maxAccounts bounds the accounts that one file can make.
const maxAccounts = 10_000

// survey is what must be known of a whole file before its first row is imported.
// Its memory is eight bytes a row, and as much again for a row that names its host or has no code.
type survey struct {
	rows int
	// product wrote the first row that any did.
	product *product
	// origins tells for each whether it has links with codes.
	origins  map[origin]bool
	accounts map[string]bool
	// hasShortURLs is set if the column for them is not blank.
	hasShortURLs bool
	// repeated holds the keys that more than one link has.
	repeated hashes
	// doubles counts the rows without a code that say what an earlier one does.
	doubles int
	// visited holds the codes on hosts that can be owned.
	visited hashes

	// columns are those of the first rows, and fields tells which any row has a column for.
	columns columnList
	fields  [fieldCount]bool
	// isOutOfOrder is set if a link was created before one above it, and forwardsPaths if any link does.
	isOutOfOrder, forwardsPaths bool
	latestCreation              time.Time
	// longExpired counts the links that a cluster would sweep at once. The first is on firstLongExpired.
	longExpired, firstLongExpired int

	seed maphash.Seed
	path link.Path
}

// hashes is a compact set, which must be sorted before it is searched.
type hashes []uint64

func (h hashes) has(hash uint64) bool {
	_, found := slices.BinarySearch(h, hash)
	return found
}

func takeSurvey(ctx context.Context, file source, dates *calendar) (*survey, error) {
	s := &survey{origins: map[origin]bool{}, accounts: map[string]bool{}, seed: maphash.MakeSeed()}
	var keys, withoutCode hashes
	err := file.each(func(e *entry) error {
		next := understand(e, dates)
		if s.rows++; s.product == nil {
			s.product = next.product
		}
		s.noteColumns(e)
		s.hasShortURLs = s.hasShortURLs || e.layout != nil && rowReader{entry: e}.text(shortURLField) != ""
		for i := range next.links {
			l := &next.links[i]
			if l.result.Error != nil {
				continue
			}
			s.noteDates(l)
			s.forwardsPaths = s.forwardsPaths || l.record.ForwardPath
			key := s.key(next, &l.record)
			keys = append(keys, key)
			if l.record.Code == "" && l.record.ImportID == "" {
				withoutCode = append(withoutCode, key)
			}
			s.origins[l.origin] = s.origins[l.origin] || l.record.Code != ""
			if l.origin.host != "" && !isShared(l.origin.host) {
				s.visited = append(s.visited, maphash.String(s.seed, l.record.Code))
			}
			if l.record.Account != "" && len(s.accounts) < maxAccounts {
				s.accounts[strings.Clone(l.record.Account)] = true
			}
		}
		if len(s.origins) > maxHosts {
			return invalid("the short links are on more than %d hosts; if the domain or short_url column is about destinations, rename it", maxHosts)
		}
		return ctx.Err()
	})
	slices.Sort(withoutCode)
	s.doubles = len(withoutCode) - len(slices.Compact(withoutCode))
	slices.Sort(keys)
	slices.Sort(s.visited)
	for i := 1; i < len(keys); i++ {
		if keys[i] == keys[i-1] && (i == 1 || keys[i] != keys[i-2]) {
			s.repeated = append(s.repeated, keys[i])
		}
	}
	return s, err
}

// exampleRows is how far a survey looks for an example of each column.
const exampleRows = 100

func (s *survey) noteColumns(e *entry) {
	if e.record != nil {
		s.fields[destinationField] = true
	}
	if e.layout == nil {
		return
	}
	for f, columns := range e.layout.columns {
		s.fields[f] = s.fields[f] || columns != nil
	}
	if s.rows <= exampleRows {
		s.columns.note(e)
	}
}

// expiredLifetime is how long a cluster keeps the destination and the clicks of a link that has expired.
const expiredLifetime = 365 * 24 * time.Hour

func (s *survey) noteDates(l *candidate) {
	if created := l.record.CreatedAt; created.After(s.latestCreation) {
		s.latestCreation = created
	} else if !created.IsZero() && created.Before(s.latestCreation) {
		s.isOutOfOrder = true
	}
	if expiry := l.record.ExpiresAt; !expiry.IsZero() && time.Since(expiry) > expiredLifetime {
		s.longExpired++
		s.firstLongExpired = cmp.Or(s.firstLongExpired, l.line)
	}
}

// key is the same for codes that could match one path, and for rows without a code that could be identical.
func (s *survey) key(from *row, record *link.Record) uint64 {
	if record.Code == "" {
		return maphash.Comparable(s.seed, [...]string{record.LongURL, record.Title, from.remarks})
	}
	s.path.Set(record.Code)
	return maphash.Bytes(s.seed, s.path.Skeleton())
}

// contentID is the same for rows that say the same, wherever they are in a file and however it was saved.
// Clusters keep these ids, so a change to it would make a repeated import duplicate links.
func contentID(from *row, record *link.Record) string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %d %d %d %t %q", record.LongURL, record.Title, slices.Sorted(slices.Values(record.Tags)),
		record.StartsAt.Unix(), record.ExpiresAt.Unix(), record.MaxClicks, record.Disabled, from.remarks))
	return base64.RawURLEncoding.EncodeToString(digest[:15])
}
