package grpcapi

import (
	"sort"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/admission"
	"github.com/skifflinks/skiff/link"
)

// maxUnwatchedBytes is what a connection's calls may hold for small answers that are queued: about 75 creates.
const maxUnwatchedBytes = 1 << 20

var (
	errUnreadAnswer = status.Error(codes.Canceled, "the client did not read its answer")

	// smallestPooled is the least capacity of a buffer that gRPC gives back to its pool.
	smallestPooled = sort.Search(1<<20, func(size int) bool { return !mem.IsBelowBufferPoolingThreshold(size) })
)

// SendMsg returns when the answer has left, where gRPC's own returns once it is queued. But see unwatchedBuffer.
func (c *call) SendMsg(message any) error {
	reply, ok := message.(proto.Message)
	if !ok {
		return status.Errorf(codes.Internal, "%T is not a message", message)
	}
	encoded, err := encode(reply)
	if err != nil {
		return err
	}
	if err := c.Context().Err(); err != nil {
		return status.FromContextError(err).Err()
	}
	if c.ticket != nil && !c.method.ServerStreams {
		c.ticket.Answered(len(encoded))
	}
	if buffer := c.unwatchedBuffer(encoded); buffer != nil {
		return c.ServerStream.SendMsg(buffer)
	}
	if c.policy.public {
		c.waitInPublic(cap(encoded))
		defer c.waitInPublic(0)
	} else {
		c.wait(&c.gate.answers, c.beyondTicket(cap(encoded)))
		defer c.seat.leave()
	}
	sent := make(sentSignal)
	if err := c.ServerStream.SendMsg(mem.NewBuffer(&encoded, sent)); err != nil {
		return err
	}
	return c.awaitSent(sent)
}

// unwatchedBuffer returns nil unless the call may end with its answer still queued. That is for a small answer to
// a caller with a key, whose connection keeps up. It saves a wake-up, and lets answer and status share one write.
func (c *call) unwatchedBuffer(encoded []byte) mem.Buffer {
	if c.policy.public || c.method.ServerStreams || len(encoded) > smallestPooled {
		return nil
	}
	queued := &queuedAnswer{connection: c.seat.connection, bytes: int64(c.overhead + cap(encoded))}
	if queued.connection.unwatched.Add(queued.bytes) > maxUnwatchedBytes {
		queued.Put(nil)
		return nil
	}
	return mem.NewBuffer(&encoded, queued)
}

// queuedAnswer is the pool of one buffer, which counts against its connection until gRPC has written or dropped it.
type queuedAnswer struct {
	mem.NopBufferPool
	connection *connection
	bytes      int64
}

func (a *queuedAnswer) Put(*[]byte) { a.connection.unwatched.Add(-a.bytes) }

// beyondTicket returns how much of an answer admission does not count.
func (c *call) beyondTicket(answerBytes int) int {
	if c.work.Answer > 0 || c.work.Class == admission.BulkWrite {
		return 0
	}
	return answerBytes
}

func encode(reply proto.Message) ([]byte, error) {
	size := fit(reply)
	buffer := make([]byte, 0, max(size, smallestPooled))
	encoded, err := proto.MarshalOptions{UseCachedSize: true}.MarshalAppend(buffer, reply)
	if err != nil {
		return nil, status.Errorf(codes.Internal, "grpc: error while marshaling: %v", err)
	}
	return encoded, nil
}

// awaitSent gives up on a client by closing its connection, since nothing else takes an answer out of gRPC's queue.
func (c *call) awaitSent(sent sentSignal) error {
	connection := c.seat.connection
	timeout := time.NewTimer(link.WriteTimeout)
	defer timeout.Stop()
	select {
	case <-sent:
		return nil
	case <-timeout.C:
		_ = connection.Close() // the client is given up either way
		return errUnreadAnswer
	case <-c.Context().Done():
	}
	if c.interruption() != nil {
		_ = connection.Close() // the client is given up either way
		return errUnreadAnswer
	}
	// The stream is gone, but its answer stays queued while the connection's writer is stuck.
	select {
	case <-sent:
	case <-connection.closed:
	case <-timeout.C:
	}
	return status.FromContextError(c.Context().Err()).Err()
}

// sentSignal is the pool of one buffer, and is closed when gRPC has written or dropped that.
type sentSignal chan struct{}

func (s sentSignal) Get(size int) *[]byte { return new(make([]byte, size)) }

func (s sentSignal) Put(*[]byte) { close(s) }

// bufferCodec passes on an answer that is encoded already.
type bufferCodec struct{ encoding.CodecV2 }

func (c bufferCodec) Marshal(message any) (mem.BufferSlice, error) {
	if buffer, ok := message.(mem.Buffer); ok {
		return mem.BufferSlice{buffer}, nil
	}
	return c.CodecV2.Marshal(message)
}
