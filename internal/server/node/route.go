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

	"github.com/skifflinks/skiff/internal/admission"
	"github.com/skifflinks/skiff/internal/api/console"
	"github.com/skifflinks/skiff/internal/api/rest"
	"github.com/skifflinks/skiff/internal/api/shlink"
	"github.com/skifflinks/skiff/internal/api/yourls"
	"github.com/skifflinks/skiff/internal/observe/accesslog"
	"github.com/skifflinks/skiff/internal/observe/metrics"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/server/autocert"
	"github.com/skifflinks/skiff/internal/server/httpserver"
	"github.com/skifflinks/skiff/link"
)

const metricsPath = "/-/metrics"

// portRole says what a port serves, beside health and readiness.
type portRole struct{ links, api bool }

// router hands the requests of one port to their handlers, and records the answers.
type router struct {
	handlers
	role      portRole
	caughtUp  func() bool
	admission *admission.Controller
	requests  *metrics.Requests
	metrics   fasthttp.RequestHandler
	// damageMetrics say only that the node is damaged, which isDamaged reports.
	damageMetrics fasthttp.RequestHandler
	isDamaged     func() bool
	// insister is nil except on the plain port beside --https-addr, and challenges without --acme-email.
	insister   *insister
	challenges *autocert.Manager
	// access is nil unless there is an access log.
	access   *accesslog.Log
	lifetime context.Context
	log      *slog.Logger
}

// Triage answers the visitors who need nothing but this node's memory, and puts the API behind all visitors.
func (r *router) Triage(ctx *fasthttp.RequestCtx) httpserver.Verdict {
	handler := r.handlerOf(ctx.URI().PathOriginal())
	// Until it has caught up, a node waits for its settings.
	mayBeQuick := handler == metrics.Redirect && r.role.links && r.caughtUp() && !hasBody(ctx) && !r.isChallenge(ctx)
	switch {
	case mayBeQuick && r.record(ctx, handler, (*router).tryVisit):
		return httpserver.Answered
	case (handler == metrics.API || handler == metrics.Console) && !rest.IsUrgent(ctx):
		return httpserver.ServeLater
	default:
		return httpserver.ServeNow
	}
}

func (r *router) isChallenge(ctx *fasthttp.RequestCtx) bool {
	return r.challenges != nil && bytes.HasPrefix(ctx.URI().PathOriginal(), []byte(autocert.ChallengePath))
}

// answerChallenge leaves what is no challenge of this cluster's to the domain's own files.
func (r *router) answerChallenge(ctx *fasthttp.RequestCtx) (answered bool) {
	answer := r.challenges.Answer(string(ctx.Request.Header.Host()), string(ctx.URI().PathOriginal()[len(autocert.ChallengePath):]))
	if answer != "" {
		ctx.Response.Header.Set(fasthttp.HeaderCacheControl, rest.Uncached)
		ctx.SuccessString("text/plain", answer)
	}
	return answer != ""
}

// insist reports whether it has answered a request that must come by HTTPS, and has not.
func (r *router) insist(ctx *fasthttp.RequestCtx, handler metrics.Handler) bool {
	path := ctx.URI().PathOriginal()
	takesKey := handler == metrics.API || string(path) == metricsPath || bytes.HasPrefix(path, []byte(profilesPath))
	switch {
	case r.insister == nil || !r.role.api:
		return false
	case handler == metrics.Console:
		return r.insister.redirect(ctx)
	case takesKey:
		if err := r.insister.refuse(ctx); err != nil {
			rest.SendError(ctx, err)
			return true
		}
	}
	return false
}

func hasBody(ctx *fasthttp.RequestCtx) bool {
	const chunked = -1
	length := ctx.Request.Header.ContentLength()
	return length > 0 || length == chunked
}

func (r *router) tryVisit(ctx *fasthttp.RequestCtx, _ metrics.Handler) bool {
	return r.visitors.TryServe(ctx)
}

// Shed refuses the API calls for which there is no CPU.
func (r *router) Shed(ctx *fasthttp.RequestCtx) bool {
	return r.role.api && rest.Owns(ctx.URI().PathOriginal()) && r.record(ctx, metrics.API, (*router).tryShed)
}

func (r *router) tryShed(ctx *fasthttp.RequestCtx, _ metrics.Handler) bool { return r.api.Shed(ctx) }

// Serve answers any request.
func (r *router) Serve(ctx *fasthttp.RequestCtx) {
	handler := r.handlerOf(ctx.URI().PathOriginal())
	if handler == metrics.Redirect && !r.role.links {
		handler = metrics.Other
	}
	r.record(ctx, handler, (*router).dispatch)
}

// Refuse answers what could not be read as a request.
func (r *router) Refuse(ctx *fasthttp.RequestCtx, cause error) {
	rest.SendError(ctx, rest.Unreadable(cause))
	r.requests.Count(metrics.Other, ctx.ConnID(), ctx.Response.StatusCode())
}

// answerer reports whether it has answered a request.
type answerer func(*router, *fasthttp.RequestCtx, metrics.Handler) bool

// record adds one uncontended atomic addition to most redirects, and nothing else.
func (r *router) record(ctx *fasthttp.RequestCtx, handler metrics.Handler, answer answerer) bool {
	var start time.Time
	timed := handler.Times()
	if timed || r.access != nil {
		start = time.Now()
	}
	var line []byte
	if r.access != nil {
		line = accesslog.Begin(ctx, handler.String(), start)
	}
	if !r.recovering(ctx, handler, answer) {
		return false
	}
	if timed {
		r.requests.Observe(handler, time.Since(start))
	}
	if r.access != nil {
		r.access.Finish(line, ctx.Response.StatusCode(), time.Since(start))
	}
	r.requests.Count(handler, ctx.ConnID(), ctx.Response.StatusCode())
	return true
}

// recovering keeps one request's panic from taking the node down.
func (r *router) recovering(ctx *fasthttp.RequestCtx, handler metrics.Handler, answer answerer) (answered bool) {
	defer func() {
		if cause := recover(); cause != nil {
			r.log.Error("a request panicked", "panic", fmt.Sprint(cause), "stack", string(debug.Stack()))
			ctx.Response.Reset()
			rest.SendError(ctx, errors.ErrUnsupported)
			answered = true
		}
	}()
	return answer(r, ctx, handler)
}

func (r *router) handlerOf(path []byte) metrics.Handler {
	switch {
	case rest.Owns(path), r.isCompatible(path):
		return metrics.API
	case !isOwnPath(path):
		return metrics.Redirect
	case console.Owns(path):
		return metrics.Console
	default:
		return metrics.Other
	}
}

// isCompatible reports whether a path is of Shlink's or YOURLS's API. At the root that takes a setting, and the API's port.
func (r *router) isCompatible(path []byte) bool {
	if bytes.HasPrefix(path, []byte("/rest/")) || string(path) == yourls.Script {
		return r.role.api && r.settings().GetCompatiblePaths() && pb.IsCompatiblePath(string(path[1:]))
	}
	return isOwnPath(path) && (bytes.HasPrefix(path, []byte(shlink.Path+"/")) || string(path) == yourls.Path+yourls.Script)
}

func (r *router) serveAPI(ctx *fasthttp.RequestCtx) {
	switch path := ctx.URI().PathOriginal(); {
	case rest.Owns(path):
		r.api.Serve(ctx)
	case string(bytes.TrimPrefix(path, []byte(yourls.Path))) == yourls.Script:
		r.yourls.Serve(ctx)
	default:
		r.shlink.Serve(ctx)
	}
}

func isOwnPath(path []byte) bool { return bytes.HasPrefix(path, []byte("/-/")) }

func (r *router) dispatch(ctx *fasthttp.RequestCtx, handler metrics.Handler) bool {
	var err error
	switch {
	case r.insist(ctx, handler):
	case handler == metrics.Redirect && r.isChallenge(ctx) && r.answerChallenge(ctx):
	case handler == metrics.Redirect:
		err = r.visit(ctx)
	case handler == metrics.API && r.role.api:
		r.serveAPI(ctx)
	case handler == metrics.Console && r.role.api:
		r.console.Serve(ctx)
	default:
		err = r.serveOther(ctx, handler)
	}
	if err != nil {
		rest.SendError(ctx, err)
	}
	return true
}

// longestVisit bounds the CPU that a visit counts for, since the clock also runs while it waits for the disk or the leader.
const longestVisit = 100 * time.Microsecond

func (r *router) visit(ctx *fasthttp.RequestCtx) error {
	if err := rest.ReadBody(ctx, link.MaxBodyBytes); err != nil {
		return err
	}
	began := time.Now()
	r.visitors.Serve(ctx)
	r.admission.Visited(min(time.Since(began), longestVisit))
	return nil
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

// serveMetrics asks for a key on a port that visitors can reach. A node that is too damaged to check one says
// that it is, or no alert could.
func (r *router) serveMetrics(ctx *fasthttp.RequestCtx) error {
	page := r.metrics
	if r.role.links {
		limited, cancel := context.WithTimeout(r.lifetime, link.RequestTimeout)
		defer cancel()
		_, err := r.service.Authenticate(limited, string(ctx.Request.Header.Peek(fasthttp.HeaderAuthorization)))
		isRefused := link.ReasonOf(err) == link.Unauthenticated || link.ReasonOf(err) == link.Forbidden
		if err != nil && (isRefused || !r.isDamaged()) {
			return err
		}
		if err != nil {
			page = r.damageMetrics
		}
	}
	page(ctx)
	ctx.Response.Header.Set(fasthttp.HeaderCacheControl, rest.Uncached)
	return nil
}
