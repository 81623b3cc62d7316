// Package redirect answers visitors: the hot path that follows a link, and the
// pages for when that cannot be done.
package redirect

import (
	"bytes"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/visit/routing"
	"github.com/skifflinks/skiff/link"
)

// permanentLifetime bounds how long a browser follows a 301 or 308 without
// asking, and so how long a takedown can take to reach it.
const permanentLifetime = 24 * time.Hour

// Resolver finds where paths lead.
type Resolver interface {
	// Cached fills in the target and reports true, if the path was followed lately.
	Cached(path *link.Path, target *link.Target) bool
	// Resolve fills in the target and reports true, or reports that no link
	// exists, or returns an error if it cannot find out.
	Resolve(path *link.Path, target *link.Target) (bool, error)
}

// Limiter slows clients that guess at codes.
type Limiter interface {
	// Wait returns how long the request's client must wait before it may try a code, or zero.
	Wait(*fasthttp.RequestCtx) time.Duration
	// Missed counts an unknown code against the request's client.
	Missed(*fasthttp.RequestCtx)
}

// Counter counts clicks.
type Counter interface {
	// Count must not wait, nor keep the request or the target.
	Count(*fasthttp.RequestCtx, *link.Target)
}

// Config is what a Handler needs.
type Config struct {
	Resolver Resolver
	// Limiter may be nil.
	Limiter Limiter
	// Counter is needed if a Site is Counting, and Gate if a link has a password or a click limit.
	Counter Counter
	Gate    Gate
	// Visitor returns the address of a request's visitor. It is needed if a Site has Networks.
	Visitor func(*fasthttp.RequestCtx) netip.Addr
	// Platform names a request's system and device as link.When does, and Country gives its country in capitals.
	// What is unknown is zero. Both are needed if a link has rules.
	Platform func(*fasthttp.RequestCtx) (os, device string)
	Country  func(*fasthttp.RequestCtx) [2]byte
	// IsBlocked reports whether the blocklist has a destination. It is needed if a link forwards paths.
	IsBlocked func(destination string) (bool, error)
	// File returns a file of a domain, with nil content if there is none. It is needed if a Domain has Files.
	File func(domain uint32, name string) (content []byte, contentType string, err error)
	// EdgeTTL returns for how many seconds a CDN may hold a redirect.
	EdgeTTL func() int64
	// Site returns the current settings, which nobody changes afterwards, or nil if the node cannot tell what they are.
	// Without it there is one domain, and nothing is counted.
	Site func() *Site
	// Insist is asked before a password is, and reports whether it has sent the visitor to HTTPS. It may be nil.
	Insist func(*fasthttp.RequestCtx) bool
	// Home is where / leads on a domain that has no RootURL. With "" it shows a page.
	Home string
	// Ready returns why the node should not be sent visitors, or nil.
	Ready func() error
	Now   func() time.Time
}

// Handler serves every path that is not the API's.
type Handler struct {
	config Config
	// pages are those of a domain without a brand.
	pages  *pages
	visits sync.Pool
}

// visit is the memory that one request needs, kept for the next.
type visit struct {
	site   *Site
	domain *Domain
	// raw is the path as it came, from the code on.
	raw    []byte
	path   link.Path
	target link.Target
	facts  routing.Visit
	// destination is the target's location, a rule's, or joined.
	destination    []byte
	joined, header []byte
}

// New returns a Handler.
func New(config Config) *Handler {
	if config.Site == nil {
		plain := &Site{Domains: make([]Domain, 1)}
		config.Site = func() *Site { return plain }
	}
	return &Handler{
		config: config, pages: renderPages(pageLayout(), &Brand{}),
		visits: sync.Pool{New: func() any { return new(visit) }},
	}
}

// Serve answers a request. Following a cached link allocates nothing.
func (h *Handler) Serve(ctx *fasthttp.RequestCtx) { h.serve(ctx, true) }

// TryServe is Serve for a caller that must not wait, provided that Config.Site does not. If the
// answer needs the disk, another node or long work, it leaves the request as it is and reports false.
func (h *Handler) TryServe(ctx *fasthttp.RequestCtx) bool { return h.serve(ctx, false) }

func (h *Handler) serve(ctx *fasthttp.RequestCtx, mayWait bool) (answered bool) {
	// The decoded path has had its slashes merged and its dots resolved, and codes may hold both.
	raw := bytes.TrimPrefix(ctx.URI().PathOriginal(), []byte("/"))
	if h.serveHealth(ctx, raw) {
		return true
	}
	v, _ := h.visits.Get().(*visit)
	defer h.visits.Put(v)
	if v.site = h.config.Site(); v.site == nil {
		h.serveOutsider(ctx, raw, h.pages.sendUnavailable)
		return true
	}
	v.path.Domain = v.site.domainOf(ctx.Host())
	v.domain = &v.site.Domains[v.path.Domain]
	if !h.admits(ctx, v.site, v.path.Domain) {
		h.serveOutsider(ctx, raw, h.pages.notFound.send)
		return true
	}
	raw = routing.CutBase(raw, v.domain.BasePath)
	if file := v.domain.fileAt(raw); file != "" {
		if mayWait {
			h.serveFile(ctx, v, file)
		}
		return mayWait
	}
	if h.serveOwn(ctx, v, raw) {
		return true
	}
	var preview bool
	v.raw, preview = bytes.CutPrefix(raw, []byte("preview/"))
	if !routing.SetPath(&v.path, v.raw) {
		h.sendNotFound(ctx, v)
		return true
	}
	cached := h.config.Resolver.Cached(&v.path, &v.target)
	v.target.Preview = v.target.Preview || preview
	if !mayWait && (!cached || v.isSlow(ctx)) {
		return false
	}
	if cached || h.look(ctx, v) {
		v.target.Preview = v.target.Preview || preview
		h.serveLink(ctx, v)
	}
	return true
}

// admits reports whether a domain answers a visitor. To any other it must look the same whatever the path.
func (h *Handler) admits(ctx *fasthttp.RequestCtx, site *Site, domain uint32) bool {
	networks, isRestricted := site.Networks[domain]
	if !isRestricted {
		return true
	}
	visitor := h.config.Visitor(ctx)
	return slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(visitor) })
}

// look finds a link that is not cached, or else answers the request. A client
// over its limit is refused even a link that exists, or it could go on guessing.
func (h *Handler) look(ctx *fasthttp.RequestCtx, v *visit) bool {
	limiter := h.config.Limiter
	if limiter != nil {
		if wait := limiter.Wait(ctx); wait > 0 {
			askToWait(ctx, wait)
			h.pagesOf(v.domain).limited.send(ctx)
			return false
		}
	}
	found, err := h.config.Resolver.Resolve(&v.path, &v.target)
	if err != nil {
		h.pagesOf(v.domain).sendUnavailable(ctx)
		return false
	}
	if !found {
		if h.sendNotFound(ctx, v); limiter != nil {
			limiter.Missed(ctx)
		}
	}
	return found
}

func (h *Handler) sendNotFound(ctx *fasthttp.RequestCtx, v *visit) {
	sendInstead(ctx, v.domain.NotFoundURL, h.pagesOf(v.domain).notFound)
}

// sendInstead redirects to a URL that the domain has in place of a page, or with "" sends the page.
func sendInstead(ctx *fasthttp.RequestCtx, url string, page page) {
	if url != "" {
		sendUncached(ctx, fasthttp.StatusFound, []byte(url))
	} else {
		page.send(ctx)
	}
}

func (h *Handler) serveLink(ctx *fasthttp.RequestCtx, v *visit) {
	status := v.target.Status(h.config.Now)
	// The form that used the last click may come again.
	mayBeResent := status == link.StatusExhausted && ctx.IsPost() && ctx.PostArgs().Has(FormField)
	switch {
	case v.target.Marks&link.MarkDeleted != 0:
		h.pagesOf(v.domain).gone.send(ctx)
	case status == link.StatusBlocked:
		h.pagesOf(v.domain).blocked.send(ctx)
	case status == link.StatusDisabled:
		sendInstead(ctx, v.domain.GoneURL, h.pagesOf(v.domain).gone)
	case status == link.StatusExpired:
		sendInstead(ctx, v.domain.GoneURL, h.pagesOf(v.domain).expired)
	case status == link.StatusExhausted && !mayBeResent:
		sendInstead(ctx, v.domain.GoneURL, h.pagesOf(v.domain).exhausted)
	case status == link.StatusScheduled || !h.direct(ctx, v):
		h.sendNotFound(ctx, v)
	case v.isTooLong(ctx):
		h.pagesOf(v.domain).tooLong.send(ctx)
	case v.target.CodeSegments == 0 || h.screen(ctx, v):
		h.serveWorking(ctx, v)
	}
}

// screen reports whether a forwarded path may be followed, or else answers the request. The link's own destination
// has passed the blocklist, but that may have an entry beneath it.
func (h *Handler) screen(ctx *fasthttp.RequestCtx, v *visit) bool {
	isBlocked, err := h.config.IsBlocked(string(v.destination))
	if err != nil {
		h.pagesOf(v.domain).sendUnavailable(ctx)
	} else if isBlocked {
		h.pagesOf(v.domain).blocked.send(ctx)
	}
	return err == nil && !isBlocked
}

func (h *Handler) serveWorking(ctx *fasthttp.RequestCtx, v *visit) {
	target, code := &v.target, int(v.target.RedirectStatus)
	keepsMethod := code == fasthttp.StatusTemporaryRedirect || code == fasthttp.StatusPermanentRedirect
	mustSeeClick := v.site.Counting || target.Marks.Guarded()
	switch {
	case mustSeeClick && !target.Preview && isPrefetch(ctx):
		h.pagesOf(v.domain).tooEarly.send(ctx)
	case target.Marks.Guarded():
		h.serveGuarded(ctx, v)
	case !ctx.IsGet() && !ctx.IsHead() && !keepsMethod:
		ctx.Response.Header.Set(fasthttp.HeaderAllow, "GET, HEAD")
		h.pagesOf(v.domain).wrongMethod.send(ctx)
	case target.Marks&link.MarkFlagged != 0:
		if h.sendDestination(ctx, v); !target.Preview {
			h.count(ctx, v)
		}
	case target.Preview:
		h.sendDestination(ctx, v)
	default:
		// ctx.Redirect would parse the destination and write it differently.
		ctx.SetStatusCode(code)
		ctx.Response.Header.SetCanonical([]byte(fasthttp.HeaderLocation), v.location(ctx))
		h.allowCaching(&ctx.Response.Header, v)
		h.count(ctx, v)
	}
}

// isPrefetch reports whether a browser asks ahead of a click. If it got the redirect, it would not ask again when
// the click comes, and that would never be counted.
func isPrefetch(ctx *fasthttp.RequestCtx) bool {
	return bytes.HasPrefix(ctx.Request.Header.PeekCanonical([]byte("Sec-Purpose")), []byte("prefetch"))
}

// sendDestination shows where a link leads: as a preview, or as a warning if it is flagged.
func (h *Handler) sendDestination(ctx *fasthttp.RequestCtx, v *visit) {
	text := previewText
	if v.target.Marks&link.MarkFlagged != 0 {
		text = warningText
	}
	text.Destination = checked(string(v.location(ctx)))
	if v.target.Preview {
		text.Choices = v.choices()
		text.Kind = kindText(v.target.Editable)
	}
	h.pagesOf(v.domain).render(fasthttp.StatusOK, text).send(ctx)
}

func (h *Handler) count(ctx *fasthttp.RequestCtx, v *visit) {
	if v.site.Counting && !ctx.IsHead() && !ctx.IsOptions() {
		h.config.Counter.Count(ctx, &v.target)
	}
}

// allowCaching says who may keep a redirect, and never for longer than the link lasts.
func (h *Handler) allowCaching(header *fasthttp.ResponseHeader, v *visit) {
	if len(v.target.Rules) > 0 {
		header.SetCanonical([]byte(fasthttp.HeaderCacheControl), []byte(uncached))
		return
	}
	var browser int64
	if link.IsPermanent(int(v.target.RedirectStatus)) {
		browser = int64(permanentLifetime / time.Second)
	}
	edge := h.config.EdgeTTL()
	if v.target.Marks&link.MarkForwardQuery != 0 {
		edge = 0 // a CDN that leaves the query out of its key would give one visitor's to the next
	}
	if v.target.CodeSegments != 0 {
		edge = 0 // no purge could name every path beneath the code
	}
	if _, isRestricted := v.site.Networks[v.path.Domain]; isRestricted {
		edge = 0
	}
	if edge > 0 && v.target.ExpiresAt != 0 {
		edge = min(edge, (v.target.ExpiresAt-h.config.Now().UnixMilli())/1000)
	}
	if edge > 0 {
		// Many paths lead to one link, and a tag lets the purge webhook's receiver reach them all.
		v.header = v.path.AppendCacheTag(v.header[:0])
		header.SetCanonical([]byte("Cache-Tag"), v.header)
		header.SetCanonical([]byte("Surrogate-Key"), v.header)
		v.header = strconv.AppendInt(append(v.header[:0], "public, max-age="...), browser, 10)
		v.header = strconv.AppendInt(append(v.header, ", s-maxage="...), edge, 10)
	} else {
		v.header = strconv.AppendInt(append(v.header[:0], "private, max-age="...), browser, 10)
	}
	header.SetCanonical([]byte(fasthttp.HeaderCacheControl), v.header)
}
