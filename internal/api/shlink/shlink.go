// Package shlink translates between Shlink's REST API and the service, for the clients that were written for that.
package shlink

import (
	"bytes"
	"context"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/admission"
	"github.com/skifflinks/skiff/internal/api/rest"
	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/link"
)

// Path is the base URL that clients are given. They add /rest/ themselves.
const Path = "/-/shlink"

// apiVersion is the release of Shlink whose API this is. Clients choose their features by it.
const apiVersion = "5.1.0"

// API serves Path, and the same calls at the root.
type API struct {
	Service *service.Service
	// REST admits the calls.
	REST *rest.API
	// Ready says why the node cannot serve, or returns nil.
	Ready func() error
}

// call is one authenticated request.
type call struct {
	ctx     context.Context
	http    *fasthttp.RequestCtx
	service *service.Service
	caller  service.Caller
	// code is the link that the path names, if it does.
	code string
}

// route is a method, and a path after the version in which * stands for a code. That may have slashes.
type route struct {
	method, path string
	action       service.Action
	work         admission.Work
	handle       func(call) error
}

var (
	read   = admission.Work{Class: admission.Read}
	write  = admission.Work{Class: admission.Write}
	urgent = admission.Work{Class: admission.Urgent}
	report = admission.Report()
)

const shortenPath = "short-urls/shorten"

// The first that matches is taken.
var routes = []route{
	{"GET", "short-urls", service.ReadLinks, report, call.listShortURLs},
	{"POST", "short-urls", service.WriteLinks, write, call.createShortURL},
	{"GET", shortenPath, service.WriteLinks, write, call.shorten},
	{"GET", "short-urls/*/redirect-rules", service.ReadLinks, read, call.getRules},
	{"POST", "short-urls/*/redirect-rules", service.WriteLinks, urgent, call.setRules},
	{"GET", "short-urls/*/visits", service.ReadLinks, read, noSingleVisits},
	{"DELETE", "short-urls/*/visits", service.ReadLinks, read, noSingleVisits},
	{"GET", "short-urls/*", service.ReadLinks, read, call.getShortURL},
	{"PATCH", "short-urls/*", service.WriteLinks, urgent, call.updateShortURL},
	{"DELETE", "short-urls/*", service.WriteLinks, urgent, call.deleteShortURL},
	{"GET", "tags", service.ReadLinks, report, call.listTags},
	{"GET", "tags/stats", service.ReadLinks, report, call.listTagStats},
	{"PUT", "tags", service.ChangeAnyLink, urgent, call.renameTag},
	{"DELETE", "tags", service.ChangeAnyLink, urgent, call.deleteTags},
	{"GET", "tags/*/visits", service.ReadLinks, read, noSingleVisits},
	{"GET", "domains", service.ReadLinks, read, call.listDomains},
	{"PATCH", "domains/redirects", service.ManageCluster, urgent, call.setRedirects},
	{"GET", "domains/*/visits", service.ReadLinks, read, noSingleVisits},
	{"GET", "visits", service.ReadLinks, report, call.visitTotals},
	{"GET", "visits/non-orphan", service.ReadLinks, read, noSingleVisits},
	{"GET", "visits/orphan", service.ReadLinks, read, noSingleVisits},
	{"DELETE", "visits/orphan", service.ReadLinks, read, noSingleVisits},
	{"GET", "mercure-info", service.ReadLinks, read, noMercure},
}

// match returns what stands for *, still escaped.
func (r *route) match(path string) (code string, matches bool) {
	before, after, hasCode := strings.Cut(r.path, "*")
	if !hasCode {
		return "", path == r.path
	}
	code, starts := strings.CutPrefix(path, before)
	code, ends := strings.CutSuffix(code, after)
	return code, starts && ends && code != ""
}

var versionedPath = regexp.MustCompile(`^/rest/(?:v[123]/(.*?)|(health))/?$`)

// Serve answers a request whose body has not been read.
func (a *API) Serve(http *fasthttp.RequestCtx) {
	if isPreflight := allowAnyOrigin(http); isPreflight {
		return
	}
	var path string
	if match := versionedPath.FindSubmatch(bytes.TrimPrefix(http.URI().PathOriginal(), []byte(Path))); match != nil {
		path = string(match[1]) + string(match[2])
	}
	if err := a.dispatch(http, path); err != nil {
		sendProblem(http, err)
	}
}

// allowAnyOrigin is for Shlink's web client, which runs on an origin of its own. No cookie counts here, so a page can do
// only what the key that it holds allows.
func allowAnyOrigin(http *fasthttp.RequestCtx) (isPreflight bool) {
	header := &http.Response.Header
	header.Set(fasthttp.HeaderAccessControlAllowOrigin, "*")
	if !http.IsOptions() {
		return false
	}
	header.Set(fasthttp.HeaderAccessControlAllowMethods, "GET, POST, PUT, PATCH, DELETE")
	header.Set(fasthttp.HeaderAccessControlAllowHeaders, "X-Api-Key, Content-Type, *")
	header.Set(fasthttp.HeaderAccessControlMaxAge, "3600")
	http.SetStatusCode(fasthttp.StatusNoContent)
	return true
}

func (a *API) dispatch(http *fasthttp.RequestCtx, path string) error {
	if path == "health" && (http.IsGet() || http.IsHead()) {
		return a.health(http)
	}
	var allowed []string
	for i := range routes {
		code, matches := routes[i].match(path)
		if matches && routes[i].method == string(http.Method()) {
			return a.run(http, &routes[i], code)
		}
		if matches && !slices.Contains(allowed, routes[i].method) {
			allowed = append(allowed, routes[i].method)
		}
	}
	if allowed == nil {
		return link.Errorf(link.NotFound, "Shlink's API has no such path; its calls are under %s/rest/v3/", Path)
	}
	http.Response.Header.Set(fasthttp.HeaderAllow, strings.Join(allowed, ", "))
	return link.Errorf(link.MethodNotAllowed, "this path takes %s", strings.Join(allowed, " or "))
}

func (a *API) run(http *fasthttp.RequestCtx, matched *route, escapedCode string) error {
	key := http.Request.Header.Peek("X-Api-Key")
	if matched.path == shortenPath && len(key) == 0 {
		key = http.QueryArgs().Peek("apiKey")
	}
	if len(key) == 0 {
		return newProblem(fasthttp.StatusUnauthorized, "missing-authentication", "Invalid authorization", "send a Skiff API key as X-Api-Key")
	}
	demand := rest.Demand{Authorization: "Bearer " + string(key), Action: matched.action, BodyBytes: link.MaxBodyBytes, Work: matched.work}
	return a.REST.Admit(http, demand, func(ctx context.Context, caller service.Caller) error {
		code, err := url.PathUnescape(escapedCode)
		if err != nil {
			code = escapedCode // the SDK escapes nothing
		}
		return matched.handle(call{ctx: ctx, http: http, service: a.Service, caller: caller, code: code})
	})
}

func (a *API) health(http *fasthttp.RequestCtx) error {
	type links struct {
		About   string `json:"about"`
		Project string `json:"project"`
	}
	const project = "https://github.com/skifflinks/skiff"
	status, word := fasthttp.StatusOK, "pass"
	if a.Ready() != nil {
		status, word = fasthttp.StatusServiceUnavailable, "fail"
	}
	return rest.SendJSON(http, status, struct {
		Status  string `json:"status"`
		Version string `json:"version"`
		Links   links  `json:"links"`
	}{word, apiVersion, links{project, project}})
}
