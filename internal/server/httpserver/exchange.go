package httpserver

import (
	"bufio"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"time"

	"github.com/valyala/fasthttp"
	"golang.org/x/sys/unix"
)

const (
	// bufferSize fits the header of nearly every request. A larger one gets a buffer of its own.
	bufferSize = 4 << 10
	// loopRequests is how many pipelined requests of one connection the loop answers before it calls a worker.
	loopRequests = 16
	// longestHandshake bounds the CPU that one counts for, since the clock also runs while others have the core.
	longestHandshake = 2 * time.Millisecond
	// lingerBytes bounds how much of a refused request is read and dropped.
	lingerBytes = 64 << 20
)

// exchange is the memory for serving one connection, from when it is claimed
// until it is parked or closed. To fasthttp's RequestCtx it is the connection.
type exchange struct {
	*conn
	server  *Server
	ctx     fasthttp.RequestCtx
	waiter  waiter
	address net.TCPAddr

	// reader is small, unless a header has outgrown that.
	reader, small *bufio.Reader
	writer        *bufio.Writer
	request       request
	// step is where a worker goes on from.
	step step
}

type step uint8

const (
	stepAwait step = iota
	stepHeader
	stepAnswer
	// These end the connection: at once, after what the client is still sending, or with a reset.
	stepClose
	stepLinger
	stepAbort
)

// secureExchange has the methods by which fasthttp knows a TLS connection.
type secureExchange struct{ *exchange }

func (secureExchange) Handshake() error                       { return nil }
func (x secureExchange) ConnectionState() tls.ConnectionState { return x.tls.ConnectionState() }

// quiet drops fasthttp's messages, each of which is about one bad client.
type quiet struct{}

func (quiet) Printf(string, ...any) {}

func newExchange(s *Server) *exchange {
	x := &exchange{server: s, waiter: newWaiter()}
	x.small, x.writer = bufio.NewReaderSize(nil, bufferSize), bufio.NewWriterSize(nil, bufferSize)
	x.ctx.Init2(x, quiet{}, false)
	x.reset()
	return x
}

// RemoteAddr allocates nothing, and lasts for one request.
func (x *exchange) RemoteAddr() net.Addr {
	x.address = net.TCPAddr{IP: x.ip[:], Port: int(x.port)}
	return &x.address
}

func (x *exchange) attach(c *conn) {
	x.conn, x.reader, x.step = c, x.small, stepAwait
	// Plain and secure connections share the exchanges.
	if _, wasSecure := x.ctx.Conn().(secureExchange); c.tls != nil && !wasSecure {
		x.ctx.Init2(secureExchange{x}, quiet{}, false)
	} else if c.tls == nil && wasSecure {
		x.ctx.Init2(x, quiet{}, false)
	}
	x.reader.Reset(c.stream())
	x.writer.Reset(c.stream())
}

// serveOnLoop goes as far as it can without waiting. Answered means that the connection is then parked or closed.
func (x *exchange) serveOnLoop(c *conn, now time.Duration) Verdict {
	x.attach(c)
	if c.tls != nil && !c.handshaken {
		return ServeNow
	}
	for range loopRequests {
		if !x.awaitRequest(now) {
			return Answered
		}
		// A header that is not whole stays in the buffer, and the worker reads it again.
		x.step = stepHeader
		if len(c.unsent) > 0 || x.readHeader() != nil {
			return ServeNow
		}
		x.step = stepAnswer
		if x.request.problem != nil {
			return ServeLater
		}
		if verdict := c.handler.Triage(&x.ctx); verdict != Answered {
			return verdict
		}
		x.step = x.sendAnswer()
		if len(c.unsent) > 0 || x.step == stepLinger {
			return ServeNow
		}
		if x.step != stepAwait {
			x.finish()
			return Answered
		}
	}
	return ServeNow
}

// shed lets the handler refuse a request without a worker. It reports true if the connection is then parked or closed.
func (x *exchange) shed(now time.Duration) bool {
	if x.request.problem != nil || !x.handler.Shed(&x.ctx) {
		return false
	}
	x.step = x.sendAnswer()
	return x.step == stepAwait && len(x.unsent) == 0 && !x.awaitRequest(now)
}

// serveOnWorker goes on from where the loop left off, until the connection is parked or closed.
func (x *exchange) serveOnWorker() {
	x.worker = &x.waiter
	if x.tls != nil && !x.handshaken {
		x.step = x.handshake()
	}
	for {
		if len(x.unsent) > 0 {
			x.waiter.writeDeadline = time.Now().Add(x.server.config.WriteTimeout)
			_ = x.sendUnsent() // the next step meets the failure too
		}
		switch x.step {
		case stepAwait:
			x.worker = nil
			if !x.awaitRequest(clock()) {
				return
			}
			x.worker, x.step = &x.waiter, stepHeader
		case stepHeader:
			x.step = x.awaitHeader()
		case stepAnswer:
			x.step = x.serveRequest()
		default:
			x.finish()
			return
		}
	}
}

func (x *exchange) handshake() step {
	_ = x.SetDeadline(time.Now().Add(x.server.config.ReadTimeout)) // never fails
	began, waitedBefore := clock(), x.waiter.waited
	err := x.tls.Handshake()
	computed := clock() - began - (x.waiter.waited - waitedBefore)
	x.server.config.Meter.Visited(min(computed, longestHandshake))
	if failure, ok := errors.AsType[tls.RecordHeaderError](err); ok && failure.Conn != nil {
		return x.refuse(ErrNotTLS)
	}
	if err != nil {
		return stepClose
	}
	x.handshaken = true
	x.attach(x.conn)
	return stepAwait
}

// awaitRequest reports true if a request has begun. Otherwise it has parked the connection, or closed it.
func (x *exchange) awaitRequest(now time.Duration) bool {
	for {
		_, err := x.reader.Peek(1)
		if err == nil {
			return true
		}
		// TLS may answer a message of its own. A client that leaves that unread is not worth a worker.
		if !errors.Is(err, errWouldWait) || len(x.unsent) > 0 {
			_ = x.Close()
			return false
		}
		if x.loop.park(x.conn, now) {
			return false
		}
	}
}

func (x *exchange) serveRequest() step {
	if x.request.problem != nil {
		return x.refuse(x.request.problem)
	}
	if !x.handler.Shed(&x.ctx) {
		x.handler.Serve(&x.ctx)
	}
	return x.sendAnswer()
}

func (x *exchange) refuse(problem error) step {
	// Where this request ends is not known.
	x.request = request{unreadBody: true, unframed: true}
	x.handler.Refuse(&x.ctx, problem)
	return x.sendAnswer()
}

// turnAway closes a connection for which there is no worker, and says why if it can.
func (x *exchange) turnAway() {
	if x.step == stepHeader || x.step == stepAnswer {
		x.refuse(ErrTooManyActive)
	}
	x.sayGoodbye()
}

// finish closes the connection in the way that the last step asked for.
func (x *exchange) finish() {
	switch x.step {
	case stepAbort:
		x.abort()
	case stepLinger:
		x.linger()
	default:
		x.sayGoodbye()
	}
}

// linger drops what the client is still sending, and then closes. A socket that is closed with unread
// data sends a reset, and the client would lose the answer. To a proxy, that is a failed node.
func (x *exchange) linger() {
	if x.handshaken {
		_ = x.tls.CloseWrite() // the client may have left
	}
	_ = unix.Shutdown(x.fd, unix.SHUT_WR) // likewise
	x.waiter.readDeadline = time.Now().Add(x.server.config.ReadTimeout)
	_, _ = io.CopyN(io.Discard, x.conn, lingerBytes) // however it ends
	_ = x.Close()
}
