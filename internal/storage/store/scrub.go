package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"

	"github.com/skifflinks/skiff/internal/pb"
)

// sliceRecords is how many records a long pass reads at a time: about a fifth of a second's work.
const sliceRecords = 1 << 17

// Scrub reads all that the state has on disk, and returns a *Damage for the first fault, which it also reports.
// It calls rest after each small piece, and stops if that fails. It pins nothing meanwhile, so it may take days.
func (s *Store) Scrub(rest func() error) error {
	// That proves the manifest and the write-ahead logs, which a running database never reads again.
	exported, err := s.Export()
	if err != nil {
		return err
	}
	if err := exported.Close(); err != nil {
		return err
	}
	if err := s.scrubTables(rest); err != nil {
		return err
	}
	return s.scrubRecords(exported.Progress.LastPosition, rest)
}

func (s *Store) scrubTables(rest func() error) error {
	tables, err := s.liveTables()
	for i := 0; err == nil && i < len(tables); i++ {
		err = s.checkTable(tables[i])
		if errors.Is(err, fs.ErrNotExist) {
			if live, _ := s.liveTables(); !slices.Contains(live, tables[i]) {
				err = nil // it has been compacted since
			}
		}
		if damage, found := errors.AsType[*Damage](err); found {
			s.ReportDamage(damage)
		} else if err == nil {
			err = rest()
		}
	}
	return err
}

func (s *Store) liveTables() (paths []string, err error) {
	db, err := s.acquire()
	if err != nil {
		return nil, err
	}
	defer db.release()
	return tablesOf(db.DB, s.generationDir(db.generation))
}

func tablesOf(db *pebble.DB, dir string) (paths []string, err error) {
	levels, err := db.SSTables()
	for _, table := range slices.Concat(levels...) {
		paths = append(paths, filepath.Join(dir, table.BackingSSTNum.String()+tableSuffix))
	}
	return paths, err
}

const tableSuffix = ".sst"

// checkTable reads a table's blocks from the disk, past every cache of Pebble's. That leaves out the blocks
// of values in tables of format 1, which only a pass over the records reads.
func (s *Store) checkTable(path string) (err error) {
	defer func() {
		if err != nil {
			err = asDamage(fmt.Errorf("the table %s cannot be read: %w", path, err), Unreadable)
		}
	}()
	file, err := s.fs.Open(path)
	if err != nil {
		return err
	}
	readable, err := sstable.NewSimpleReadable(pacedFile{file, &copyPace{admission: s.admission}})
	if err != nil {
		return errors.Join(err, file.Close())
	}
	options := s.pebbleOptions()
	options.EnsureDefaults()
	table, err := sstable.NewReader(context.Background(), readable, options.MakeReaderOptions())
	if err != nil {
		return errors.Join(err, readable.Close())
	}
	return errors.Join(table.ValidateBlockChecksums(), table.Close())
}

// scrubRecords reads every record, and checks that the first so many links are all there.
func (s *Store) scrubRecords(links uint64, rest func() error) error {
	var found uint64
	for from := []byte{0}; from != nil; {
		err := s.Read(func(view *View) {
			from = view.slice(from, func(key, value []byte) {
				if holdsLink(key) && decode[pb.Link](view, key, value).Position <= links {
					found++
				}
			})
			if from == nil {
				view.fail(checkCount(found, links))
			}
		})
		if err == nil {
			err = rest()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// slice visits up to sliceRecords entries from a key on, and returns the next key, or nil at the end.
// Sessions are left out: they hold messages, which releases may word differently.
func (v *View) slice(from []byte, visit func(key, value []byte)) (next []byte) {
	records := 0
	for key, value := range v.paced(v.between(from, []byte{firstLocalKind})) {
		if key[0] == kindSession {
			continue
		}
		if records == sliceRecords {
			return bytes.Clone(key)
		}
		records++
		visit(key, value)
	}
	return nil
}

// checkCount compares the links that were found with those that were made. Even a deleted one keeps its record.
func checkCount(found, made uint64) error {
	if found < made {
		return &Damage{Extent: Incomplete, Cause: fmt.Errorf("the state holds only %d of its %d links", found, made)}
	}
	return nil
}
