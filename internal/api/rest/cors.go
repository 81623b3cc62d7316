package rest

import (
	"slices"

	"github.com/valyala/fasthttp"
)

// maxOriginBytes fits any host. An origin is sent back, and a longer one could overflow the buffer of a proxy.
const maxOriginBytes = 300

// allowOrigin lets the pages of the configured origins call the API, and reports whether the request was only a preflight.
func (a *API) allowOrigin(http *fasthttp.RequestCtx) (preflight bool) {
	if len(a.origins) == 0 {
		return false
	}
	origin, header := string(http.Request.Header.Peek(fasthttp.HeaderOrigin)), &http.Response.Header
	header.Set(fasthttp.HeaderVary, fasthttp.HeaderOrigin)
	isAllowed := slices.Contains(a.origins, origin) || slices.Contains(a.origins, "*")
	if origin == "" || len(origin) > maxOriginBytes || !isAllowed {
		return false
	}
	header.Set(fasthttp.HeaderAccessControlAllowOrigin, origin)
	header.Set(fasthttp.HeaderAccessControlExposeHeaders, "Idempotent-Replayed, Retry-After, Skiff-Ignored, Skiff-Unconfirmed")
	if !http.IsOptions() {
		return false
	}
	header.Set(fasthttp.HeaderAccessControlAllowMethods, "GET, POST, PUT, PATCH, DELETE")
	header.Set(fasthttp.HeaderAccessControlAllowHeaders, "Authorization, Content-Type, Idempotency-Key")
	header.Set(fasthttp.HeaderAccessControlMaxAge, "3600")
	http.SetStatusCode(fasthttp.StatusNoContent)
	return true
}
