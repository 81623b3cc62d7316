// Package version says which release this binary is.
package version

import (
	"runtime/debug"
	"strings"
)

// String is the module version that Go recorded in the binary, or "dev".
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "dev"
}
