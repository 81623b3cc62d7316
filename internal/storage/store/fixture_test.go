package store

import (
	"archive/zip"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/skifflinks/skiff/internal/storage/datadir"
	"github.com/skifflinks/skiff/internal/version"
)

// The end-to-end tests open the fixtures in every later release. A kind that they lack could be lost unnoticed.
func TestTheNewestFixtureHasEveryKindOfRecord(t *testing.T) {
	archive, err := zip.OpenReader(fmt.Sprintf("../../test/e2e/testdata/format%d/data.zip", version.FormatLevel))
	check(t, err)
	dir := t.TempDir()
	check(t, os.CopyFS(dir, archive), archive.Close())
	s := openAt(t, filepath.Join(dir, datadir.StateDir), true)
	stored := map[string]bool{}
	check(t, s.Read(func(view *View) {
		for key := range view.Entries() {
			stored[string(key[:1])] = true
			stored[string(key[:2])] = true
		}
	}), s.Close())

	declaration := regexp.MustCompile(`(?m)^\t(kind\w+) += '(.)'`)
	for file, prefix := range map[string]string{"keys.go": "", "people.go": string(kindPeople)} {
		source, err := os.ReadFile(file)
		check(t, err)
		kinds := declaration.FindAllStringSubmatch(string(source), -1)
		if len(kinds) == 0 {
			t.Errorf("found no kinds in %s", file)
		}
		for _, kind := range kinds {
			if start := prefix + kind[2]; start[0] < firstLocalKind && !stored[start] {
				t.Errorf("the fixture has no record of %s", kind[1])
			}
		}
	}
}
