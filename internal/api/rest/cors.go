package rest

import (
	"slices"

	"github.com/valyala/fasthttp"
)

// allowOrigin lets the pages of the configured origins call the API, and reports whether the request was only a preflight.
func (a *API) allowOrigin(http *fasthttp.RequestCtx) (preflight bool) {
	if len(a.origins) == 0 {
		return false
	}
	origin, header := string(http.Request.Header.Peek(fasthttp.HeaderOrigin)), &http.Response.Header
	header.Set(fasthttp.HeaderVary, fasthttp.HeaderOrigin)
	if origin == "" || !slices.Contains(a.origins, origin) && !slices.Contains(a.origins, "*") {
		return false
	}
	header.Set(fasthttp.HeaderAccessControlAllowOrigin, origin)
	header.Set(fasthttp.HeaderAccessControlExposeHeaders, "Idempotent-Replayed, Retry-After, Skiff-Unconfirmed")
	if !http.IsOptions() {
		return false
	}
	header.Set(fasthttp.HeaderAccessControlAllowMethods, "GET, POST, PATCH, DELETE")
	header.Set(fasthttp.HeaderAccessControlAllowHeaders, "Authorization, Content-Type, Idempotency-Key")
	header.Set(fasthttp.HeaderAccessControlMaxAge, "3600")
	http.SetStatusCode(fasthttp.StatusNoContent)
	return true
}
