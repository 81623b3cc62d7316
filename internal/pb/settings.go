package pb

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
)

const defaultDetailDays = 90

// DetailDays returns for how many days clicks keep their detail.
func (s *Settings) DetailDays() int64 { return cmp.Or(s.GetClickDetailDays(), defaultDetailDays) }

// AllDomains returns the domains by number, so the default is first. It includes removed ones. Do not change them.
func (s *Settings) AllDomains() []*Domain {
	first := &Domain{BaseUrl: s.GetBaseUrl(), RootUrl: s.GetRootUrl(), NotFoundUrl: s.GetNotFoundUrl(), Rules: s.GetRules()}
	return append([]*Domain{first}, s.GetDomains()...)
}

// CurrentDomains is AllDomains without the removed ones.
func (s *Settings) CurrentDomains() iter.Seq2[uint32, *Domain] {
	return func(yield func(uint32, *Domain) bool) {
		for number, domain := range s.AllDomains() {
			if !domain.Removed && !yield(uint32(number), domain) {
				return
			}
		}
	}
}

// DomainWith returns the number of the domain with a host.
func (s *Settings) DomainWith(host string) (number uint32, exists bool) {
	for number, domain := range s.CurrentDomains() {
		if domain.Host() == host {
			return number, true
		}
	}
	return 0, false
}

// RulesOf returns a domain's rules, or nil if it has none.
func (s *Settings) RulesOf(domain uint32) *DomainRules {
	if domain == 0 {
		return s.GetRules()
	}
	return s.Domain(domain).GetRules()
}

// LifetimeOn returns the seconds that a new link without an expiry gets on a domain, or zero for no end.
func (s *Settings) LifetimeOn(domain uint32) int64 {
	own, longest := s.RulesOf(domain).GetDefaultLifetime(), s.GetMaxLifetime()
	if longest != 0 {
		own = min(own, longest)
	}
	return cmp.Or(own, s.GetDefaultLifetime(), longest)
}

// GuidesVisitors reports whether a release that knows only format 1 could send a visitor where these settings do not:
// past a domain's networks or a link's rules, or to another link than a host or a path stands for.
func (s *Settings) GuidesVisitors() bool {
	guides := func(domain *Domain) bool {
		return len(domain.Rules.GetNetworks()) > 0 || len(domain.Rules.GetHosts()) > 0 || PathOf(domain.BaseUrl) != ""
	}
	return s.GetHasRules() || slices.ContainsFunc(s.AllDomains(), guides)
}

// HostNumbers returns the number of the domain that a visitor of each host gets. Beside the registered hosts it has
// each of them with and without "www.", unless that one is registered too. Any other host gets the default domain.
func (s *Settings) HostNumbers() map[string]uint32 {
	registered := map[string]uint32{}
	for _, host := range s.GetFormerHosts() {
		registered[host] = 0
	}
	for number, domain := range s.CurrentDomains() {
		for _, host := range domain.AllHosts() {
			registered[host] = number
		}
	}
	numbers := map[string]uint32{}
	// Two hosts can have one twin, and every node must choose the same.
	for _, host := range slices.Sorted(maps.Keys(registered)) {
		twin, hadWWW := strings.CutPrefix(host, "www.")
		if !hadWWW {
			twin = "www." + host
		}
		if _, isTaken := numbers[twin]; !isTaken {
			numbers[twin] = registered[host]
		}
	}
	maps.Copy(numbers, registered)
	return numbers
}

// BaseOf returns the base URL of a domain, or the default's for one that these settings do not have yet.
func (s *Settings) BaseOf(domain uint32) string {
	return cmp.Or(s.Domain(domain).GetBaseUrl(), s.BaseUrl)
}

// Domain returns the domain with a number, or nil for the default one and for one that these settings do not have.
func (s *Settings) Domain(number uint32) *Domain {
	if number == 0 || int(number) > len(s.GetDomains()) {
		return nil
	}
	return s.Domains[number-1]
}

// Host returns the domain's name.
func (d *Domain) Host() string { return HostOf(d.BaseUrl) }

// AllHosts returns its name, and then its other hosts.
func (d *Domain) AllHosts() []string { return append([]string{d.Host()}, d.Rules.GetHosts()...) }

// HostOf returns the host of a base URL, with its port and without a trailing dot.
func HostOf(baseURL string) string {
	_, address, _ := strings.Cut(baseURL, "://")
	host, _, _ := strings.Cut(address, "/")
	return strings.TrimSuffix(strings.Replace(host, ".:", ":", 1), ".")
}

// PathOf returns the path of a base URL without its leading slash, or "".
func PathOf(baseURL string) string {
	_, address, _ := strings.Cut(baseURL, "://")
	_, path, _ := strings.Cut(address, "/")
	return path
}
