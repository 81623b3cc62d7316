package node

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/api/console"
	"github.com/skifflinks/skiff/internal/api/rest"
	"github.com/skifflinks/skiff/internal/observe/accesslog"
	"github.com/skifflinks/skiff/internal/observe/metrics"
	"github.com/skifflinks/skiff/link"
)

const metricsPath = "/-/metrics"

// portRole says what a port serves, beside health and readiness.
type portRole struct{ links, api bool }

// router hands the requests of one port to their handlers, and records the answers.
type router struct {
	handlers
	role     portRole
	requests *metrics.Requests
	metrics  fasthttp.RequestHandler
	// access is nil unless there is an access log.
	access   *accesslog.Log
	lifetime context.Context
	log      *slog.Logger
}

// serve adds one uncontended atomic addition to most redirects, and nothing else.
func (r *router) serve(ctx *fasthttp.RequestCtx) {
	handler := handlerOf(ctx.URI().PathOriginal())
	if handler == metrics.Redirect && !r.role.links {
		handler = metrics.Other
	}
	if timed := handler.Times(ctx.ConnID(), ctx.ConnRequestNum()); timed || r.access != nil {
		r.serveTimed(ctx, handler, timed)
	} else {
		r.dispatch(ctx, handler)
	}
	r.requests.Count(handler, ctx.ConnID(), ctx.Response.StatusCode())
}

func (r *router) serveTimed(ctx *fasthttp.RequestCtx, handler metrics.Handler, sampled bool) {
	start := time.Now()
	var line []byte
	if r.access != nil {
		line = accesslog.Begin(ctx, handler.String(), start)
	}
	r.dispatch(ctx, handler)
	took := time.Since(start)
	if sampled {
		r.requests.Observe(handler, took)
	}
	if r.access != nil {
		r.access.Finish(line, ctx.Response.StatusCode(), took)
	}
}

func handlerOf(path []byte) metrics.Handler {
	switch {
	case rest.Owns(path):
		return metrics.API
	case !isOwnPath(path):
		return metrics.Redirect
	case console.Owns(path):
		return metrics.Console
	default:
		return metrics.Other
	}
}

func isOwnPath(path []byte) bool { return bytes.HasPrefix(path, []byte("/-/")) }

func (r *router) dispatch(ctx *fasthttp.RequestCtx, handler metrics.Handler) {
	// fasthttp has no recovery of its own, and one panic would take the node down.
	defer func() {
		if cause := recover(); cause != nil {
			r.log.Error("a request panicked", "panic", fmt.Sprint(cause), "stack", string(debug.Stack()))
			ctx.Response.Reset()
			rest.SendError(ctx, errors.ErrUnsupported)
		}
	}()
	switch {
	case handler == metrics.Redirect:
		r.visitors.Serve(ctx)
	case handler == metrics.API && r.role.api:
		r.api.Serve(ctx)
	case handler == metrics.Console && r.role.api:
		r.console.Serve(ctx)
	default:
		if err := r.serveOther(ctx, handler); err != nil {
			rest.SendError(ctx, err)
		}
	}
}

func (r *router) serveOther(ctx *fasthttp.RequestCtx, handler metrics.Handler) error {
	path := ctx.URI().PathOriginal()
	isMetrics, isProfile := string(path) == metricsPath, bytes.HasPrefix(path, []byte(profilesPath))
	switch {
	case handler != metrics.Other || !isOwnPath(path) || (isMetrics || isProfile) && !r.role.api:
		return link.Errorf(link.NotFound, "this is not served on this port: --api-addr has the API, the console and the metrics, and --http-addr the links")
	case isMetrics:
		return r.serveMetrics(ctx)
	case isProfile:
		return r.serveProfile(ctx)
	default:
		r.visitors.Serve(ctx)
		return nil
	}
}

// serveMetrics asks for a key on a port that visitors can reach.
func (r *router) serveMetrics(ctx *fasthttp.RequestCtx) error {
	if r.role.links {
		limited, cancel := context.WithTimeout(r.lifetime, link.RequestTimeout)
		defer cancel()
		if _, err := r.service.Authenticate(limited, string(ctx.Request.Header.Peek(fasthttp.HeaderAuthorization))); err != nil {
			return err
		}
	}
	r.metrics(ctx)
	ctx.Response.Header.Set(fasthttp.HeaderCacheControl, "no-store")
	return nil
}

// configure sets the limits of a request whose body has not been read yet.
func (r *router) configure(header *fasthttp.RequestHeader) fasthttp.RequestConfig {
	if console.Owns(header.RequestURI()) {
		return fasthttp.RequestConfig{MaxRequestBodySize: r.console.BodyLimit(header)}
	}
	return fasthttp.RequestConfig{MaxRequestBodySize: r.api.BodyLimit(header)}
}
