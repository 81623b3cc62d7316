package node

import (
	"context"
	"net/netip"
	"path"
	"slices"
	"sync/atomic"
	"time"

	"github.com/skifflinks/skiff/internal/blocklist"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
	"github.com/skifflinks/skiff/redirect"
)

// catchUpTimeout is how long a visitor waits for a node that has just joined.
const catchUpTimeout = 2 * time.Second

// siteForVisitors works out what visitors meet of the settings, once for each version of them.
func (n *Node) siteForVisitors() func() *redirect.Site {
	type version struct {
		settings *pb.Settings
		redirect.Site
	}
	var latest atomic.Pointer[version]
	return func() *redirect.Site {
		// A new node does not know the domains yet, and would take any host for the default one.
		if !n.cluster.CaughtUp() && !n.catchesUp() {
			return nil
		}
		settings, usable := n.cluster.SettingsForVisitors()
		if !usable {
			return nil
		}
		if known := latest.Load(); known != nil && known.settings == settings {
			return &known.Site
		}
		next := &version{settings, siteOf(settings)}
		latest.Store(next)
		return &next.Site
	}
}

func (n *Node) catchesUp() bool {
	ctx, cancel := context.WithTimeout(n.lifetime, catchUpTimeout)
	defer cancel()
	return n.cluster.Barrier(ctx) == nil
}

func siteOf(settings *pb.Settings) redirect.Site {
	site := redirect.Site{
		Domains: make([]redirect.Domain, len(settings.AllDomains())), Hosts: settings.HostNumbers(),
		Counting: !settings.GetCountingOff(), Networks: map[uint32][]netip.Prefix{},
	}
	for number, domain := range settings.CurrentDomains() {
		site.Domains[number] = visitorsDomain(domain)
		for _, text := range domain.Rules.GetNetworks() {
			network, _ := netip.ParsePrefix(text) // one that did not parse would hold no address
			site.Networks[number] = append(site.Networks[number], network)
		}
	}
	return site
}

func visitorsDomain(stored *pb.Domain) redirect.Domain {
	rules := stored.Rules
	domain := redirect.Domain{
		RootURL: stored.RootUrl, NotFoundURL: stored.NotFoundUrl, GoneURL: rules.GetGoneUrl(), BasePath: pb.PathOf(stored.BaseUrl),
	}
	if len(rules.GetFiles()) > 0 {
		domain.Files = &redirect.Files{Names: rules.Files}
	}
	brand := &redirect.Brand{Name: rules.GetBrandName(), Color: rules.GetBrandColor()}
	if slices.Contains(rules.GetFiles(), link.LogoFile) {
		brand.Logo = path.Join("/", domain.BasePath, redirect.LogoPath)
	}
	if brand.Name != "" || brand.Color != "" || brand.Logo != "" {
		domain.Brand = brand
	}
	return domain
}

// isBlocked reads nothing while the blocklist is empty.
func (n *Node) isBlocked(destination string) (isBlocked bool, err error) {
	if n.machine.Settings().GetBlocklistEntries() == 0 {
		return false, nil
	}
	err = n.machine.Read(func(view *store.View) { isBlocked = view.BlockedBy(blocklist.Locate(destination)) != "" })
	return isBlocked, err
}

func (n *Node) domainFile(domain uint32, name string) (content []byte, contentType string, err error) {
	var file *pb.File
	err = n.machine.Read(func(view *store.View) { file = view.File(domain, name) })
	return file.GetContent(), file.GetContentType(), err
}
