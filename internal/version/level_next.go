//go:build nextlevel

package version

// FormatLevel is one above the release's in this build, which the upgrade test
// runs as the next release.
const FormatLevel = 3
