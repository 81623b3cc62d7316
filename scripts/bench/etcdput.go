package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"net"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/skifflinks/skiff/internal/test/testbed"
)

// streamsPerConnection lets etcd share reads and writes among calls, and keeps
// what is under way well within HTTP/2's smallest window, so sending need not track it.
const streamsPerConnection = 64

// grpcPrefix is the bytes before a message: a flag and the length.
const grpcPrefix = 5

// putter calls etcd's Txn in bare HTTP/2 frames. A gRPC library would take
// several times the CPU of Skiff's load, from the cores that etcd runs on.
type putter struct {
	address string
	framer  *http2.Framer
	headers bytes.Buffer
	encoder *hpack.Encoder
	calls   map[uint32]*etcdCall
	stream  uint32
}

type etcdCall struct {
	began time.Time
	reply []byte
}

// putAll keeps so many calls under way on one connection, until next has no more keys. Each must succeed.
func putAll(address string, streams int, next func() (key, value []byte), done func(wait time.Duration)) error {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	in, out := bufio.NewReaderSize(conn, 64<<10), bufio.NewWriterSize(conn, 64<<10)
	p := &putter{address: address, framer: http2.NewFramer(out, in), calls: map[uint32]*etcdCall{}, stream: 1}
	p.encoder = hpack.NewEncoder(&p.headers)
	// Errors of writing stay in out, and show when it is flushed.
	_, _ = out.WriteString(http2.ClientPreface)
	_ = p.framer.WriteSettings()
	_ = p.framer.WriteWindowUpdate(0, math.MaxInt32/2)
	for {
		for len(p.calls) < streams {
			if key, value := next(); key != nil {
				p.send(putIfAbsent(key, value))
			} else {
				streams = 0
			}
		}
		if len(p.calls) == 0 {
			return nil
		}
		if in.Buffered() == 0 {
			if err := cmp.Or(conn.SetDeadline(time.Now().Add(testbed.Patience)), out.Flush()); err != nil {
				return err
			}
		}
		if err := p.receive(done); err != nil {
			return err
		}
	}
}

func (p *putter) send(message []byte) {
	p.headers.Reset()
	for _, field := range [...][2]string{
		{":method", "POST"}, {":scheme", "http"}, {":path", "/etcdserverpb.KV/Txn"}, {":authority", p.address},
		{"content-type", "application/grpc"}, {"te", "trailers"},
	} {
		_ = p.encoder.WriteField(hpack.HeaderField{Name: field[0], Value: field[1]})
	}
	_ = p.framer.WriteHeaders(http2.HeadersFrameParam{StreamID: p.stream, BlockFragment: p.headers.Bytes(), EndHeaders: true})
	_ = p.framer.WriteData(p.stream, true, append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message))), message...))
	p.calls[p.stream] = &etcdCall{began: time.Now()}
	p.stream += 2
}

// receive handles one frame.
func (p *putter) receive(done func(time.Duration)) error {
	frame, err := p.framer.ReadFrame()
	if err != nil {
		return err
	}
	call := p.calls[frame.Header().StreamID]
	switch frame := frame.(type) {
	case *http2.SettingsFrame:
		if !frame.IsAck() {
			return p.framer.WriteSettingsAck()
		}
	case *http2.PingFrame:
		return p.framer.WritePing(true, frame.Data)
	case *http2.DataFrame:
		call.reply = append(call.reply, frame.Data()...)
	case *http2.HeadersFrame:
		if !frame.StreamEnded() {
			return nil
		}
		if len(call.reply) < grpcPrefix || !succeeded(call.reply[grpcPrefix:]) {
			return fmt.Errorf("a put failed, with the reply %q", call.reply)
		}
		done(time.Since(call.began))
		delete(p.calls, frame.StreamID)
	case *http2.GoAwayFrame, *http2.RSTStreamFrame:
		if call != nil || frame.Header().StreamID == 0 {
			return fmt.Errorf("a call was cut off by %v", frame)
		}
	}
	return nil
}

// putIfAbsent encodes an etcdserverpb.TxnRequest: if the key's create revision is 0, put it.
func putIfAbsent(key, value []byte) []byte {
	const (
		txnCompare, txnSuccess                           = 1, 2
		compareTarget, compareKey, compareCreateRevision = 2, 3, 5
		targetCreate                                     = 1
		operationPut, putKey, putValue                   = 2, 1, 2
	)
	number := func(message []byte, field protowire.Number, n uint64) []byte {
		return protowire.AppendVarint(protowire.AppendTag(message, field, protowire.VarintType), n)
	}
	nested := func(message []byte, field protowire.Number, content []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(message, field, protowire.BytesType), content)
	}
	compare := number(nested(number(nil, compareTarget, targetCreate), compareKey, key), compareCreateRevision, 0)
	put := nested(nested(nil, putKey, key), putValue, value)
	return nested(nested(nil, txnCompare, compare), txnSuccess, nested(nil, operationPut, put))
}

// succeeded reads the field of that name in an etcdserverpb.TxnResponse, which is absent when false.
func succeeded(reply []byte) bool {
	const txnSucceeded = 2
	for len(reply) > 0 {
		field, _, length := protowire.ConsumeField(reply)
		if length < 0 || field == txnSucceeded {
			return length > 0 && reply[length-1] == 1
		}
		reply = reply[length:]
	}
	return false
}
