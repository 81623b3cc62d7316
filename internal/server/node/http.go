package node

import (
	"errors"
	"io"
	"net"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/api/rest"
	"github.com/skifflinks/skiff/internal/observe/metrics"
	"github.com/skifflinks/skiff/link"
)

// newHTTPServer returns a server that is not serving yet.
func newHTTPServer(routes *router) *fasthttp.Server {
	return &fasthttp.Server{
		Handler:        routes.serve,
		HeaderReceived: routes.configure,
		ErrorHandler: func(ctx *fasthttp.RequestCtx, err error) {
			refuseRequest(ctx, err)
			routes.requests.Count(metrics.Other, ctx.ConnID(), ctx.Response.StatusCode())
		},
		Concurrency:                  link.MaxConnections,
		ReadBufferSize:               link.MaxHeaderBytes,
		MaxRequestBodySize:           link.MaxBodyBytes,
		ReadTimeout:                  link.ReadTimeout,
		WriteTimeout:                 link.WriteTimeout,
		IdleTimeout:                  link.IdleTimeout,
		LazyRequestTime:              true,
		CloseOnShutdown:              true,
		DisablePreParseMultipartForm: true,
		NoDefaultServerHeader:        true,
		NoDefaultContentType:         true,
		// Otherwise its messages quote requests, keys and all.
		SecureErrorLogMessage: true,
		Logger:                quietHTTP{},
	}
}

// quietHTTP drops fasthttp's messages, each of which is about one bad client and names its address.
type quietHTTP struct{}

func (quietHTTP) Printf(string, ...any) {}

// refuseRequest answers what fasthttp could not read. The connection is closed afterwards.
func refuseRequest(ctx *fasthttp.RequestCtx, err error) {
	refusePlainHTTP(ctx.Conn())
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
