// Package damage harms the files of a data directory in the ways that disks and operators do.
package damage

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
)

// Kind is a kind of file, as a pattern for its path within the data directory.
type Kind string

// The kinds that a node cannot do without.
const (
	RaftLog        Kind = "raft.db"
	Identity       Kind = "node.json"
	Table          Kind = "state/[0-9]*/*.sst"
	WriteAheadLog  Kind = "state/[0-9]*/*.log"
	Manifest       Kind = "state/[0-9]*/MANIFEST-*"
	ManifestMarker Kind = "state/[0-9]*/marker.manifest.*"
	FormatMarker   Kind = "state/[0-9]*/marker.format-version.*"
)

// Kinds are those that every member of a cluster has.
var Kinds = []Kind{
	RaftLog, Identity, Table, WriteAheadLog, Manifest, ManifestMarker, FormatMarker,
	"state/[0-9]*/OPTIONS-*", "state/[0-9]*/LOCK", "node.json.twin", "watermark", "server.url", "lock",
}

// Harm is what happens to a file.
type Harm string

// The harms.
const (
	Flipped   Harm = "flipped"
	Truncated Harm = "truncated"
	Emptied   Harm = "emptied"
	Deleted   Harm = "deleted"
	// Older puts back what the file, or the one whose place it has taken, held earlier.
	Older Harm = "older"
)

// Harms lists them all.
var Harms = []Harm{Flipped, Truncated, Emptied, Deleted, Older}

// ErrNoEffect says that a harm would change nothing, as with a bit of an empty file.
var ErrNoEffect = errors.New("that would change nothing")

// Files are the files of one kind at one moment, by path.
type Files map[string][]byte

// Read returns the files of a kind. It leaves out those that a running node removes meanwhile.
func Read(dir string, kind Kind) (Files, error) {
	paths, err := filepath.Glob(filepath.Join(dir, string(kind)))
	files := Files{}
	for _, path := range paths {
		content, readErr := os.ReadFile(path)
		if readErr == nil {
			files[path] = content
		} else if !errors.Is(readErr, fs.ErrNotExist) {
			err = readErr
		}
	}
	return files, err
}

// Inflict harms one file of a kind, and says what it did. For Older it needs the files from an earlier Read.
func Inflict(dir string, kind Kind, harm Harm, earlier Files, random *rand.Rand) (string, error) {
	files, err := Read(dir, kind)
	if err != nil {
		return "", err
	}
	paths := slices.Sorted(maps.Keys(files))
	if kind == WriteAheadLog {
		paths = paths[max(len(paths)-2, 0):] // the others are spent, and only wait to be used again
	}
	random.Shuffle(len(paths), func(i, j int) { paths[i], paths[j] = paths[j], paths[i] })
	for _, path := range paths {
		what, err := inflictOn(path, files[path], harm, earlier, random)
		if !errors.Is(err, ErrNoEffect) && !errors.Is(err, fs.ErrNotExist) {
			name, _ := filepath.Rel(dir, path)
			return name + " " + what, err
		}
	}
	return "", ErrNoEffect
}

func inflictOn(path string, content []byte, harm Harm, earlier Files, random *rand.Rand) (string, error) {
	switch {
	case harm == Deleted:
		return "was deleted", os.Remove(path)
	case harm == Older:
		return putBack(path, content, earlier)
	case len(bytes.TrimRight(content, "\x00")) == 0:
		return "", ErrNoEffect
	case harm == Emptied:
		return "was emptied", os.Truncate(path, 0)
	}
	// Much of a file may be room for more, where harm would prove nothing.
	at := random.IntN(len(content))
	for content[at] == 0 {
		at = random.IntN(len(content))
	}
	if harm == Truncated {
		return fmt.Sprintf("was cut to %d of %d bytes", at, len(content)), os.Truncate(path, int64(at))
	}
	bit := random.IntN(8)
	return fmt.Sprintf("had bit %d of byte %d flipped", bit, at), flip(path, at, bit)
}

// flip changes one bit of a file in place.
func flip(path string, at, bit int) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	var content [1]byte
	if _, err = file.ReadAt(content[:], int64(at)); err == nil {
		content[0] ^= 1 << bit
		_, err = file.WriteAt(content[:], int64(at))
	}
	return errors.Join(err, file.Close())
}

func putBack(path string, content []byte, earlier Files) (string, error) {
	source := path
	if _, existed := earlier[path]; !existed && len(earlier) > 0 {
		source = slices.Max(slices.Collect(maps.Keys(earlier)))
	}
	old, existed := earlier[source]
	// A marker is empty, and says what it has to say in its name.
	if len(content) == 0 && existed && filepath.Base(source) != filepath.Base(path) {
		return "became " + filepath.Base(source), os.Rename(path, filepath.Join(filepath.Dir(path), filepath.Base(source)))
	}
	if !existed || bytes.Equal(old, content) {
		return "", ErrNoEffect
	}
	return "got the earlier content of " + filepath.Base(source), os.WriteFile(path, old, 0o600)
}
