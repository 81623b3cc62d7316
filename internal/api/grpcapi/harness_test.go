package grpcapi

import (
	"context"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"

	"github.com/skifflinks/skiff/internal/admission"
	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/link"
	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

const (
	goodKey = "good"
	// newKey is good too, but takes newKeyDelay to look up.
	newKey      = "new"
	newKeyDelay = time.Second
	// budget has room for one report or one large batch at a time.
	budget = 16 << 20
)

type fakeKeys struct{}

func (fakeKeys) Recognises(authorization string) bool { return authorization == goodKey }

func (fakeKeys) Authenticate(_ context.Context, authorization string) (service.Caller, error) {
	if authorization == newKey {
		time.Sleep(newKeyDelay)
	} else if authorization != goodKey {
		return service.Caller{}, link.Errorf(link.Unauthenticated, "no such key")
	}
	return service.Caller{}, nil
}

type fakeLinks struct {
	skiffv1.UnimplementedLinkServiceServer
}

// CreateLink answers with the time that it has left, as the code.
func (fakeLinks) CreateLink(ctx context.Context, _ *skiffv1.CreateLinkRequest) (*skiffv1.CreateLinkResponse, error) {
	return &skiffv1.CreateLinkResponse{Link: &skiffv1.Link{Code: time.Until(callOf(ctx).deadline).String()}}, nil
}

// ListLinks answers with its class, as the cursor.
func (fakeLinks) ListLinks(ctx context.Context, _ *skiffv1.ListLinksRequest) (*skiffv1.ListLinksResponse, error) {
	return &skiffv1.ListLinksResponse{NextCursor: callOf(ctx).work.Class.String()}, nil
}

// ExportLinks answers with more than a window.
func (fakeLinks) ExportLinks(context.Context, *skiffv1.ExportLinksRequest) (*skiffv1.ExportLinksResponse, error) {
	return &skiffv1.ExportLinksResponse{NextCursor: strings.Repeat("x", 1<<20)}, nil
}

func (fakeLinks) DeleteLink(context.Context, *skiffv1.DeleteLinkRequest) (*skiffv1.DeleteLinkResponse, error) {
	return &skiffv1.DeleteLinkResponse{}, nil
}

// rig is a gate before fake services, on a network in memory, for tests in a synctest bubble.
type rig struct {
	*gate
	t        *testing.T
	listener *bufconn.Listener
}

func newRig(t *testing.T) *rig {
	g := newGate(fakeKeys{}, admission.New(budget), front{log: slog.New(slog.DiscardHandler)}.refuse)
	skiffv1.RegisterLinkServiceServer(g, fakeLinks{})
	skiffv1.RegisterAdminServiceServer(g, skiffv1.UnimplementedAdminServiceServer{})
	skiffv1.RegisterTeamServiceServer(g, skiffv1.UnimplementedTeamServiceServer{})
	skiffv1.RegisterDomainServiceServer(g, skiffv1.UnimplementedDomainServiceServer{})
	skiffv1.RegisterHistoryServiceServer(g, skiffv1.UnimplementedHistoryServiceServer{})
	skiffv1.RegisterCampaignServiceServer(g, skiffv1.UnimplementedCampaignServiceServer{})
	skiffv1.RegisterWebhookServiceServer(g, skiffv1.UnimplementedWebhookServiceServer{})
	skiffv1.RegisterBlocklistServiceServer(g, skiffv1.UnimplementedBlocklistServiceServer{})
	health.RegisterHealthServer(g, &healthServer{ready: func() error { return nil }})
	reflection.Register(g)
	r := &rig{gate: g, t: t, listener: bufconn.Listen(32 << 10)}
	go func() { _ = g.Serve(r.listener) }()
	t.Cleanup(g.Stop)
	return r
}

func (r *rig) dial() *grpc.ClientConn {
	conn := must(grpc.NewClient("passthrough:///rig",
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return r.listener.DialContext(ctx) }),
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithStaticStreamWindowSize(streamWindow)))
	r.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func (r *rig) links() skiffv1.LinkServiceClient { return skiffv1.NewLinkServiceClient(r.dial()) }

func (r *rig) as(key string) context.Context {
	return metadata.AppendToOutgoingContext(r.t.Context(), "authorization", key)
}

// fillBudget leaves admission no memory until the ticket is closed.
func (r *rig) fillBudget() *admission.Ticket {
	return must(r.admission.Admit(r.t.Context(), admission.Report()))
}

func (r *rig) memoryHeld() int64 { return r.admission.Stats().MemoryHeld }

// open starts a call, and sends nothing.
func open(ctx context.Context, conn *grpc.ClientConn, method string) grpc.ClientStream {
	return must(conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, method))
}

func (r *waitingRoom) bytesHeld() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.held
}

func reasonOf(err error) link.Reason {
	for _, detail := range status.Convert(err).Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok {
			return link.Reason(info.Reason)
		}
	}
	return ""
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
