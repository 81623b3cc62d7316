// Package console serves the web console: its files, its session cookie, and
// the REST API for a browser that holds that cookie.
package console

import (
	"bytes"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/api/rest"
	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/link"
)

// Path is where the console is served.
const Path = "/-/console/"

const (
	sessionPath = Path + "session"
	// apiMount is what precedes a path of the REST API.
	apiMount = Path + "api"
	// policy allows the console's own files and nothing else, and no way to turn text into markup.
	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; frame-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)

// API is the REST API, to which the console passes a browser's calls.
type API interface {
	Serve(*fasthttp.RequestCtx)
}

// Console answers the requests under Path.
type Console struct {
	sessions *service.Service
	api      API
	log      *slog.Logger
	// steps counts those of single sign-on that are under way.
	steps atomic.Int64
	files func() (map[string]file, error)
}

// New returns the console.
func New(sessions *service.Service, api API, log *slog.Logger) *Console {
	return &Console{sessions: sessions, api: api, log: log, files: sync.OnceValues(loadFiles)}
}

// Owns reports whether a raw path is the console's.
func Owns(path []byte) bool {
	return bytes.HasPrefix(path, []byte(Path)) || string(path) == Path[:len(Path)-1]
}

// Serve answers a request whose path the console owns.
func (c *Console) Serve(ctx *fasthttp.RequestCtx) {
	err := c.dispatch(ctx)
	if err != nil {
		rest.SendError(ctx, err)
	}
	header := &ctx.Response.Header
	if err != nil || string(ctx.URI().PathOriginal()) != samplePath {
		header.Set(fasthttp.HeaderContentSecurityPolicy, policy)
	}
	header.Set(fasthttp.HeaderXContentTypeOptions, "nosniff")
	header.Set(fasthttp.HeaderReferrerPolicy, "same-origin")
	header.Set(fasthttp.HeaderCrossOriginResourcePolicy, "same-origin")
}

func (c *Console) dispatch(ctx *fasthttp.RequestCtx) error {
	path := string(ctx.URI().PathOriginal())
	switch {
	case path == signOnPath || path == callbackPath:
		return c.serveSignOn(ctx, path)
	case path != sessionPath && path != providerPath && path != samplePath && !strings.HasPrefix(path, apiMount+"/v1/"):
		return c.serveFile(ctx, path)
	}
	if err := checkOrigin(&ctx.Request.Header); err != nil {
		return err
	}
	if path == sessionPath {
		return c.serveSession(ctx)
	}
	if path == providerPath {
		return c.serveProvider(ctx)
	}
	if len(ctx.Request.Header.Cookie(cookieName)) == 0 {
		return link.Errorf(link.Unauthenticated, "you are not signed in; sign in at %s", Path)
	}
	if path == samplePath {
		return c.serveSample(ctx)
	}
	authorize(&ctx.Request)
	ctx.Request.SetRequestURI(path[len(apiMount):] + "?" + string(ctx.URI().QueryString()))
	c.api.Serve(ctx)
	return nil
}

// authorize makes the session the request's only credential. Without an
// Origin, the API grants no other site what it grants callers with a key.
func authorize(request *fasthttp.Request) {
	request.Header.Set(fasthttp.HeaderAuthorization, authorizationOf(request))
	request.Header.Del(fasthttp.HeaderOrigin)
}

// authorizationOf takes a person's account from the query and not from the cookie, so that each tab has its own.
func authorizationOf(request *fasthttp.Request) string {
	session := string(request.Header.Cookie(cookieName))
	if account := request.URI().QueryArgs().Peek("acting_in"); len(account) > 0 {
		session = service.ActingIn(session, string(account))
	}
	return "Bearer " + session
}
