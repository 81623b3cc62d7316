// Package cases reads the outside test data that may lie beside the repository, in ../shared/cases.
package cases

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Root returns the repository's directory.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..", "..")
}

// Path returns where a file is, if it is there.
func Path(name string) string { return filepath.Join(Root(), "..", "shared", "cases", name) }

// Read returns a file, or skips the test if it is absent.
func Read(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(Path(name))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("the outside test data ../shared/cases/%s is absent", name)
	} else if err != nil {
		t.Fatal(err)
	}
	return data
}

// Lines is Read for a file with one case on each line.
func Lines(t testing.TB, name string) []string {
	t.Helper()
	return strings.Split(strings.TrimSuffix(string(Read(t, name)), "\n"), "\n")
}
