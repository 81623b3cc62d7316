package pb

import (
	"cmp"
	"strings"
)

const defaultDetailDays = 90

// DetailDays returns for how many days clicks keep their detail.
func (s *Settings) DetailDays() int64 { return cmp.Or(s.GetClickDetailDays(), defaultDetailDays) }

// AllDomains returns the domains by number, so the default is first. Do not change them.
func (s *Settings) AllDomains() []*Domain {
	return append([]*Domain{{BaseUrl: s.GetBaseUrl(), RootUrl: s.GetRootUrl(), NotFoundUrl: s.GetNotFoundUrl()}}, s.GetDomains()...)
}

// BaseOf returns the base URL of a domain, or the default's for one that these settings do not have yet.
func (s *Settings) BaseOf(domain uint32) string {
	return cmp.Or(s.Domain(domain).GetBaseUrl(), s.BaseUrl)
}

// Domain returns the domain with a number, or nil for the default one and for one that these settings do not have.
func (s *Settings) Domain(number uint32) *Domain {
	if number == 0 || int(number) > len(s.Domains) {
		return nil
	}
	return s.Domains[number-1]
}

// Host returns the domain's name.
func (d *Domain) Host() string { return HostOf(d.BaseUrl) }

// HostOf returns the host of a base URL, with its port and without a trailing dot.
func HostOf(baseURL string) string {
	_, host, _ := strings.Cut(baseURL, "://")
	return strings.TrimSuffix(strings.Replace(host, ".:", ":", 1), ".")
}
