package grpcapi

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding"
	protocodec "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/keepalive"

	"github.com/skifflinks/skiff/internal/admission"
	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/link"
)

const maxStreamsPerConnection = 1024

// What the calls in each waiting room may hold together, in bytes.
const (
	// anonymousRoomBytes is about 2,000 health checks or watches.
	anonymousRoomBytes = 32 << 20
	// keyedRoomBytes is about 5,000 creates, or 800 large messages.
	keyedRoomBytes = 64 << 20
)

// authenticator is the part of the service that knows keys.
type authenticator interface {
	Recognises(authorization string) bool
	Authenticate(ctx context.Context, authorization string) (service.Caller, error)
}

// gate registers services so that their messages pass through a call. Left to
// itself, gRPC reads and decodes a whole message before any interceptor sees it.
type gate struct {
	*grpc.Server
	keys      authenticator
	admission *admission.Controller
	// refuse turns an error into a status.
	refuse func(error) error

	// anonymous holds the calls of public methods, and those whose key this node does not know yet.
	anonymous waitingRoom
	// requests and answers hold calls with a key, before their admission and while their answer is unsent.
	requests, answers waitingRoom
}

func newGate(keys authenticator, controller *admission.Controller, refuse func(error) error, extra ...grpc.ServerOption) *gate {
	options := []grpc.ServerOption{
		grpc.Creds(connectionTracker{insecure.NewCredentials()}),
		grpc.InTapHandle(newCall),
		grpc.ForceServerCodecV2(bufferCodec{encoding.GetCodecV2(protocodec.Name)}),
		// Left to itself, gRPC widens the window of every stream on a fast connection to 16 MiB.
		grpc.StaticStreamWindowSize(streamWindow),
		// A connection's window is reopened as data arrives, read or not, so a small one would only slow it.
		grpc.StaticConnWindowSize(link.MaxBulkBodyBytes),
		grpc.MaxHeaderListSize(link.MaxHeaderBytes),
		grpc.MaxConcurrentStreams(maxStreamsPerConnection),
		grpc.ConnectionTimeout(link.ReadTimeout),
		grpc.WaitForHandlers(true),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: link.IdleTimeout, Timeout: link.ReadTimeout}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}),
	}
	return &gate{
		Server: grpc.NewServer(append(options, extra...)...), keys: keys, admission: controller, refuse: refuse,
		anonymous: waitingRoom{limit: anonymousRoomBytes},
		requests:  waitingRoom{limit: keyedRoomBytes},
		answers:   waitingRoom{limit: keyedRoomBytes},
	}
}

// RegisterService registers every method as a stream, which is the same on the
// wire. So a handler outlasts its answer, and stream interceptors see each call.
func (g *gate) RegisterService(described *grpc.ServiceDesc, implementation any) {
	guarded := *described
	guarded.Methods = nil
	guarded.Streams = nil
	for _, method := range described.Methods {
		stream := grpc.StreamDesc{StreamName: method.MethodName, Handler: unaryAsStream(method.Handler)}
		guarded.Streams = append(guarded.Streams, g.guard(described.ServiceName, stream))
	}
	for _, stream := range described.Streams {
		guarded.Streams = append(guarded.Streams, g.guard(described.ServiceName, stream))
	}
	g.Server.RegisterService(&guarded, implementation)
}

func unaryAsStream(handle grpc.MethodHandler) grpc.StreamHandler {
	return func(implementation any, stream grpc.ServerStream) error {
		reply, err := handle(implementation, stream.Context(), stream.RecvMsg, nil)
		if err != nil {
			return err
		}
		return stream.SendMsg(reply)
	}
}

func (g *gate) guard(serviceName string, method grpc.StreamDesc) grpc.StreamDesc {
	name := "/" + serviceName + "/" + method.StreamName
	policy, listed := policies[name]
	if !listed {
		panic("grpcapi: the table of policies lacks " + name)
	}
	guarded := method
	guarded.ServerStreams = true
	guarded.Handler = func(implementation any, stream grpc.ServerStream) (err error) {
		c := callOf(stream.Context())
		defer c.finish()
		defer func() {
			if cause := recover(); cause != nil {
				err = g.refuse(panicError(cause))
			}
		}()
		err = c.begin(g, stream, policy, &method)
		if err == nil {
			err = method.Handler(implementation, c)
		}
		return c.outcome(err)
	}
	return guarded
}
