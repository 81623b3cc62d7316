package pb

import "strings"

// The paths at which Shlink and YOURLS have their APIs, without the leading slash. While Settings.CompatiblePaths is set,
// they are no link's. They decide what is stored, so they change only with the format level.
const (
	ShlinkHealthPath = "rest/health"
	YOURLSPath       = "yourls-api.php"
)

// ShlinkVersionPaths stand for all that is beneath them.
var ShlinkVersionPaths = []string{"rest/v1", "rest/v2", "rest/v3"}

// IsCompatiblePath reports whether a path is one of those.
func IsCompatiblePath(path string) bool {
	for _, version := range ShlinkVersionPaths {
		if rest, isBeneath := strings.CutPrefix(path, version); isBeneath && (rest == "" || rest[0] == '/') {
			return true
		}
	}
	return path == ShlinkHealthPath || path == YOURLSPath
}
