package grpcapi

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/skifflinks/skiff/link"
	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

// frameClient speaks HTTP/2 frame by frame, for what gRPC's client cannot do: send half a message, or leave its socket unread.
type frameClient struct {
	*http2.Framer
	conn net.Conn
}

func (r *rig) dialFrames() frameClient {
	conn := must(r.listener.Dial())
	r.t.Cleanup(func() { _ = conn.Close() })
	must(io.WriteString(conn, http2.ClientPreface))
	client := frameClient{Framer: http2.NewFramer(conn, conn), conn: conn}
	client.ReadMetaHeaders = hpack.NewDecoder(4096, nil)
	check(r.t, client.WriteSettings(http2.Setting{ID: http2.SettingInitialWindowSize, Val: 1 << 30}))
	check(r.t, client.WriteWindowUpdate(0, 1<<30))
	return client
}

// start sends the headers of a call and the size of its message.
func (c frameClient) start(stream uint32, method, key string, size uint32) error {
	var block bytes.Buffer
	encoder := hpack.NewEncoder(&block)
	for _, field := range [][2]string{
		{":method", "POST"}, {":scheme", "http"}, {":authority", "rig"}, {":path", method},
		{"content-type", "application/grpc"}, {"authorization", key},
	} {
		_ = encoder.WriteField(hpack.HeaderField{Name: field[0], Value: field[1], Sensitive: true})
	}
	err := c.WriteHeaders(http2.HeadersFrameParam{StreamID: stream, BlockFragment: block.Bytes(), EndHeaders: true})
	if err != nil {
		return err
	}
	return c.WriteData(stream, size == 0, binary.BigEndian.AppendUint32([]byte{0}, size))
}

// awaitEnd returns the message of the first call to end, and how far the server has widened any stream's window.
func (c frameClient) awaitEnd() (message string, widened uint32) {
	for {
		switch frame := must(c.ReadFrame()).(type) {
		case *http2.WindowUpdateFrame:
			if frame.StreamID != 0 {
				widened += frame.Increment
			}
		case *http2.MetaHeadersFrame:
			for _, field := range frame.Fields {
				if field.Name == "grpc-message" {
					return field.Value, widened
				}
			}
		}
	}
}

func TestALargeMessageIsNotAskedForBeforeAdmission(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.fillBudget()
		client := r.dialFrames()
		check(t, client.start(1, skiffv1.LinkService_BatchCreateLinks_FullMethodName, goodKey, link.MaxBulkBodyBytes))
		_, widened := client.awaitEnd()
		expect(t, "bytes asked for", widened, 0)
	})
}

func TestHalfAMessageIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		client := r.dialFrames()
		start := time.Now()
		check(t, client.start(1, skiffv1.LinkService_BatchCreateLinks_FullMethodName, goodKey, 1<<20))
		check(t, client.WriteData(1, false, make([]byte, 1000)))
		synctest.Wait()
		expect(t, "holds memory while it is read", r.memoryHeld() > 0, true)
		message, _ := client.awaitEnd()
		expect(t, "message", message, errSlowRequest.Message)
		expect(t, "time taken", time.Since(start), link.ReadTimeout)
		expect(t, "memory held afterwards", r.memoryHeld(), 0)
	})
}

func TestCancellingDoesNotFreeAnAnswerThatIsStillQueued(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		client := r.dialFrames()
		check(t, client.start(1, skiffv1.LinkService_ExportLinks_FullMethodName, goodKey, 0))
		synctest.Wait()
		check(t, client.WriteRSTStream(1, http2.ErrCodeCancel))
		synctest.Wait()
		expect(t, "holds memory while the socket is full", r.memoryHeld() > 0, true)
		check(t, client.conn.Close())
		synctest.Wait()
		expect(t, "memory held after the connection's end", r.memoryHeld(), 0)
	})
}

func TestAClientThatReadsNothingCannotGoOnSending(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		client := r.dialFrames()
		check(t, client.start(1, skiffv1.LinkService_ExportLinks_FullMethodName, goodKey, 0))
		synctest.Wait()
		start := time.Now()
		data := make([]byte, 16<<10)
		sent := 0
		for stream := uint32(3); stream < 400; stream += 2 {
			if client.start(stream, skiffv1.LinkService_CreateLink_FullMethodName, "", 1<<20) != nil {
				break
			}
			if client.WriteData(stream, false, data) != nil {
				break
			}
			sent += len(data)
		}
		if sent > 2*maxReadDuringWrite {
			t.Errorf("the server took %d bytes", sent)
		}
		expect(t, "time until the connection was closed", time.Since(start), link.WriteTimeout)
	})
}

func TestTooManyUnreadAnswersEndTheirConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.answers.limit = 20 * streamOverhead
		client := r.dialFrames()
		check(t, client.WriteSettings(http2.Setting{ID: http2.SettingInitialWindowSize, Val: 0}))
		start := time.Now()
		for stream := uint32(1); stream < 300; stream += 2 {
			_ = client.start(stream, skiffv1.LinkService_CreateLink_FullMethodName, goodKey, 0) // the last find it closed
			synctest.Wait()
		}
		_, _ = io.Copy(io.Discard, client.conn)
		expect(t, "time until the connection was closed", time.Since(start), 0)
	})
}
