package fsm

import (
	"bytes"
	"iter"
	"strings"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/format"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// A link that forwards paths has every path beneath its code, apart from those that older links have. No link is made
// beneath it later, so a path that leads somewhere always will. For the same reason a node that holds such a link
// holds every link that could win a path from it, and need not ask the leader.

// Route returns the link that a visitor's path leads to, or nil. If the path goes on after that link's code, the code
// is its first so many segments. Otherwise segments is zero.
func (m *Machine) Route(view *store.View, domain uint32, path *link.Path) (stored *pb.Link, segments int) {
	return route(view, m.Settings(), domain, path)
}

func route(view *store.View, settings *pb.Settings, domain uint32, path *link.Path) (stored *pb.Link, segments int) {
	if stored = view.Lookup(domain, path); stored != nil || !settings.GetForwardsPaths() {
		return stored, 0
	}
	for segments, head := range headsOf(path) {
		found := view.Lookup(domain, head)
		if found.GetForwardPath() && strings.EqualFold(found.Code, string(head.Text())) {
			return found, segments
		}
	}
	return nil, 0
}

// headsOf yields the starts of a path that a link could forward from, longest first, each with its number of segments.
func headsOf(path *link.Path) iter.Seq2[int, *link.Path] {
	return func(yield func(int, *link.Path) bool) {
		if bytes.IndexByte(path.Text(), '/') < 0 {
			return
		}
		parts := strings.SplitN(string(path.Text()), "/", pb.ForwardingSegments+1)
		var head link.Path
		for segments := len(parts) - 1; segments > 0; segments-- {
			if head.Set(strings.Join(parts[:segments], "/")) && !yield(segments, &head) {
				return
			}
		}
	}
}

// checkPlace refuses a new link, whose code a.path holds, that would take a path from something else, or get none.
func (a *applier) checkPlace(command *pb.CreateLink) *pb.Result {
	created := command.Link
	if base := pb.PathOf(a.settings.BaseOf(created.Domain)); base != "" && a.overlapsBasePath(created, base) {
		if !command.Alias {
			return &pb.Result{CodeTaken: true}
		}
		return refuse(link.ReservedAlias, "the code %q could be taken for /%s, which the domain's base URL has; choose another",
			created.Code, base)
	}
	if !command.Alias {
		return nil
	}
	if a.settings.CompatiblePaths && takesCompatiblePath(string(a.path.Skeleton()), created.ForwardPath) {
		return refuse(link.ReservedAlias, "the code %q is where Shlink's or YOURLS's API is served; "+
			"choose another, or have an admin turn compatible_paths off", created.Code)
	}
	if above := a.forwarderAbove(created.Domain, &a.path); above != nil {
		return refuse(link.AliasTaken, "the code %q is beneath %q, which forwards paths, so it already leads somewhere; choose another",
			created.Code, above.Code)
	}
	for _, name := range a.settings.RulesOf(created.Domain).GetFiles() {
		if strings.HasPrefix(name, pb.WellKnown) && strings.EqualFold(name, created.Code) {
			return refuse(link.AliasTaken, "the domain serves a file at /%s; choose another code, or remove the file", name)
		}
	}
	return nil
}

// forwarderAbove returns a link that forwards any spelling of a path, or nil.
func (a *applier) forwarderAbove(domain uint32, path *link.Path) *pb.Link {
	if !a.settings.ForwardsPaths {
		return nil
	}
	for _, head := range headsOf(path) {
		for alike := range a.tx.Alike(domain, head) {
			if alike.ForwardPath {
				return alike
			}
		}
	}
	return nil
}

// overlapsBasePath reports whether a visit to a new link could start with its domain's base path. Visitors may leave
// that out, as some proxies do for them, and such a visit could then be read in two ways.
func (a *applier) overlapsBasePath(created *pb.Link, base string) bool {
	code, base := string(a.path.Skeleton())+"/", strings.ToLower(base)+"/"
	return strings.HasPrefix(code, base) || created.ForwardPath && strings.HasPrefix(base, code)
}

// checkBasePath refuses a change of a domain's base URL after which a short URL would lead elsewhere.
func (a *applier) checkBasePath(domain uint32, baseURL *string) *pb.Result {
	if baseURL == nil || !format.BasePaths.In(a.settings) {
		return nil
	}
	if refusal := checkCompatibleBase(a.settings, *baseURL); refusal != nil {
		return refusal
	}
	from, to := pb.PathOf(a.settings.BaseOf(domain)), pb.PathOf(*baseURL)
	if from == to || !a.mayHaveLinks(domain) {
		return nil
	}
	if from != "" {
		return refuse(link.Conflict, "the base URL must keep its path /%s, since links under that may be in print", from)
	}
	var path link.Path
	path.Set(to) // it is letters and digits
	if a.tx.OldestAlike(domain, &path) != 0 || a.tx.HasLinksBeneath(domain, &path) || a.forwarderAbove(domain, &path) != nil {
		return refuse(link.Conflict, "/%s or a path beneath it already leads to a link; choose another path for the base URL", to)
	}
	return nil
}
