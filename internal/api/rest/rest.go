// Package rest translates between HTTP with JSON and the service.
package rest

import (
	"bytes"
	"context"
	"log/slog"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/observe/logging"
	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/link"
)

// recoveryPath is the one route that takes a ticket and not a key.
const recoveryPath = "recovery"

// API serves /v1/ and /api/v1/.
type API struct {
	service *service.Service
	// lifetime ends the calls that have no deadline.
	lifetime context.Context
	log      *slog.Logger
	routes   []route
	origins  []string
	openAPI  func() (any, error)
}

// route is a method and a path, in which * stands for one segment.
type route struct {
	method   string
	segments []string
	handle   func(call) error
}

// call is one authenticated request.
type call struct {
	http *fasthttp.RequestCtx
	// ctx has the deadline within which every answer is promised.
	ctx    context.Context
	caller service.Caller
	// params are the decoded segments that matched *.
	params []string
}

// New returns the API. Long calls, such as a backup, end with lifetime. Pages
// from the given origins, or with "*" from any, may call it.
func New(lifetime context.Context, to *service.Service, origins []string, log *slog.Logger) *API {
	a := &API{service: to, lifetime: lifetime, log: logging.Throttled(log), origins: origins, openAPI: sync.OnceValues(decodeOpenAPI)}
	add := func(method, path string, handle func(call) error) {
		a.routes = append(a.routes, route{method, strings.Split(path, "/"), handle})
	}
	add("POST", "links", a.createLink)
	add("GET", "links", a.listLinks)
	add("POST", "links/batch", a.createLinks)
	add("GET", "links/*", a.getLink)
	add("PATCH", "links/*", a.updateLink)
	add("DELETE", "links/*", a.deleteLink)
	add("GET", "links/*/qr", a.qrCode)
	add("GET", "links/*/stats", a.stats)
	add("GET", "stats/top", a.topLinks)
	add("PATCH", "tags/*", a.updateTag)
	add("GET", "resolve", a.resolve)
	add("POST", "import", a.importRecords)
	add("POST", "import/file", a.importFile)
	add("GET", "export", a.exportRecords)
	add("GET", "export/file", a.exportFile)
	add("POST", "domains", a.createDomain)
	add("GET", "domains", a.listDomains)
	add("PATCH", "domains/*", a.updateDomain)
	add("GET", "me", a.identity)
	add("POST", "sign-in-links", a.createSignInLink)
	add("POST", "accounts", a.createAccount)
	add("GET", "accounts", a.listAccounts)
	add("GET", "accounts/*", a.getAccount)
	add("PATCH", "accounts/*", a.updateAccount)
	add("POST", "accounts/*/keys", a.createKey)
	add("GET", "accounts/*/keys", a.listKeys)
	add("DELETE", "accounts/*/keys/*", a.revokeKey)
	add("POST", recoveryPath, a.recoverAdmin)
	add("GET", "blocklist", a.listBlocklist)
	add("POST", "blocklist", a.changeBlocklist)
	add("DELETE", "blocklist", a.changeBlocklist)
	add("GET", "settings", a.getSettings)
	add("PATCH", "settings", a.updateSettings)
	add("GET", "audit", a.listAudit)
	add("GET", "cluster", a.getCluster)
	add("POST", "cluster/verify", a.verifyCluster)
	add("DELETE", "cluster/nodes/*", a.removeNode)
	add("POST", "cluster/transfer-leader", a.transferLeader)
	add("POST", "cluster/finalize-upgrade", a.finalizeUpgrade)
	add("POST", "cluster/unfreeze-aliases", a.unfreezeAliases)
	add("GET", "backup", a.backup)
	return a
}

// Owns reports whether a raw path is the API's.
func Owns(path []byte) bool {
	return bytes.HasPrefix(path, []byte("/v1/")) || bytes.HasPrefix(path, []byte("/api/v1/")) || string(path) == openAPIPath
}

// BodyLimit returns how large a request's body may be. Only a known key gets
// the larger limit, since the body is read before the request is authenticated.
func (a *API) BodyLimit(header *fasthttp.RequestHeader) int {
	if header.ContentLength() <= link.MaxBodyBytes && header.ContentLength() != -1 { // -1 is chunked
		return link.MaxBodyBytes
	}
	path, _, _ := strings.Cut(string(header.RequestURI()), "?")
	_, path, _ = strings.Cut(strings.TrimSuffix(path, "/"), "/v1/")
	if isBulk(path) && a.service.Recognises(string(header.Peek(fasthttp.HeaderAuthorization))) {
		return link.MaxBulkBodyBytes
	}
	return link.MaxBodyBytes
}

func isBulk(path string) bool {
	return path == "links/batch" || path == "blocklist" || path == "import" || path == "import/file"
}

// Serve answers a request whose path the API owns.
func (a *API) Serve(http *fasthttp.RequestCtx) {
	if err := a.dispatch(http); err != nil {
		if link.ReasonOf(err) == link.Internal {
			a.log.Error("a request failed", "error", err)
		}
		SendError(http, err)
	}
}

func (a *API) dispatch(http *fasthttp.RequestCtx) error {
	if a.allowOrigin(http) {
		return nil
	}
	_, path, versioned := strings.Cut(string(http.URI().PathOriginal()), "/v1/")
	if !versioned {
		return serveOpenAPI(http, a.openAPI)
	}
	segments := strings.Split(strings.TrimSuffix(path, "/"), "/")
	var allowed []string
	for _, candidate := range a.routes {
		if !slices.EqualFunc(candidate.segments, segments, func(want, got string) bool { return want == got || want == "*" }) {
			continue
		}
		if candidate.method == string(http.Method()) {
			return a.run(http, candidate, segments)
		}
		allowed = append(allowed, candidate.method)
	}
	if allowed == nil {
		return link.Errorf(link.NotFound, "the API has no path %.100q; links are made with POST /v1/links", "/v1/"+path)
	}
	http.Response.Header.Set(fasthttp.HeaderAllow, strings.Join(allowed, ", "))
	return link.Errorf(link.MethodNotAllowed, "this path takes %s", strings.Join(allowed, " or "))
}

func (a *API) run(http *fasthttp.RequestCtx, matched route, segments []string) (err error) {
	// The request's own context ends when shutdown starts, which is when requests should be finished.
	ctx, cancel := context.WithTimeout(context.Background(), link.RequestTimeout)
	defer cancel()
	c := call{http: http, ctx: ctx}
	if matched.segments[0] != recoveryPath {
		if c.caller, err = a.service.Authenticate(ctx, c.header(fasthttp.HeaderAuthorization)); err != nil {
			return err
		}
	}
	for i, want := range matched.segments {
		if want == "*" {
			param, err := url.PathUnescape(segments[i])
			if err != nil {
				return link.Errorf(link.InvalidRequest, "the path has a %% that starts no escape; write it as %%25")
			}
			c.params = append(c.params, param)
		}
	}
	return matched.handle(c)
}

func (c call) query(name string) string { return string(c.http.QueryArgs().Peek(name)) }

func (c call) header(name string) string { return string(c.http.Request.Header.Peek(name)) }

// limit is 0 if the call gives none.
func (c call) limit() (int, error) {
	text := c.query("limit")
	if text == "" {
		return 0, nil
	}
	limit, err := strconv.Atoi(text)
	if err != nil || limit == 0 {
		return 0, link.Errorf(link.InvalidRequest, "limit is %.20q; use a whole number from 1 up, or leave it out", text)
	}
	return limit, nil
}

func (c call) paging() (link.Paging, error) {
	limit, err := c.limit()
	return link.Paging{Cursor: c.query("cursor"), Limit: limit}, err
}

// selection reads the filters that lists and exports share.
func (c call) selection() (link.Query, error) {
	paging, err := c.paging()
	return link.Query{
		Account: c.query("account"), Tag: c.query("tag"), Text: c.query("q"),
		Domain: c.query("domain"), Status: link.Status(c.query("status")), Paging: paging,
	}, err
}
