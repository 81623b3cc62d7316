package httpserver

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http/httputil"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	// keptBodyBytes is the largest buffer for a body that an exchange keeps for its next request.
	keptBodyBytes = 16 << 10
	// lengthChunked is fasthttp's length for a body in chunks.
	lengthChunked = -1
)

// request is what the server must remember of a request, since a handler may change it.
type request struct {
	// problem is why the request is malformed, though its header could be read.
	problem                  error
	isHead, isHTTP10, closes bool
	// expectsContinue says that the client waits for leave to send its body.
	unreadBody, expectsContinue bool
	// unframed is set when the end of the request cannot be found, and bodyLength is its length otherwise.
	unframed   bool
	bodyLength int
}

// awaitHeader reads a header that may not have arrived yet, or may need a larger buffer.
func (x *exchange) awaitHeader() step {
	config := &x.server.config
	x.waiter.readDeadline = time.Now().Add(config.ReadTimeout)
	err := x.readHeader()
	if isBufferFull(err) && x.reader == x.small {
		begun, _ := x.small.Peek(x.small.Buffered()) // never fails
		x.reader = bufio.NewReaderSize(io.MultiReader(bytes.NewReader(begun), x.stream()), config.MaxHeaderBytes)
		err = x.readHeader()
	}
	switch {
	case err == nil:
		return stepAnswer
	case isBufferFull(err):
		return x.refuse(ErrHeaderTooLarge)
	case errors.Is(err, io.EOF) || x.failure != nil:
		return stepClose
	default:
		return x.refuse(err)
	}
}

func isBufferFull(err error) bool {
	_, full := errors.AsType[*fasthttp.ErrSmallBuffer](err)
	return full
}

func (x *exchange) readHeader() error {
	header := &x.ctx.Request.Header
	if err := header.Read(x.reader); err != nil {
		return err
	}
	length := header.ContentLength()
	x.request = request{
		problem: checkTarget(&x.ctx.Request), isHead: header.IsHead(), isHTTP10: !header.IsHTTP11(), closes: header.ConnectionClose(),
		unreadBody: length > 0 || length == lengthChunked, unframed: length == lengthChunked, bodyLength: length,
	}
	if x.request.unreadBody {
		x.request.expectsContinue = x.ctx.Request.MayContinue()
	}
	return nil
}

// checkTarget refuses a host or a target that does not parse. A target with a
// host of its own overrules the Host header, as RFC 9112 says.
func checkTarget(request *fasthttp.Request) error {
	host, target, uri := request.Header.Host(), request.Header.RequestURI(), request.URI()
	// Request.URI hides its error, but then has no path.
	if len(uri.PathOriginal()) == 0 {
		if err := uri.Parse(host, target); err != nil {
			return err
		}
	}
	if bytes.IndexByte(host, '@') >= 0 || len(uri.Username())+len(uri.Password()) > 0 {
		return fasthttp.ErrorInvalidURI
	}
	if target[0] != '/' && bytes.Contains(target, []byte("://")) {
		if len(uri.Host()) == 0 {
			return fasthttp.ErrorInvalidURI
		}
		request.Header.SetHostBytes(uri.Host())
	}
	return nil
}

// ReadBody reads the body of the request that is being served, if it has one of
// at most limit bytes. Until then the client has not been asked for it, and it
// takes no memory. After an error the request is empty, and only an answer is left to make.
func ReadBody(ctx *fasthttp.RequestCtx, limit int) error {
	if x := exchangeOf(ctx); x != nil {
		return x.readBody(limit)
	}
	return nil
}

// exchangeOf returns nil for a request that was made in memory, which has its body already.
func exchangeOf(ctx *fasthttp.RequestCtx) *exchange {
	switch x := ctx.Conn().(type) {
	case *exchange:
		return x
	case secureExchange:
		return x.exchange
	default:
		return nil
	}
}

func (x *exchange) readBody(limit int) error {
	if !x.request.unreadBody {
		return nil
	}
	if x.request.bodyLength > limit {
		return ErrBodyTooLarge
	}
	if err := x.askForBody(); err != nil {
		return err
	}
	const parseForms = false
	if err := x.ctx.Request.ContinueReadBody(x.reader, limit, parseForms); err != nil {
		return err
	}
	x.request.unreadBody = false
	return nil
}

func (x *exchange) askForBody() (err error) {
	_ = x.SetDeadline(time.Now().Add(x.server.config.ReadTimeout)) // never fails
	x.request.unframed = true
	if x.request.expectsContinue {
		_, err = io.WriteString(x.stream(), "HTTP/1.1 100 Continue\r\n\r\n")
	}
	return err
}

// CopyBody is ReadBody for a body that is too large for memory. Each piece of it has the time that a whole body normally has.
func CopyBody(ctx *fasthttp.RequestCtx, to io.Writer, limit int) error {
	if x := exchangeOf(ctx); x != nil {
		return x.copyBody(to, limit)
	}
	return ctx.Request.BodyWriteTo(to)
}

func (x *exchange) copyBody(to io.Writer, limit int) error {
	if !x.request.unreadBody {
		return nil
	}
	if err := x.askForBody(); err != nil {
		return err
	}
	// Trailers are left unread, so after chunks the connection ends with the answer.
	isChunked := x.request.bodyLength == lengthChunked
	body := io.LimitReader(x.reader, int64(x.request.bodyLength))
	if isChunked {
		body = httputil.NewChunkedReader(x.reader)
	}
	const pieceBytes = 256 << 10
	for copied := 0; ; {
		n, err := io.CopyN(to, body, pieceBytes)
		switch copied += int(n); {
		case copied > limit:
			return ErrBodyTooLarge
		case errors.Is(err, io.EOF) && copied < x.request.bodyLength:
			return io.ErrUnexpectedEOF
		case errors.Is(err, io.EOF):
			x.request.unreadBody = isChunked
			return nil
		case err != nil:
			return err
		}
		_ = x.SetDeadline(time.Now().Add(x.server.config.ReadTimeout)) // never fails
	}
}

// skipBody reports whether the next request can be read, after dropping a body that has arrived unasked.
func (x *exchange) skipBody() bool {
	if !x.request.unreadBody {
		return true
	}
	if x.request.unframed || x.request.bodyLength > x.reader.Buffered() {
		return false
	}
	_, err := x.reader.Discard(x.request.bodyLength)
	return err == nil
}

// sendAnswer writes what the handler has made, and says what becomes of the connection.
func (x *exchange) sendAnswer() step {
	defer x.reset()
	response := &x.ctx.Response
	// HTTP/1.0 has no chunks, so a body of unknown length ends with the connection.
	untilClose := x.request.isHTTP10 && response.IsBodyStream() && response.Header.ContentLength() < 0
	next := stepAwait
	switch {
	case !x.skipBody():
		next = stepLinger
	case x.request.closes || untilClose || response.ConnectionClose() || x.server.draining.Load():
		next = stepClose
	}
	if next != stepAwait {
		response.SetConnectionClose()
	} else if x.request.isHTTP10 {
		response.Header.Set(fasthttp.HeaderConnection, "keep-alive")
	}
	response.SkipBody = x.request.isHead
	if x.worker != nil {
		x.waiter.writeDeadline = time.Now().Add(x.server.config.WriteTimeout)
	}
	var err error
	if untilClose {
		err = x.writeUntilClose(response)
	} else {
		err = response.Write(x.writer)
	}
	if err != nil || x.writer.Flush() != nil {
		return stepAbort
	}
	x.answers++
	return next
}

func (x *exchange) writeUntilClose(response *fasthttp.Response) error {
	// Setting a length removes the Transfer-Encoding that the stream was given, and Del removes the length.
	response.Header.SetContentLength(0)
	response.Header.Del(fasthttp.HeaderContentLength)
	if err := response.Header.Write(x.writer); err != nil || response.SkipBody {
		return err
	}
	return response.BodyWriteTo(x.writer)
}

// reset readies the exchange for another request. It also closes the request's user values.
func (x *exchange) reset() {
	x.ctx.Request.ReleaseBody(keptBodyBytes)
	x.ctx.Response.ReleaseBody(keptBodyBytes)
	x.ctx.Request.Reset()
	x.ctx.Response.Reset()
	x.ctx.Response.Header.SetNoDefaultContentType(true)
}
