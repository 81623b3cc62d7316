package fsm

import (
	"slices"
	"strings"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

// takesCompatiblePath reports whether a code's skeleton, or a base path, would lead visitors to one of the paths of the
// compatible APIs. With forwards it stands for all that is beneath it too.
func takesCompatiblePath(path string, forwards bool) bool {
	isAboveHealth := strings.HasPrefix(pb.ShlinkHealthPath, path+"/") //nolint:gocritic // The constant is the longer one.
	return pb.IsCompatiblePath(path) || forwards && isAboveHealth
}

// checkCompatiblePaths refuses settings under which the compatible APIs would take a path from a link of any domain.
func (a *applier) checkCompatiblePaths(next *pb.Settings) *pb.Result {
	if !next.CompatiblePaths {
		return nil
	}
	var path link.Path
	for number, domain := range next.CurrentDomains() {
		if refusal := checkCompatibleBase(next, domain.BaseUrl); refusal != nil {
			return refusal
		}
		for _, text := range append([]string{pb.ShlinkHealthPath, pb.YOURLSPath}, pb.ShlinkVersionPaths...) {
			path.Set(text)
			hasLinksBeneath := slices.Contains(pb.ShlinkVersionPaths, text) && a.tx.HasLinksBeneath(number, &path)
			if hasLinksBeneath || a.tx.OldestAlike(number, &path) != 0 || a.forwarderAbove(number, &path) != nil {
				return refuse(link.Conflict, "%s/%s or a path beneath it leads to a link, which keeps it; "+
					"leave compatible_paths off, and give clients the addresses under /-/", domain.Host(), text)
			}
		}
	}
	return nil
}

func checkCompatibleBase(settings *pb.Settings, baseURL string) *pb.Result {
	base := strings.ToLower(pb.PathOf(baseURL))
	if !settings.CompatiblePaths || !takesCompatiblePath(base, true) {
		return nil
	}
	return refuse(link.Conflict, "the base URL %s and the setting compatible_paths need the same paths; keep one of them", baseURL)
}
