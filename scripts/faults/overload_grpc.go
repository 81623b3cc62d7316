package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

// grpcCall makes one call and judges its answer.
type grpcCall func(ctx context.Context, conn *grpc.ClientConn) error

func dialGRPC(target *testbed.Node, options ...grpc.DialOption) (*grpc.ClientConn, error) {
	options = append(options, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	return grpc.NewClient("passthrough:///"+target.GRPCAddr(), options...)
}

func withKey(ctx context.Context) context.Context {
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+testbed.AdminKey)
}

// callContext outlasts the flood, so that a call that is under way at its end is still judged.
func callContext() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), floodLength+link.ReadTimeout)
}

// calling repeats a call on a connection of its own. Unavailable is always allowed.
func calling(call grpcCall, allowed ...codes.Code) floodClient {
	return func(ctx context.Context, target *testbed.Node, seen *outcomes) error {
		conn, err := dialGRPC(target)
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close() }()
		calls, cancel := callContext()
		defer cancel()
		for ctx.Err() == nil {
			began := time.Now()
			err := call(calls, conn)
			code := status.Code(err)
			if code != codes.Unavailable && !slices.Contains(allowed, code) {
				return fmt.Errorf("got %s, want one of %v: %s", code, allowed, status.Convert(err).Message())
			}
			seen.add(outcome(code.String()), time.Since(began))
			if code == codes.Unavailable {
				time.Sleep(redialPause) // a broken connection fails calls without any wait
			}
		}
		return nil
	}
}

// encoded sends bytes as they are, so that all clients share one message and spend nothing on making it.
type encoded struct{ encoding.CodecV2 }

func (encoded) Marshal(message any) (mem.BufferSlice, error) {
	return mem.BufferSlice{message.(mem.SliceBuffer)}, nil
}

// sendingEmptyItems calls a method with the largest message, all of it the first field with nothing in it.
func sendingEmptyItems(method string, keyed bool) grpcCall {
	const firstFieldWithLength = 1<<3 | 2
	message := mem.SliceBuffer(slices.Repeat([]byte{firstFieldWithLength, 0}, link.MaxBulkBodyBytes/2))
	codec := grpc.ForceCodecV2(encoded{encoding.GetCodecV2(proto.Name)})
	return func(ctx context.Context, conn *grpc.ClientConn) error {
		if keyed {
			ctx = withKey(ctx)
		}
		return conn.Invoke(ctx, method, message, &emptypb.Empty{}, codec)
	}
}

// notReceiving asks for large pages and reads none. Flow control then leaves all but 64 KiB of each with the node.
func notReceiving(ctx context.Context, target *testbed.Node, seen *outcomes) error {
	conn, err := dialGRPC(target, grpc.WithStaticStreamWindowSize(64<<10))
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	calls, cancel := callContext()
	defer cancel()
	for held := 0; held < unreadAnswers && ctx.Err() == nil; {
		began := time.Now()
		err := beginPage(withKey(calls), conn)
		switch status.Code(err) {
		case codes.OK:
			held++
		case codes.Unavailable:
			time.Sleep(redialPause)
		default:
			return err
		}
		seen.add(outcome(status.Code(err).String()), time.Since(began))
	}
	<-ctx.Done()
	return nil
}

// beginPage returns when the node has begun to send a page, or has refused to.
func beginPage(ctx context.Context, conn *grpc.ClientConn) error {
	stream, err := conn.NewStream(ctx, &grpc.StreamDesc{}, skiffv1.LinkService_ListLinks_FullMethodName)
	if err != nil {
		return err
	}
	if err := stream.SendMsg(longPageRequest()); err != nil {
		return err
	}
	// A refusal has no headers, only trailers.
	if headers, err := stream.Header(); err != nil || headers != nil {
		return err
	}
	return stream.RecvMsg(&emptypb.Empty{})
}
