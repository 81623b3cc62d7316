package importer

import (
	"regexp"
	"strings"
)

var (
	doubledScheme = regexp.MustCompile(`(?i)^(https?://https?[:/]|https?://[^/?#]*https?://)`)
	// gluedAddress matches a second address that follows a letter or a digit in the path. After a slash or in the query, it is
	// how archives and redirectors name a page.
	gluedAddress = regexp.MustCompile(`(?i)^[^?#]*[a-z0-9]https?://|^https?://[^/?#]+/https?://[^/]+/?$`)
	fileName     = regexp.MustCompile(`(?i)^[^/:]+\.(pdf|docx?|xlsx?|pptx?|csv|txt|html?|php|jpe?g|png|gif|svg|mp[34]|zip)$`)
)

// doubt says why a destination that is a valid address is unlikely to be the one meant, or returns "".
func doubt(destination string) string {
	const check = "imported, but check its destination: "
	switch {
	case strings.Count(destination, "/") > 2 && doubledScheme.MatchString(destination):
		return check + "its start is there twice"
	case strings.Count(destination, "://") > 1 && gluedAddress.MatchString(destination):
		return check + "it seems to be two addresses in one"
	case !strings.Contains(destination, "/") && fileName.MatchString(destination):
		return check + "it seems to be the name of a file, and was taken for a site"
	default:
		return ""
	}
}
