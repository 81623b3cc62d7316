// Package httpserver serves HTTP/1 to crowds. Requests and answers are
// fasthttp's, and this package owns the connections.
//
// A connection between requests has no goroutine and no buffer: it is parked
// in an event loop, as in nginx. The loop itself answers a request if the
// handler can do so without waiting. Any other request goes to a worker
// goroutine, which parks the connection again afterwards.
package httpserver

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
)

// Verdict is what a handler makes of a request at first sight.
type Verdict uint8

const (
	// Answered says that the answer is ready.
	Answered Verdict = iota
	// ServeNow gets a worker at once.
	ServeNow
	// ServeLater gets one with the CPU that visitors leave.
	ServeLater
)

// Handler answers the requests of one port. The body of a request is unread until the handler calls ReadBody.
type Handler interface {
	// Triage runs on the event loop, and must not wait for anything. Unless it says Answered, it leaves the answer untouched.
	Triage(*fasthttp.RequestCtx) Verdict
	// Shed may refuse a request whose turn has come. For ServeLater that saves the worker. It must not wait either.
	Shed(*fasthttp.RequestCtx) (answered bool)
	// Serve answers any request, on a worker.
	Serve(*fasthttp.RequestCtx)
	// Refuse answers what is no request, or could not be read. The connection is closed afterwards.
	Refuse(*fasthttp.RequestCtx, error)
}

// What Refuse and ReadBody may report, beside os.ErrDeadlineExceeded and what says that a request is malformed.
var (
	ErrHeaderTooLarge = errors.New("the header is too large")
	ErrBodyTooLarge   = fasthttp.ErrBodyTooLarge
	ErrNotTLS         = errors.New("the client does not speak TLS")
	ErrTooManyActive  = errors.New("too many requests are under way")
)

// Meter hears how much CPU visitors take, and knows whether other work competes for it.
type Meter interface {
	Visited(took time.Duration)
	// Sorted is for the time that other requests took before they reached a worker, or were shed.
	Sorted(took time.Duration)
	Contended() bool
}

// Port is a listener and what it serves.
type Port struct {
	// Listener must have a socket, as one from net.Listen has.
	Listener net.Listener
	Handler  Handler
	// TLS is nil for plain HTTP.
	TLS *tls.Config
}

// Config is what a Server needs. Its limits are for all ports together.
type Config struct {
	Ports []Port

	// MaxConns is how many descriptors connections may have. Near it, each new connection closes an idle one.
	MaxConns int
	// MaxActive is how many connections may have a worker or wait for one, and MaxStalled how many
	// of those may be waiting for their client before the longest wait is ended.
	MaxActive, MaxStalled int
	MaxHeaderBytes        int
	// ReadTimeout is for a header and again for a body, WriteTimeout for an answer, and IdleTimeout between requests.
	ReadTimeout, WriteTimeout, IdleTimeout time.Duration

	Meter Meter
	Log   *slog.Logger
}

const (
	sweepInterval = 500 * time.Millisecond
	// spareWorkers are kept between requests, since a new goroutine has to grow its stack.
	spareWorkers = 256
)

// Server is a running server.
type Server struct {
	config    Config
	listeners []*listener
	loops     []*loop
	// usedLoops follows GOMAXPROCS, which changes with a container's quota.
	usedLoops atomic.Int64
	exchanges sync.Pool
	// spare hands an exchange to a worker that has none.
	spare chan *exchange

	open, active, stalled, spares atomic.Int64
	accepted, evicted, failures   atomic.Uint64

	draining atomic.Bool
	stopped  chan struct{}
	running  sync.WaitGroup
}

// New takes over the listeners. Their connections wait until Start.
func New(config Config) (*Server, error) {
	s := &Server{config: config, spare: make(chan *exchange), stopped: make(chan struct{})}
	s.exchanges.New = func() any { return newExchange(s) }
	err := s.openLoops()
	if err == nil {
		err = s.listen()
	}
	if err != nil {
		s.closeListeners()
		s.stop()
		return nil, err
	}
	return s, nil
}

// Start serves in the background, until Shutdown.
func (s *Server) Start() {
	for _, l := range s.loops {
		s.running.Go(l.run)
		s.running.Go(l.backlog.run)
	}
	s.running.Go(s.sweep)
}

func (s *Server) openLoops() error {
	for range runtime.GOMAXPROCS(0) {
		l, err := newLoop(s)
		if err != nil {
			return err
		}
		s.loops = append(s.loops, l)
	}
	s.usedLoops.Store(int64(len(s.loops)))
	return nil
}

func (s *Server) sweep() {
	for {
		select {
		case <-time.After(sweepInterval - time.Duration(time.Now().UnixNano())%sweepInterval): // on the beat of the node's other standing work
		case <-s.stopped:
			return
		}
		s.usedLoops.Store(int64(min(runtime.GOMAXPROCS(0), len(s.loops))))
		s.closeParked(s.config.ReadTimeout, s.config.IdleTimeout)
	}
}

// closeParked closes the connections that have sent nothing, or been idle, for so long.
func (s *Server) closeParked(silent, idle time.Duration) {
	for _, l := range s.loops {
		l.closeOlder(queueSilent, silent)
		l.closeOlder(queueAnswered, idle)
		l.closeOlder(queueReused, idle)
	}
}

// Shutdown stops accepting, closes idle connections, and lets the others finish
// their requests until ctx ends. Handlers that are still running then fail to write.
func (s *Server) Shutdown(ctx context.Context) {
	s.draining.Store(true)
	s.closeListeners()
	for s.open.Load() > 0 && ctx.Err() == nil {
		s.closeParked(queueGraces[queueSilent], 0)
		time.Sleep(5 * time.Millisecond)
	}
	s.stop()
}

func (s *Server) stop() {
	close(s.stopped)
	for _, l := range s.loops {
		l.stop()
	}
	s.running.Wait()
	s.closeParked(0, 0)
	for _, l := range s.loops {
		l.backlog.discard()
	}
}

// activate counts an exchange that the loop cannot finish, until release. Beyond MaxActive it closes the connection and reports false.
func (s *Server) activate(x *exchange) bool {
	if s.active.Add(1) <= int64(s.config.MaxActive) {
		return true
	}
	x.turnAway()
	s.release(x)
	return false
}

func (s *Server) release(x *exchange) {
	s.exchanges.Put(x)
	s.active.Add(-1)
}

// startWorker finishes an active exchange on another goroutine.
func (s *Server) startWorker(x *exchange) {
	select {
	case s.spare <- x:
	default:
		go s.work(x)
	}
}

func (s *Server) work(x *exchange) {
	for x != nil {
		x.serveOnWorker()
		s.release(x)
		x = s.nextExchange()
	}
}

// nextExchange returns nil if the worker is not needed any more.
func (s *Server) nextExchange() *exchange {
	defer s.spares.Add(-1)
	if s.spares.Add(1) > spareWorkers {
		return nil
	}
	select {
	case x := <-s.spare:
		return x
	case <-s.stopped:
		return nil
	}
}

func (s *Server) newExchange() *exchange {
	x, _ := s.exchanges.Get().(*exchange)
	return x
}

// Stats describe a Server, with counts since its start.
type Stats struct {
	Open, Limit int
	// Evicted connections were closed to make room. AcceptFailures are errors of the system.
	Accepted, Evicted, AcceptFailures uint64
}

// Stats returns the present figures.
func (s *Server) Stats() Stats {
	return Stats{
		Open: int(s.open.Load()), Limit: s.config.MaxConns,
		Accepted: s.accepted.Load(), Evicted: s.evicted.Load(), AcceptFailures: s.failures.Load(),
	}
}

var started = time.Now()

// clock reads the monotonic clock alone, which is half the cost of time.Now.
func clock() time.Duration { return time.Since(started) }
