package node

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"runtime/debug"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/logging"
	"github.com/skifflinks/skiff/internal/rest"
	"github.com/skifflinks/skiff/link"
)

// portRole says what a port serves, beside health and readiness.
type portRole struct{ links, api bool }

func (n *Node) serveHTTP(listener net.Listener, site handlers, role portRole) {
	log := logging.Throttled(n.log)
	server := &fasthttp.Server{
		Handler: func(ctx *fasthttp.RequestCtx) {
			// fasthttp has no recovery of its own, and one panic would take the node down.
			defer func() {
				if cause := recover(); cause != nil {
					log.Error("a request panicked", "panic", fmt.Sprint(cause), "stack", string(debug.Stack()))
					ctx.Response.Reset()
					rest.SendError(ctx, errors.ErrUnsupported)
				}
			}()
			path := ctx.URI().PathOriginal()
			switch isAPI := rest.Owns(path); {
			case role.api && bytes.HasPrefix(path, []byte(profilesPath)):
				if err := n.serveProfile(ctx, site.service); err != nil {
					rest.SendError(ctx, err)
				}
			case !isAPI && (role.links || bytes.HasPrefix(path, []byte("/-/"))):
				site.visitors.Serve(ctx)
			case isAPI && role.api:
				site.api.Serve(ctx)
			default:
				rest.SendError(ctx, link.Errorf(link.NotFound, "this is not served on this port: --api-addr has the API, and --http-addr the links"))
			}
		},
		HeaderReceived: func(header *fasthttp.RequestHeader) fasthttp.RequestConfig {
			return fasthttp.RequestConfig{MaxRequestBodySize: site.api.BodyLimit(header)}
		},
		ErrorHandler:                 refuseRequest,
		Concurrency:                  link.MaxConnections,
		ReadBufferSize:               link.MaxHeaderBytes,
		MaxRequestBodySize:           link.MaxBodyBytes,
		ReadTimeout:                  link.ReadTimeout,
		WriteTimeout:                 link.WriteTimeout,
		IdleTimeout:                  link.IdleTimeout,
		CloseOnShutdown:              true,
		DisablePreParseMultipartForm: true,
		NoDefaultServerHeader:        true,
		NoDefaultContentType:         true,
		// Otherwise its messages quote requests, keys and all.
		SecureErrorLogMessage: true,
		Logger:                quietHTTP{},
	}
	n.httpServers = append(n.httpServers, server)
	n.workers.Go(func() {
		if err := server.Serve(listener); err != nil && n.lifetime.Err() == nil {
			n.fail(fmt.Errorf("serve HTTP on %s: %w", listener.Addr(), err))
		}
	})
}

// quietHTTP drops fasthttp's messages, each of which is about one bad client and names its address.
type quietHTTP struct{}

func (quietHTTP) Printf(string, ...any) {}

// refuseRequest answers what fasthttp could not read. The connection is closed afterwards.
func refuseRequest(ctx *fasthttp.RequestCtx, err error) {
	_, headerTooLarge := errors.AsType[*fasthttp.ErrSmallBuffer](err)
	timeout, isNetError := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, fasthttp.ErrBodyTooLarge):
		rest.SendError(ctx, link.Errorf(link.TooLarge, "the body is larger than the limit of %d bytes, or of %d for a batch or the blocklist", link.MaxBodyBytes, link.MaxBulkBodyBytes))
	case headerTooLarge:
		rest.SendError(ctx, link.Errorf(link.TooLarge, "the address and headers are larger than the limit of %d bytes; clear this site's cookies", link.MaxHeaderBytes))
		ctx.SetStatusCode(fasthttp.StatusRequestHeaderFieldsTooLarge)
	case isNetError && timeout.Timeout() || errors.Is(err, io.ErrUnexpectedEOF):
		rest.SendError(ctx, link.Errorf(link.InvalidRequest, "the request did not arrive within %s", link.ReadTimeout))
		ctx.SetStatusCode(fasthttp.StatusRequestTimeout)
	default:
		rest.SendError(ctx, link.Errorf(link.InvalidRequest, "this is not a valid HTTP/1.1 request"))
	}
}
