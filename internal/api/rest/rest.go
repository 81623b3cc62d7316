// Package rest translates between HTTP with JSON and the service.
package rest

import (
	"bytes"
	"context"
	"log/slog"
	"net/url"
	"strings"
	"sync"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/admission"
	"github.com/skifflinks/skiff/internal/observe/logging"
	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/link"
)

// Uncached is the Cache-Control of an answer that must not be shared. Some CDNs ignore no-store alone.
const Uncached = "private, no-store"

// API serves /v1/ and /api/v1/.
type API struct {
	service   *service.Service
	admission *admission.Controller
	// lifetime ends the calls that have no deadline.
	lifetime context.Context
	log      *slog.Logger
	origins  []string
	openAPI  func() (any, error)
	scratch  ScratchFiles
	uploads  uploads
}

// call is one authenticated request.
type call struct {
	http *fasthttp.RequestCtx
	// ctx has the deadline within which every answer is promised.
	ctx    context.Context
	caller service.Caller
	// params are the decoded segments that matched *.
	params    []string
	read      readParameters
	body      bodyLimit
	admission *admission.Controller
}

// New returns the API. Long calls, such as a backup, end with lifetime. Pages
// from the given origins, or with "*" from any, may call it.
func New(
	lifetime context.Context, to *service.Service, admit *admission.Controller, origins []string, scratch ScratchFiles, log *slog.Logger,
) *API {
	return &API{
		service: to, admission: admit, lifetime: lifetime, log: logging.Throttled(log),
		origins: origins, scratch: scratch, openAPI: sync.OnceValues(decodeOpenAPI),
	}
}

// Owns reports whether a raw path is the API's.
func Owns(path []byte) bool {
	return bytes.HasPrefix(path, []byte("/v1/")) || bytes.HasPrefix(path, []byte("/api/v1/")) || string(path) == openAPIPath
}

// Serve answers a request whose path the API owns, and whose body has not been read.
func (a *API) Serve(http *fasthttp.RequestCtx) {
	if err := a.dispatch(http); err != nil {
		SendError(http, err)
	}
}

// IsUrgent reports whether a call of the API, sent directly or through the console, must not wait behind others.
func IsUrgent(http *fasthttp.RequestCtx) bool { return classOf(http) == admission.Urgent }

// Shed answers a request that admission would refuse at once, and reports whether
// it has. It never waits, and costs little more than a redirect.
func (a *API) Shed(http *fasthttp.RequestCtx) bool {
	if !a.admission.Sheds(classOf(http)) {
		return false
	}
	if !a.allowOrigin(http) {
		SendError(http, admission.ErrBusy)
	}
	return true
}

func classOf(http *fasthttp.RequestCtx) admission.Class {
	_, path, _ := strings.Cut(string(http.URI().PathOriginal()), "/v1/")
	matched, _ := findRoute(string(http.Method()), path)
	if matched == nil {
		return admission.Read
	}
	return matched.work(call{http: http}).Class
}

func (a *API) dispatch(http *fasthttp.RequestCtx) error {
	if a.allowOrigin(http) {
		return nil
	}
	_, path, versioned := strings.Cut(string(http.URI().PathOriginal()), "/v1/")
	if !versioned {
		return serveOpenAPI(http, a.openAPI)
	}
	if matched, params := findRoute(string(http.Method()), path); matched != nil {
		return a.run(http, matched, params)
	}
	allowed := methodsOf(path)
	if allowed == nil {
		return link.Errorf(link.NotFound, "the API has no path %.100q; links are made with POST /v1/links", "/v1/"+path)
	}
	http.Response.Header.Set(fasthttp.HeaderAllow, strings.Join(allowed, ", "))
	return link.Errorf(link.MethodNotAllowed, "this path takes %s", strings.Join(allowed, " or "))
}

func (a *API) run(http *fasthttp.RequestCtx, matched *route, params []string) error {
	c := call{http: http, body: matched.body, admission: a.admission}
	demand := Demand{
		Authorization: c.header(fasthttp.HeaderAuthorization), Action: matched.action, BodyBytes: matched.body.bytes, Work: matched.work(c),
		LeavesBody: matched.body == uploadBody,
	}
	return a.Admit(http, demand, func(ctx context.Context, caller service.Caller) (err error) {
		c.ctx = ctx
		c.caller = caller
		if c.params, err = unescapeAll(params); err != nil {
			return err
		}
		if c.http.QueryArgs().Len() > 0 {
			c.read = readParameters{}
		}
		if err = matched.handle(a, c); err == nil && c.read != nil {
			c.noteIgnored()
		}
		return err
	})
}

func unescapeAll(params []string) (_ []string, err error) {
	for i := range params {
		if params[i], err = url.PathUnescape(params[i]); err != nil {
			return nil, link.Errorf(link.InvalidRequest, "the path has a %% that starts no escape; write it as %%25")
		}
	}
	return params, nil
}

func (c call) header(name string) string { return string(c.http.Request.Header.Peek(name)) }
