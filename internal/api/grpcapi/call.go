package grpcapi

import (
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"github.com/skifflinks/skiff/internal/admission"
	"github.com/skifflinks/skiff/link"
)

const (
	// streamWindow is how much a client may send on a stream that nobody reads. gRPC allows no less.
	streamWindow = 64 << 10
	// maxPublicMessage is for health and reflection, whose requests are only names.
	maxPublicMessage = 4 << 10
	// streamOverhead is about what a stream and its goroutine hold.
	streamOverhead = 12 << 10
	// headerOverhead is about what an entry of the metadata holds beside its text.
	headerOverhead = 64
)

// call is one stream from its headers to its end, as its handler sees it. It is
// authenticated, then admitted, and holds its ticket until its answer has left.
type call struct {
	grpc.ServerStream
	gate   *gate
	policy policy
	method *grpc.StreamDesc
	source messageSource
	// seat also has the call's connection, and the means to interrupt the call.
	seat seat
	// overhead is what the call holds with no message.
	overhead int

	// deadline is when the answer is due. It moves on by the time that the client takes to send.
	deadline time.Time
	// timeToSend is what the client has left for the message that is being read.
	timeToSend time.Duration
	// work and ticket are set once the call is admitted.
	work   admission.Work
	ticket *admission.Ticket
}

type callKey struct{}

// newCall gives a stream its call. Only at this point does gRPC take a context whose end interrupts the stream's reads.
func newCall(ctx context.Context, info *tap.Info) (context.Context, error) {
	ctx, interrupt := context.WithCancelCause(ctx)
	c := &call{
		seat:     seat{connection: connectionOf(ctx), interrupt: interrupt},
		overhead: streamOverhead,
		deadline: time.Now().Add(link.RequestTimeout),
	}
	for name, values := range info.Header {
		for _, value := range values {
			c.overhead += len(name) + len(value) + headerOverhead
		}
	}
	return context.WithValue(ctx, callKey{}, c), nil
}

func callOf(ctx context.Context) *call {
	c, _ := ctx.Value(callKey{}).(*call)
	return c
}

// begin authenticates the call, of which nothing has been read.
func (c *call) begin(g *gate, stream grpc.ServerStream, policy policy, method *grpc.StreamDesc) error {
	c.ServerStream, c.gate, c.policy, c.method = stream, g, policy, method
	transport := grpc.ServerTransportStreamFromContext(c.Context())
	var readable bool
	if c.source, readable = transport.(messageSource); !readable {
		return g.refuse(fmt.Errorf("gRPC's %T does not offer its messages", transport))
	}
	if policy.public {
		c.waitInPublic(0)
		return nil
	}
	authorization := header(c.Context(), "authorization")
	if !g.keys.Recognises(authorization) {
		// The leader has to be asked, and meanwhile the client can fill its window.
		c.wait(&g.anonymous, streamWindow)
	}
	ctx, cancel := context.WithDeadline(c.Context(), c.deadline)
	defer cancel()
	if _, err := g.keys.Authenticate(ctx, authorization); err != nil {
		return g.refuse(err)
	}
	c.wait(&g.requests, 0)
	return nil
}

// wait counts the call as waiting in a room, with so many bytes of messages.
func (c *call) wait(room *waitingRoom, messageBytes int) {
	c.seat.take(room, c.overhead+messageBytes)
}

// waitInPublic is wait for a public method, whose calls count as waiting for as long as they last.
func (c *call) waitInPublic(answerBytes int) {
	requestBytes := maxPublicMessage
	if c.method.ClientStreams {
		requestBytes += streamWindow
	}
	c.wait(&c.gate.anonymous, requestBytes+answerBytes)
}

// admit returns when the call's work may start.
func (c *call) admit(work admission.Work) error {
	ctx, cancel := context.WithDeadline(c.Context(), c.deadline)
	defer cancel()
	ticket, err := c.gate.admission.Admit(ctx, work)
	if err != nil {
		return err
	}
	c.work, c.ticket = work, ticket
	c.seat.leave()
	// An eviction may have come at the same moment as the ticket.
	return status.FromContextError(c.Context().Err()).Err()
}

// interruption returns why this server interrupted the call, or nil if it did not.
func (c *call) interruption() *link.Error {
	cause, _ := errors.AsType[*link.Error](context.Cause(c.Context()))
	return cause
}

// outcome returns the status for what a handler returned.
func (c *call) outcome(err error) error {
	if err == nil {
		return nil
	}
	if cause := c.interruption(); cause != nil {
		return statusOf(cause)
	}
	if refusal, ok := errors.AsType[*link.Error](err); ok {
		return statusOf(refusal)
	}
	return err
}

func (c *call) finish() {
	c.seat.leave()
	if c.ticket != nil {
		_ = c.ticket.Close() // it never fails
	}
}
