package testbed

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// releaseCommit is that of the last release. It has a file of its own because make compat reads it too.
//
//go:embed release.txt
var releaseCommit string

// ReleaseFormatLevel is the format level of the last release.
const ReleaseFormatLevel = 1

// ErrNoRelease says that the source is an archive or a shallow clone. A test that needs the release then skips.
var ErrNoRelease = errors.New("the last release cannot be built without a clone that has its commit")

// Release returns the path of the last release's binary. It builds that from its commit once, and keeps it in bin/.
func Release() (string, error) {
	commit := strings.TrimSpace(releaseCommit)
	if _, err := runIn(".", "git", "cat-file", "-e", commit+"^{commit}"); err != nil {
		return "", fmt.Errorf("%w: %w", ErrNoRelease, err)
	}
	root, err := runIn(".", "git", "rev-parse", "--show-toplevel")
	if err != nil {
		return "", err
	}
	binary := filepath.Join(root, "bin", "release-"+commit[:12], "skiff")
	if _, err := os.Stat(binary); err == nil {
		return binary, nil
	}
	if err := buildCommit(root, commit, binary); err != nil {
		return "", fmt.Errorf("build the last release: %w", err)
	}
	return binary, nil
}

// buildCommit makes the binary appear whole, since the tests of another package may be looking for it.
func buildCommit(root, commit, binary string) error {
	source, err := os.MkdirTemp("", "skiff-release-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(source) }()
	archive := filepath.Join(source, "source.tar")
	partial := fmt.Sprint(binary, ".", os.Getpid())
	for _, step := range [][]string{
		{"git", "-C", root, "archive", "--output", archive, commit},
		{"tar", "-xf", archive},
		{"go", "build", "-buildvcs=false", "-o", partial, "./cmd/skiff"},
	} {
		if _, err := runIn(source, step...); err != nil {
			return err
		}
	}
	return os.Rename(partial, binary)
}

// runIn returns what a command prints.
func runIn(dir string, args ...string) (string, error) {
	var complaint strings.Builder
	command := exec.Command(args[0], args[1:]...)
	command.Dir = dir
	command.Env = append(os.Environ(), "CGO_ENABLED=0")
	command.Stderr = &complaint
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %s", strings.Join(args, " "), cmp.Or(strings.TrimSpace(complaint.String()), err.Error()))
	}
	return strings.TrimSpace(string(output)), nil
}
