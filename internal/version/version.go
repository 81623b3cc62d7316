// Package version says which release this binary is.
package version

import (
	"runtime/debug"
	"strings"
)

// release is set by the linker, in the builds of make dist and the Dockerfile.
var release string

// String is the release, or else the module version that Go recorded in the binary, or else "dev".
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "dev"
}
