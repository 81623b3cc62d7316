// Package redirect answers visitors: the hot path that follows a link, and the
// pages for when that cannot be done.
package redirect

import (
	"bytes"
	"strconv"
	"sync"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/link"
)

// permanentLifetime bounds how long a browser follows a 301 or 308 without
// asking, and so how long a takedown can take to reach it.
const permanentLifetime = 24 * time.Hour

// Resolver finds where paths lead.
type Resolver interface {
	// Resolve fills in the target and reports true, or reports that no link
	// exists, or returns an error if it cannot find out.
	Resolve(path *link.Path, target *link.Target) (bool, error)
}

// Config is what a Handler needs.
type Config struct {
	Resolver Resolver
	// Ready returns why the node should not be sent visitors, or nil.
	Ready func() error
	Now   func() time.Time
}

// Handler serves every path that is not the API's.
type Handler struct {
	config         Config
	pages          pages
	permanentCache string
	visits         sync.Pool
}

// visit is the memory that one request needs, kept for the next.
type visit struct {
	path   link.Path
	target link.Target
}

// New returns a Handler.
func New(config Config) *Handler {
	return &Handler{
		config: config, pages: renderPages(),
		permanentCache: "private, max-age=" + strconv.Itoa(int(permanentLifetime.Seconds())),
		visits:         sync.Pool{New: func() any { return new(visit) }},
	}
}

// Serve answers a request. Following a cached link allocates nothing.
func (h *Handler) Serve(ctx *fasthttp.RequestCtx) {
	// The decoded path has had its slashes merged and its dots resolved, and codes may hold both.
	raw := bytes.TrimPrefix(ctx.URI().PathOriginal(), []byte("/"))
	if h.serveOwn(ctx, raw) {
		return
	}
	raw, preview := bytes.CutPrefix(raw, []byte("preview/"))
	v, _ := h.visits.Get().(*visit)
	defer h.visits.Put(v)
	if !v.path.SetEscaped(raw) {
		h.pages.notFound.send(ctx)
		return
	}
	found, err := h.config.Resolver.Resolve(&v.path, &v.target)
	switch {
	case err != nil:
		ctx.Response.Header.Set(fasthttp.HeaderRetryAfter, "1")
		h.pages.unavailable.send(ctx)
	case !found:
		h.pages.notFound.send(ctx)
	default:
		v.target.Preview = v.target.Preview || preview
		h.serveLink(ctx, &v.target)
	}
}

func (h *Handler) serveLink(ctx *fasthttp.RequestCtx, target *link.Target) {
	code := int(target.RedirectStatus)
	keepsMethod := code == fasthttp.StatusTemporaryRedirect || code == fasthttp.StatusPermanentRedirect
	switch status := target.Status(h.config.Now); {
	case status == link.StatusExpired:
		h.pages.expired.send(ctx)
	case !ctx.IsGet() && !ctx.IsHead() && !keepsMethod:
		ctx.Response.Header.Set(fasthttp.HeaderAllow, "GET, HEAD")
		h.pages.wrongMethod.send(ctx)
	case target.Preview:
		h.pages.preview(target.Location).send(ctx)
	default:
		// ctx.Redirect would parse the destination and write it differently.
		ctx.SetStatusCode(code)
		ctx.Response.Header.SetCanonical([]byte(fasthttp.HeaderLocation), target.Location)
		if link.IsPermanent(code) {
			ctx.Response.Header.Set(fasthttp.HeaderCacheControl, h.permanentCache)
		} else {
			ctx.Response.Header.SetCanonical([]byte(fasthttp.HeaderCacheControl), []byte("private, max-age=0"))
		}
	}
}

// serveOwn answers the product's own routes, and reports whether the path was one.
func (h *Handler) serveOwn(ctx *fasthttp.RequestCtx, path []byte) bool {
	switch string(path) {
	case "":
		h.pages.home.send(ctx)
	case "robots.txt":
		sendText(ctx, fasthttp.StatusOK, "User-agent: *\nDisallow: /-/\nDisallow: /preview/\nDisallow: /v1/\nDisallow: /api/v1/\n")
	case "favicon.ico":
		ctx.Response.Header.Set(fasthttp.HeaderCacheControl, "public, max-age=86400")
		ctx.SetStatusCode(fasthttp.StatusNoContent)
	case "-/healthy":
		sendText(ctx, fasthttp.StatusOK, "healthy\n")
	case "-/ready":
		if err := h.config.Ready(); err != nil {
			sendText(ctx, fasthttp.StatusServiceUnavailable, "not ready: "+err.Error()+"\n")
		} else {
			sendText(ctx, fasthttp.StatusOK, "ready\n")
		}
	default:
		if !bytes.HasPrefix(path, []byte("-/")) {
			return false
		}
		h.pages.notFound.send(ctx)
	}
	return true
}

func sendText(ctx *fasthttp.RequestCtx, status int, text string) {
	ctx.SetStatusCode(status)
	ctx.SetContentType("text/plain; charset=utf-8")
	ctx.Response.Header.Set(fasthttp.HeaderCacheControl, "no-store")
	ctx.SetBodyString(text)
}
