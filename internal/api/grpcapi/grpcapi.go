// Package grpcapi translates between gRPC and the service.
package grpcapi

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/protoadapt"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/skifflinks/skiff/internal/admission"
	"github.com/skifflinks/skiff/internal/observe/logging"
	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/link"
	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

// front is what the gRPC services share.
type front struct {
	service *service.Service
	log     *slog.Logger
}

// NewServer returns a server with Skiff's services, health and reflection. Its health is "serving" while ready
// returns nil. Among the extra options, stream interceptors see every call, and unary ones see none.
func NewServer(
	to *service.Service, controller *admission.Controller, ready func() error, log *slog.Logger, extra ...grpc.ServerOption,
) *grpc.Server {
	shared := front{service: to, log: logging.Throttled(log)}
	g := newGate(to, controller, shared.refuse, extra...)
	skiffv1.RegisterLinkServiceServer(g, &linkServer{front: shared})
	skiffv1.RegisterAdminServiceServer(g, &adminServer{front: shared})
	skiffv1.RegisterTeamServiceServer(g, &teamServer{front: shared})
	skiffv1.RegisterDomainServiceServer(g, &domainServer{front: shared})
	skiffv1.RegisterHistoryServiceServer(g, &historyServer{front: shared})
	skiffv1.RegisterCampaignServiceServer(g, &campaignServer{front: shared})
	skiffv1.RegisterWebhookServiceServer(g, &webhookServer{front: shared})
	skiffv1.RegisterBlocklistServiceServer(g, &blocklistServer{front: shared})
	grpc_health_v1.RegisterHealthServer(g, &healthServer{ready: ready})
	reflection.Register(g)
	return g.Server
}

// serve runs one call for its caller, with the deadline within which every
// answer is promised, and turns its error or panic into a status.
func serve[Reply any](ctx context.Context, f front, handle func(context.Context, service.Caller) (*Reply, error)) (reply *Reply, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = panicError(cause)
		}
		if err != nil {
			reply, err = nil, f.refuse(err)
		}
	}()
	ctx, cancel := context.WithDeadline(ctx, callOf(ctx).deadline)
	defer cancel()
	// The key was good before the message was read, but may have been revoked since.
	caller, err := f.service.Authenticate(ctx, header(ctx, "authorization"))
	if err != nil {
		return nil, err
	}
	return handle(ctx, caller)
}

func panicError(cause any) error { return fmt.Errorf("panic: %v\n%s", cause, debug.Stack()) }

// refuse returns the status for an error, and logs what the caller is not told.
func (f front) refuse(err error) error {
	if link.ReasonOf(err) == link.Internal {
		f.log.Error("a call failed", "error", err)
	}
	return statusOf(link.Public(err))
}

func header(ctx context.Context, name string) string {
	if values := metadata.ValueFromIncomingContext(ctx, name); len(values) > 0 {
		return values[0]
	}
	return ""
}

func statusOf(refusal *link.Error) error {
	info := &errdetails.ErrorInfo{Reason: string(refusal.Reason), Domain: "skiff"}
	if len(refusal.Suggestions) > 0 {
		info.Metadata = map[string]string{"suggestions": strings.Join(refusal.Suggestions, ",")}
	}
	details := []protoadapt.MessageV1{info}
	if refusal.RetryAfter > 0 {
		details = append(details, &errdetails.RetryInfo{RetryDelay: durationpb.New(refusal.RetryAfter)})
	}
	plain := status.New(codeOf(refusal.Reason), refusal.Message)
	if detailed, err := plain.WithDetails(details...); err == nil {
		return detailed.Err()
	}
	return plain.Err()
}

func codeOf(reason link.Reason) codes.Code {
	switch reason.HTTPStatus() {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return codes.InvalidArgument
	case http.StatusUnauthorized:
		return codes.Unauthenticated
	case http.StatusForbidden:
		return codes.PermissionDenied
	case http.StatusNotFound:
		return codes.NotFound
	case http.StatusConflict:
		if reason == link.AliasTaken {
			return codes.AlreadyExists
		}
		return codes.FailedPrecondition
	case http.StatusTooManyRequests:
		return codes.ResourceExhausted
	case http.StatusServiceUnavailable:
		return codes.Unavailable
	default:
		return codes.Internal
	}
}
