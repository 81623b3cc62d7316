package node

import (
	"bytes"
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/api/rest"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

// insister keeps keys and passwords off the plain port of a node that has --https-addr.
type insister struct {
	plain, secure netip.AddrPort
	settings      func() *pb.Settings
}

// isExposed reports whether a request has crossed the network as plain text. One that a proxy took by HTTPS has
// not, and a client that only says so harms nobody else. Nor has one from this host to its own address, as the
// command line makes before there is any certificate.
func (i *insister) isExposed(ctx *fasthttp.RequestCtx) bool {
	if ctx.IsTLS() || bytes.HasPrefix(ctx.Request.Header.Peek(fasthttp.HeaderXForwardedProto), []byte("https")) {
		return false
	}
	peer, _ := netip.AddrFromSlice(ctx.RemoteIP())
	host := hostnameOf(ctx)
	isLocal := peer.Unmap().IsLoopback() || peer.Unmap() == i.plain.Addr()
	return !isLocal || host != "localhost" && net.ParseIP(host) == nil
}

func hostnameOf(ctx *fasthttp.RequestCtx) string {
	return strings.ToLower((&url.URL{Host: string(ctx.Request.Header.Host())}).Hostname())
}

// redirect sends a browser to the same address by HTTPS, and reports whether it had to.
func (i *insister) redirect(ctx *fasthttp.RequestCtx) bool {
	if !i.isExposed(ctx) {
		return false
	}
	location := i.originOf(ctx) + string(ctx.URI().PathOriginal())
	if query := ctx.URI().QueryString(); len(query) > 0 {
		location += "?" + string(query)
	}
	// A form is not sent on, but asked for again.
	ctx.SetStatusCode(fasthttp.StatusSeeOther)
	ctx.Response.Header.Set(fasthttp.HeaderLocation, location)
	ctx.Response.Header.Set(fasthttp.HeaderCacheControl, rest.Uncached)
	return true
}

// refuse does not redirect, since a program that followed would go on sending its key as plain text first.
func (i *insister) refuse(ctx *fasthttp.RequestCtx) error {
	if !i.isExposed(ctx) {
		return nil
	}
	return link.Errorf(link.Forbidden, "this takes only HTTPS; use %.300s, and replace any key that you sent, since others could read it",
		i.originOf(ctx))
}

// originOf takes the port of a domain's hosts from its base URL, since a port may be forwarded on the way to the node.
func (i *insister) originOf(ctx *fasthttp.RequestCtx) string {
	host, port := hostnameOf(ctx), strconv.Itoa(int(i.secure.Port()))
	if settings := i.settings(); settings != nil {
		for _, domain := range settings.CurrentDomains() {
			base, err := url.Parse(domain.BaseUrl)
			if err == nil && base.Scheme == "https" && (base.Hostname() == host || slices.Contains(domain.AllHosts(), host)) {
				port = cmp.Or(base.Port(), "443")
			}
		}
	}
	return "https://" + strings.TrimSuffix(net.JoinHostPort(host, port), ":443")
}

// insister returns nil for a node without --https-addr.
func (n *Node) insister() *insister {
	if n.ports.https == nil {
		return nil
	}
	return &insister{plain: boundAddress(n.ports.http), secure: boundAddress(n.ports.https), settings: n.machine.Settings}
}
