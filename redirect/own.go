package redirect

import (
	"bytes"

	"github.com/valyala/fasthttp"
)

// LogoPath is where a domain serves its link.LogoFile, beneath its base URL.
const LogoPath = "-/logo"

// serveHealth answers the routes that need no settings, and reports whether the path was one.
func (h *Handler) serveHealth(ctx *fasthttp.RequestCtx, path []byte) bool {
	switch string(path) {
	case "-/healthy":
		sendText(ctx, fasthttp.StatusOK, "healthy\n")
	case "-/ready":
		if err := h.config.Ready(); err != nil {
			sendText(ctx, fasthttp.StatusServiceUnavailable, "not ready: "+err.Error()+"\n")
		} else {
			sendText(ctx, fasthttp.StatusOK, "ready\n")
		}
	default:
		return false
	}
	return true
}

// serveOutsider answers a visitor who must learn nothing of the domain, or whose domain the node cannot tell.
func (h *Handler) serveOutsider(ctx *fasthttp.RequestCtx, path []byte, refuse fasthttp.RequestHandler) {
	switch {
	case serveDefaultFile(ctx, path):
	case bytes.HasPrefix(path, []byte("-/")):
		h.pages.notFound.send(ctx)
	default:
		refuse(ctx)
	}
}

// serveOwn answers the product's other routes, and reports whether the path was one.
func (h *Handler) serveOwn(ctx *fasthttp.RequestCtx, v *visit, path []byte) bool {
	switch {
	case len(path) == 0:
		sendInstead(ctx, v.domain.rootURL(h.config.Home), h.pagesOf(v.domain).home)
	case bytes.HasPrefix(path, []byte("-/")):
		h.pagesOf(v.domain).notFound.send(ctx)
	default:
		return serveDefaultFile(ctx, path)
	}
	return true
}

// serveDefaultFile answers for the files that a domain need not have, and reports whether the path was one.
func serveDefaultFile(ctx *fasthttp.RequestCtx, path []byte) bool {
	switch string(path) {
	case "robots.txt":
		sendText(ctx, fasthttp.StatusOK, "User-agent: *\nDisallow: /-/\nDisallow: /preview/\nDisallow: /v1/\nDisallow: /api/v1/\n")
	case "favicon.ico":
		ctx.Response.Header.Set(fasthttp.HeaderCacheControl, "public, max-age=86400")
		ctx.SetStatusCode(fasthttp.StatusNoContent)
	default:
		return false
	}
	return true
}

func (h *Handler) serveFile(ctx *fasthttp.RequestCtx, v *visit, name string) {
	content, contentType, err := h.config.File(v.path.Domain, name)
	header := &ctx.Response.Header
	switch {
	case err != nil:
		h.pagesOf(v.domain).sendUnavailable(ctx)
	case content == nil:
		h.pagesOf(v.domain).notFound.send(ctx)
	case !ctx.IsGet() && !ctx.IsHead():
		header.Set(fasthttp.HeaderAllow, "GET, HEAD")
		h.pagesOf(v.domain).wrongMethod.send(ctx)
	default:
		header.SetContentType(contentType)
		header.Set(fasthttp.HeaderCacheControl, "private, max-age=300")
		// The console may be on this origin, and an SVG can hold script.
		header.Set(fasthttp.HeaderContentSecurityPolicy, "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox")
		header.Set(fasthttp.HeaderXContentTypeOptions, "nosniff")
		ctx.Response.SetBodyRaw(content)
	}
}

func sendText(ctx *fasthttp.RequestCtx, status int, text string) {
	ctx.SetStatusCode(status)
	ctx.SetContentType("text/plain; charset=utf-8")
	ctx.Response.Header.Set(fasthttp.HeaderCacheControl, uncached)
	ctx.SetBodyString(text)
}
