package redirect

import (
	"bytes"
	"net/netip"

	"github.com/skifflinks/skiff/link"
)

// Site is the cluster's settings, as far as visitors meet them.
type Site struct {
	// Domains are in the order of their numbers, and there is at least the default one.
	Domains []Domain
	// Hosts gives the number of the domain for a host in lower case, with its port if it has one.
	Hosts    map[string]uint32
	Counting bool
	// Networks has, by number, the domains that answer only some visitors, and from where those come.
	Networks map[uint32][]netip.Prefix
}

// Domain is what the visitors of one meet. Its zero value is a plain one.
type Domain struct {
	// RootURL, NotFoundURL and GoneURL are where /, unknown codes and links that have stopped lead. With "" they show a page.
	RootURL, NotFoundURL, GoneURL string
	// BasePath may stand before every path. It has no slash at either end.
	BasePath string
	Brand    *Brand
	Files    *Files
}

// Files are the names of those that a domain serves.
type Files struct{ Names []string }

// fileAt returns the name of the domain's file with a path, or "".
func (d *Domain) fileAt(path []byte) string {
	if d.Files == nil {
		return ""
	}
	for _, name := range d.Files.Names {
		at := name
		if name == link.LogoFile {
			at = LogoPath
		}
		if string(path) == at {
			return name
		}
	}
	return ""
}

// rootURL does not lead to Skiff's own home from under a base path, where the rest of the host is another site.
func (d *Domain) rootURL(home string) string {
	if d.RootURL != "" || d.BasePath != "" {
		return d.RootURL
	}
	return home
}

// domainOf gives the default domain for a host that is not registered.
func (s *Site) domainOf(host []byte) uint32 {
	if len(s.Domains) == 1 {
		return 0
	}
	name := host
	if colon := bytes.LastIndexByte(host, ':'); colon > bytes.LastIndexByte(host, ']') {
		name = host[:colon]
	}
	var spelled [272]byte
	name, port := bytes.TrimSuffix(name, []byte(".")), host[len(name):]
	if domain, known := s.Hosts[string(append(append(spelled[:0], name...), port...))]; known {
		return domain
	}
	return s.Hosts[string(name)]
}
