package cluster

import (
	"context"
	"io"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"

	"github.com/skifflinks/skiff/internal/pb"
)

const (
	// maxCallBytes fits the reply to a full ReadIndex request whose every link is as large as can be.
	maxCallBytes = 128 << 20
	// callWindow is fixed, which spares each call the pings that would size it.
	callWindow = 4 << 20
)

// peerClients holds one gRPC connection to each node that has been called.
type peerClients struct {
	mu    sync.Mutex
	conns map[string]clientConn
}

// clientConn is what is used of a *grpc.ClientConn.
type clientConn interface {
	grpc.ClientConnInterface
	io.Closer
}

// peer returns a client for a node, which may be this one.
func (c *Cluster) peer(node string) pb.PeerClient {
	if node == c.id() {
		return localPeer{&peerServer{cluster: c}}
	}
	return pb.NewPeerClient(c.connection(node))
}

// connection returns the connection to another node.
func (c *Cluster) connection(node string) clientConn {
	c.peers.mu.Lock()
	defer c.peers.mu.Unlock()
	conn := c.peers.conns[node]
	if conn == nil {
		var err error
		conn, err = grpc.NewClient("passthrough:///"+node,
			// The cluster port has done TLS by the time gRPC gets the connection.
			grpc.WithTransportCredentials(insecure.NewCredentials()),
			grpc.WithContextDialer(c.calls.Dial),
			grpc.WithConnectParams(grpc.ConnectParams{
				Backoff: backoff.Config{
					BaseDelay: 20 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 200 * time.Millisecond,
				},
				MinConnectTimeout: max(time.Second, 3*c.config.ElectionTimeout),
			}),
			grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 3 * time.Second}),
			grpc.WithIdleTimeout(time.Minute),
			grpc.WithStaticStreamWindowSize(callWindow), grpc.WithStaticConnWindowSize(callWindow),
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxCallBytes)))
		if err != nil {
			panic(err) // only invalid options fail here
		}
		if c.peers.conns == nil {
			c.peers.conns = map[string]clientConn{}
		}
		c.peers.conns[node] = conn
	}
	return conn
}

func (p *peerClients) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.conns {
		_ = conn.Close()
	}
}

type peerServer struct {
	pb.UnimplementedPeerServer
	cluster *Cluster
}

func newPeerServer(c *Cluster) *grpc.Server {
	server := grpc.NewServer(
		grpc.MaxRecvMsgSize(maxCallBytes), grpc.WaitForHandlers(true),
		grpc.StaticStreamWindowSize(callWindow), grpc.StaticConnWindowSize(callWindow),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 30 * time.Second, Timeout: 10 * time.Second}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}))
	pb.RegisterPeerServer(server, &peerServer{cluster: c})
	pb.RegisterRepairServer(server, &repairServer{cluster: c})
	pb.RegisterSpoolsServer(server, &spoolsServer{cluster: c})
	return server
}

func (s *peerServer) Commit(ctx context.Context, request *pb.CommitRequest) (*pb.Outcome, error) {
	if request.Checksum != nil && *request.Checksum != checksum(request.Proposal) {
		return nil, status.Error(codes.DataLoss, "the proposal does not match its checksum")
	}
	if leading := s.cluster.leading(); leading != nil {
		return leading.commit(ctx, request.Proposal)
	}
	return nil, errNotLeader
}

// Ask is the name of ReadIndex on the wire.
func (s *peerServer) Ask(ctx context.Context, request *readIndexRequest) (*readIndexReply, error) {
	if leading := s.cluster.leading(); leading != nil {
		return leading.serveReadIndex(ctx, request)
	}
	return nil, errNotLeader
}

func (s *peerServer) Manage(ctx context.Context, request *pb.ManageRequest) (*pb.ManageReply, error) {
	if leading := s.cluster.leading(); leading != nil {
		return leading.manage(ctx, request)
	}
	return nil, errNotLeader
}

func (s *peerServer) Term(context.Context, *pb.TermRequest) (*pb.TermReply, error) {
	if running := s.cluster.engine.Load(); running != nil {
		return &pb.TermReply{Term: running.raft.CurrentTerm()}, nil
	}
	return &pb.TermReply{}, nil
}

func (s *peerServer) Inspect(ctx context.Context, request *pb.InspectRequest) (*pb.Report, error) {
	return s.cluster.report(ctx, request)
}

func (s *peerServer) Hash(ctx context.Context, request *pb.HashRequest) (*pb.StateHash, error) {
	hash, err := s.cluster.hashAt(ctx, request.Index)
	if err != nil {
		return nil, status.Error(codes.Aborted, err.Error())
	}
	return hash, nil
}

// localPeer lets a node call itself as it calls any other.
type localPeer struct{ server *peerServer }

func (p localPeer) Commit(ctx context.Context, request *pb.CommitRequest, _ ...grpc.CallOption) (*pb.Outcome, error) {
	return p.server.Commit(ctx, request)
}

func (p localPeer) Ask(ctx context.Context, request *readIndexRequest, _ ...grpc.CallOption) (*readIndexReply, error) {
	return p.server.Ask(ctx, request)
}

func (p localPeer) Manage(ctx context.Context, request *pb.ManageRequest, _ ...grpc.CallOption) (*pb.ManageReply, error) {
	return p.server.Manage(ctx, request)
}

func (p localPeer) Term(ctx context.Context, request *pb.TermRequest, _ ...grpc.CallOption) (*pb.TermReply, error) {
	return p.server.Term(ctx, request)
}

func (p localPeer) Inspect(ctx context.Context, request *pb.InspectRequest, _ ...grpc.CallOption) (*pb.Report, error) {
	return p.server.Inspect(ctx, request)
}

func (p localPeer) Hash(ctx context.Context, request *pb.HashRequest, _ ...grpc.CallOption) (*pb.StateHash, error) {
	return p.server.Hash(ctx, request)
}
