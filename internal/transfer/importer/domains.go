package importer

import (
	"cmp"
	"maps"
	"net"
	"slices"
	"strings"

	"github.com/skifflinks/skiff/link"
)

// maxHosts stops a column of destinations' hosts from being taken for short domains.
const maxHosts = 1000

// sharedHosts belong to a shortening service, so that nobody can point them at Skiff.
var sharedHosts = strings.Fields(`bit.ly bitly.com bitly.is j.mp amzn.to dub.sh dub.link git.new chatg.pt spti.fi cal.link fig.page ggl.link amzn.id
	kutt.it kutt.to tinyurl.com t.co t.ly goo.gl ow.ly buff.ly is.gd v.gd rebrand.ly rb.gy cutt.ly short.gy tiny.cc lnkd.in s.id sink.cool`)

func isShared(host string) bool {
	return slices.Contains(sharedHosts, strings.TrimPrefix(host, "www."))
}

// hostOf returns a host, or that of a URL, as a domain is named. It returns "" if there is none.
func hostOf(text string) string {
	if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
		text = "https://" + text
	}
	parsed, _ := link.ParseDestination(text)
	return parsed.Host
}

// route is the domain that the links of one origin go to, or why they have none.
type route struct {
	domain string
	err    *link.Error
	// yields is set for a shared host, whose codes must not take the place of those that will really be visited here.
	yields bool
}

// router matches the hosts of a file with the domains of a cluster, whose default is first.
type router struct {
	options *Options
	domains []link.Domain
}

// find returns a host's domain as a record names it.
func (r router) find(host string) (string, bool) {
	bare, _, _ := net.SplitHostPort(host)
	for _, name := range []string{host, bare} {
		if i := slices.IndexFunc(r.domains, func(d link.Domain) bool { return d.Name == name || slices.Contains(d.Hosts.Items(), name) }); i >= 0 {
			if r.domains[i].Default {
				return "", true
			}
			return r.domains[i].Name, true
		}
	}
	return "", false
}

// basePaths returns the path of each domain's base URL that has one, with a slash after it, by the name that a record has.
func (r router) basePaths() map[string]string {
	paths := map[string]string{}
	for _, domain := range r.domains {
		if _, path := splitShortURL(domain.BaseURL); path != "" {
			name, _ := r.find(domain.Name)
			paths[name] = path + "/"
		}
	}
	return paths
}

func (r router) require(host string) (string, error) {
	domain, found := r.find(hostOf(host))
	if !found {
		return "", invalid("%.60q is not a domain of this cluster, whose default is %s; an admin can add it with skiff domain add", host, r.domains[0].Name)
	}
	return domain, nil
}

// routes decides for each origin. A host that the cluster does not know gets
// the default domain's links, so one such host can go there, but two would
// answer for each other's codes.
func (r router) routes(origins map[origin]bool, warn *warnings) (map[origin]route, error) {
	fallback, fallbackName := "", r.domains[0].Name
	mapped, err := r.options.mappings()
	if err == nil && r.options.Domain != "" {
		fallbackName = hostOf(r.options.Domain)
		fallback, err = r.require(r.options.Domain)
	}
	for _, from := range slices.Sorted(maps.Keys(mapped)) {
		if err == nil {
			mapped[from], err = r.require(mapped[from])
		}
	}
	if err != nil {
		return nil, err
	}

	routes, unused := map[origin]route{}, maps.Clone(mapped)
	var unknown []origin
	// visited are the domains that get links which people will follow there.
	visited := map[string]bool{}
	for _, from := range slices.SortedFunc(maps.Keys(origins), func(a, b origin) int { return strings.Compare(a.host, b.host) }) {
		host := hostOf(from.host)
		domain, known := mapped[host]
		if delete(unused, host); !known {
			domain, known = r.find(host)
		}
		switch {
		case isShared(host):
			if !known {
				domain = fallback
			}
			routes[from] = route{domain: domain}
			warn.addf("Links on %s cannot be moved, because you do not own that host: what is in print keeps going there. Their codes are copied to %s.",
				host, cmp.Or(domain, r.domains[0].Name))
			continue
		case known:
		case from.host == "":
			domain = fallback
		case from.wasDefault:
			domain = fallback
			warn.addf(goesTo, host, fallbackName, host)
		default:
			unknown = append(unknown, from)
			continue
		}
		routes[from] = route{domain: domain}
		visited[domain] = visited[domain] || from.host != "" || origins[from]
	}
	fits := !visited[fallback] && !slices.ContainsFunc(unknown, func(o origin) bool { return hostOf(o.host) != hostOf(unknown[0].host) })
	for _, from := range unknown {
		host := cmp.Or(hostOf(from.host), clip(from.host, 60))
		if fits && hostOf(from.host) != "" && (!from.wasOwnDomain || r.options.Domain != "") {
			routes[from], visited[fallback] = route{domain: fallback}, true
			warn.addf(goesTo, host, fallbackName, host)
			continue
		}
		routes[from] = route{err: invalid("%s is not a domain of this cluster; add it with skiff domain add https://%s, or give %s",
			host, host, r.options.spell("map-domain", host+"="+fallbackName))}
	}
	for from, to := range routes {
		to.yields = isShared(from.host) && visited[to.domain]
		routes[from] = to
	}
	for _, host := range slices.Sorted(maps.Keys(unused)) {
		warn.addf("No link in the file is on %s, so mapping it changes nothing.", host)
	}
	return routes, nil
}

const goesTo = "The links of %s go to the domain %s. What is in print works once %s leads to this cluster."
