package node

import (
	"context"
	"net/http"
	"net/http/pprof"
	"strconv"
	"strings"

	"github.com/valyala/fasthttp"
	"github.com/valyala/fasthttp/fasthttpadaptor"

	"github.com/skifflinks/skiff/link"
)

const (
	profilesPath = "/-/debug/pprof/"
	// A profile runs on when its client has left, and only one of the CPU can be taken at a time.
	maxProfileSeconds = 300
)

// serveProfile answers as net/http/pprof does, to admins alone.
func (r *router) serveProfile(ctx *fasthttp.RequestCtx) error {
	limited, cancel := context.WithTimeout(r.lifetime, link.RequestTimeout)
	defer cancel()
	if err := r.service.AuthenticateAdmin(limited, string(ctx.Request.Header.Peek(fasthttp.HeaderAuthorization))); err != nil {
		return err
	}
	if text := string(ctx.QueryArgs().Peek("seconds")); text != "" {
		if seconds, err := strconv.Atoi(text); err != nil || seconds < 1 || seconds > maxProfileSeconds {
			return link.Errorf(link.InvalidRequest, "seconds is %.20q; use 1 to %d", text, maxProfileSeconds)
		}
	}
	if !ctx.IsGet() && !ctx.IsHead() {
		ctx.Response.Header.Set(fasthttp.HeaderAllow, "GET, HEAD")
		return link.Errorf(link.MethodNotAllowed, "this path takes GET")
	}
	fasthttpadaptor.NewFastHTTPHandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		request = request.WithContext(r.lifetime)
		switch name := strings.TrimPrefix(request.URL.Path, profilesPath); name {
		case "":
			pprof.Index(w, request)
		case "profile":
			pprof.Profile(w, request)
		case "trace":
			pprof.Trace(w, request)
		case "cmdline":
			pprof.Cmdline(w, request)
		default:
			pprof.Handler(name).ServeHTTP(w, request)
		}
	})(ctx)
	return nil
}
