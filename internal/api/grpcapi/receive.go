package grpcapi

import (
	"encoding/binary"
	"errors"
	"io"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/admission"
	"github.com/skifflinks/skiff/link"
)

// prefixBytes come before each message: a flag for compression, and the length.
const prefixBytes = 5

// A message is read in pieces, because gRPC keeps some 50 bytes for each frame of a piece, and a
// frame may have one byte. They are few, because each beyond the window costs a round trip.
const piecesOfMessage, smallestPiece = 8, 512

var errSlowRequest = link.Errorf(link.Unavailable,
	"the message did not arrive within %v; nothing was done, try again", link.ReadTimeout)

// messageSource is what gRPC's own stream offers beyond grpc.ServerTransportStream.
type messageSource interface {
	ReadMessageHeader(prefix []byte) error
	// Read widens the stream's window to size, and returns when it has that much.
	Read(size int) (mem.BufferSlice, error)
}

// RecvMsg reads and decodes the next message, and has the call admitted on the way.
// A message that cannot be read gets the code that gRPC itself would give.
func (c *call) RecvMsg(into any) error {
	request, ok := into.(proto.Message)
	if !ok {
		return status.Errorf(codes.Internal, "%T is not a message", into)
	}
	c.timeToSend = link.ReadTimeout
	size, err := c.readSize()
	if err != nil {
		return err
	}
	switch {
	case c.policy.public:
		return c.readAndDecode(size, request)
	case size > streamWindow:
		return c.receiveLarge(size, request)
	default:
		return c.receiveSmall(size, request)
	}
}

// receiveLarge leaves all but a window of the message with the client until the call is admitted.
func (c *call) receiveLarge(size int, request proto.Message) error {
	work := c.policy.work
	if c.policy.paged {
		work = admission.Page(link.MaxPageSize)
	}
	work.Body = size
	c.wait(&c.gate.requests, streamWindow)
	if err := c.admit(work); err != nil {
		return err
	}
	return c.readAndDecode(size, request)
}

// receiveSmall is for a message that the window lets in whether it is read or not.
// Reading it first proves that the call holds no more than its size while it waits.
func (c *call) receiveSmall(size int, request proto.Message) error {
	c.wait(&c.gate.requests, size)
	encoded, err := c.readMessage(size)
	if err != nil {
		return err
	}
	if list, limited := request.(interface{ GetLimit() int32 }); limited && c.policy.paged {
		if err := decode(encoded, request); err != nil {
			return err
		}
		work := admission.Page(int(list.GetLimit()))
		work.Body = size
		return c.admit(work)
	}
	work := c.policy.work
	work.Body = size
	if err := c.admit(work); err != nil {
		return err
	}
	return decode(encoded, request)
}

func (c *call) readAndDecode(size int, request proto.Message) error {
	encoded, err := c.readMessage(size)
	if err != nil {
		return err
	}
	// An interrupted call is told that nothing was done, so it must not start, even with its whole message.
	if cause := c.interruption(); cause != nil {
		return cause
	}
	return decode(encoded, request)
}

// awaitClient charges the time until stop to the client, and interrupts the call if that has too little left.
func (c *call) awaitClient() (stop func()) {
	start := time.Now()
	timer := time.AfterFunc(c.timeToSend, func() { c.seat.interrupt(errSlowRequest) })
	return func() {
		if !timer.Stop() {
			// The timer's goroutine may not have run yet.
			c.seat.interrupt(errSlowRequest)
		}
		took := time.Since(start)
		c.timeToSend -= took
		c.deadline = c.deadline.Add(took)
	}
}

// readSize returns io.EOF at the end of a stream of messages, which may be idle for any time between two.
func (c *call) readSize() (int, error) {
	if !c.method.ClientStreams {
		defer c.awaitClient()()
	}
	var prefix [prefixBytes]byte
	err := c.source.ReadMessageHeader(prefix[:])
	if errors.Is(err, io.EOF) && c.method.ClientStreams {
		return 0, io.EOF
	}
	if err != nil {
		return 0, cutShort(err)
	}
	size := binary.BigEndian.Uint32(prefix[1:])
	var limit uint32 = link.MaxBulkBodyBytes
	if c.policy.public {
		limit = maxPublicMessage
	}
	switch {
	case size > limit:
		return 0, status.Errorf(codes.ResourceExhausted, "grpc: received message larger than max (%d vs. %d)", size, limit)
	case prefix[0] != 0:
		return 0, status.Error(codes.Internal, "the message is marked as compressed; send it without compression")
	default:
		return int(size), nil
	}
}

// readMessage also reads the end of the stream, if the method takes one message.
func (c *call) readMessage(size int) ([]byte, error) {
	defer c.awaitClient()()
	encoded := make([]byte, size)
	pieceSize := max(size/piecesOfMessage, smallestPiece)
	for rest := encoded; len(rest) > 0; {
		piece, err := c.source.Read(min(len(rest), pieceSize))
		if err != nil {
			return nil, cutShort(err)
		}
		rest = rest[piece.CopyTo(rest):]
		piece.Free()
	}
	if c.method.ClientStreams {
		return encoded, nil
	}
	var prefix [prefixBytes]byte
	switch err := c.source.ReadMessageHeader(prefix[:]); {
	case err == nil:
		return nil, status.Error(codes.Internal, "the call has a second message; this method takes one")
	case errors.Is(err, io.EOF):
		return encoded, nil
	default:
		return nil, cutShort(err)
	}
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return status.Error(codes.Internal, "the call ended without a whole message")
	}
	return err
}
