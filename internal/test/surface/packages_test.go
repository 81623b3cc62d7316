package surface

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestTheArchitectureListsEveryPackage(t *testing.T) {
	module := os.DirFS("../../..")
	existing := packagesOf(t, module)
	documented := documentedPackages(t, module)
	for _, name := range existing {
		if !slices.Contains(documented, name) {
			t.Errorf("the table in docs/architecture.md has no row for %s", name)
		}
	}
	for _, name := range documented {
		if !slices.Contains(existing, name) {
			t.Errorf("the table in docs/architecture.md has %s, which is no package", name)
		}
	}
}

// packagesOf finds what "go list ./..." would. It reads the directories itself, so that a new one voids a cached result.
func packagesOf(t *testing.T, module fs.FS) []string {
	var packages []string
	err := fs.WalkDir(module, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && isLeftOut(module, name):
			return fs.SkipDir
		case path.Ext(name) == ".go":
			packages = append(packages, path.Dir(name))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(packages)
	return slices.Compact(packages)
}

// isLeftOut reports whether a directory is hidden from the go command, is another module, or holds what make builds.
func isLeftOut(module fs.FS, dir string) bool {
	base := path.Base(dir)
	if base[0] == '.' || base[0] == '_' || base == "testdata" || base == "node_modules" || dir == "bin" || dir == "dist" {
		return true
	}
	_, err := fs.Stat(module, path.Join(dir, "go.mod"))
	return err == nil
}

// documentedPackages returns the first cell of each row in the section "Packages".
func documentedPackages(t *testing.T, module fs.FS) []string {
	page, err := fs.ReadFile(module, "docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "\n## Packages\n")
	section, _, _ = strings.Cut(section, "\n## ")
	var packages []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([^`]+)` \\|").FindAllStringSubmatch(section, -1) {
		packages = append(packages, row[1])
	}
	return packages
}
