//go:build !nextlevel

package version

// FormatLevel is the highest format level that this release can apply.
const FormatLevel = 2
