package rest

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/link"
)

// sendStream answers with what write produces, for as long as that takes. An error breaks
// the connection before the body's end, so no client takes what it has for the whole.
func (a *API) sendStream(c call, what string, write func(context.Context, io.Writer) error) {
	c.http.Response.Header.Set(fasthttp.HeaderCacheControl, Uncached)
	const unknownLength = -1
	if c.http.IsHead() {
		c.http.SetBodyStream(strings.NewReader(""), unknownLength)
		return
	}
	ctx, cancel := context.WithCancel(a.lifetime)
	reader, writer := io.Pipe()
	go func() {
		defer context.AfterFunc(ctx, func() { _ = writer.CloseWithError(ctx.Err()) })()
		err := write(ctx, writer)
		if err != nil {
			a.log.Warn(what+" was cut short", "error", err)
		}
		writer.CloseWithError(err)
	}()
	c.http.SetBodyStream(longBody{reader, c.http.Conn(), cancel}, unknownLength)
}

// longBody gives each piece of a body the time that a whole answer normally has.
type longBody struct {
	pieces *io.PipeReader
	conn   net.Conn
	cancel context.CancelFunc
}

func (b longBody) Read(p []byte) (int, error) {
	n, err := b.pieces.Read(p)
	_ = b.conn.SetWriteDeadline(time.Now().Add(link.WriteTimeout)) // on a closed connection the write fails too
	return n, err
}

func (b longBody) Close() error {
	defer b.cancel()
	return b.pieces.CloseWithError(errors.New("the client stopped reading"))
}
