package grpcapi

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

const watchInterval = 200 * time.Millisecond

// healthServer gives the answer of /-/ready, for the node and for each of its services.
type healthServer struct {
	health.UnimplementedHealthServer
	ready func() error
}

func (s *healthServer) statusOf(service string) health.HealthCheckResponse_ServingStatus {
	switch {
	case service != "" && service != skiffv1.LinkService_ServiceDesc.ServiceName && service != skiffv1.AdminService_ServiceDesc.ServiceName:
		return health.HealthCheckResponse_SERVICE_UNKNOWN
	case s.ready() != nil:
		return health.HealthCheckResponse_NOT_SERVING
	default:
		return health.HealthCheckResponse_SERVING
	}
}

func (s *healthServer) Check(_ context.Context, request *health.HealthCheckRequest) (*health.HealthCheckResponse, error) {
	current := s.statusOf(request.Service)
	if current == health.HealthCheckResponse_SERVICE_UNKNOWN {
		return nil, status.Error(codes.NotFound, "unknown service")
	}
	return &health.HealthCheckResponse{Status: current}, nil
}

func (s *healthServer) Watch(request *health.HealthCheckRequest, stream grpc.ServerStreamingServer[health.HealthCheckResponse]) error {
	for sent := health.HealthCheckResponse_UNKNOWN; ; {
		if current := s.statusOf(request.Service); current != sent {
			if err := stream.Send(&health.HealthCheckResponse{Status: current}); err != nil {
				return err
			}
			sent = current
		}
		select {
		case <-time.After(watchInterval):
		case <-stream.Context().Done():
			return stream.Context().Err()
		}
	}
}
