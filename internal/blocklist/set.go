package blocklist

import (
	"slices"
	"strings"
)

// Set holds entries in memory, and blocks what the stored blocklist would if it had them.
type Set struct {
	// paths has the starts of paths by host, in order. That of a whole domain is "".
	paths map[string][]string
}

// NewSet takes entries as ParseEntry returns them.
func NewSet(entries []string) Set {
	paths := map[string][]string{}
	for _, entry := range entries {
		slash := strings.IndexByte(entry+"/", '/')
		paths[entry[:slash]] = append(paths[entry[:slash]], entry[slash:])
	}
	for host, starts := range paths {
		slices.Sort(starts)
		// Without those that a shorter one covers, only the start just below a path can be a start of it.
		shortest := starts[:1]
		for _, start := range starts[1:] {
			if !strings.HasPrefix(start, shortest[len(shortest)-1]) {
				shortest = append(shortest, start)
			}
		}
		paths[host] = shortest
	}
	return Set{paths}
}

// BlockedBy returns the entry that blocks a stored destination, or "".
func (s Set) BlockedBy(destination string) string {
	host, path := Locate(destination)
	for domain, more := host, true; more; _, domain, more = strings.Cut(domain, ".") {
		if starts := s.paths[domain]; starts != nil && starts[0] == "" {
			return domain
		}
	}
	starts := s.paths[host]
	above, _ := slices.BinarySearch(starts, path+"\x00")
	if above > 0 && strings.HasPrefix(path, starts[above-1]) {
		return host + starts[above-1]
	}
	return ""
}
