package cluster

import (
	"context"
	"slices"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/skifflinks/skiff/internal/pb"
)

// NodeID returns this node's id.
func (c *Cluster) NodeID() string { return c.id() }

// ServeSpools has report answer when a node asks how this one's deliveries to an account's webhooks go.
func (c *Cluster) ServeSpools(report func(account string) *pb.SpoolsReport) { c.spools.Store(&report) }

type spoolsServer struct {
	pb.UnimplementedSpoolsServer
	cluster *Cluster
}

func (s *spoolsServer) Describe(_ context.Context, request *pb.SpoolsRequest) (*pb.SpoolsReport, error) {
	if report := s.cluster.spools.Load(); report != nil {
		return (*report)(request.Account), nil
	}
	return nil, status.Error(codes.Unavailable, "the node is starting")
}

// Spools asks every member about an account's webhooks. It also returns the names of those that did not answer.
func (c *Cluster) Spools(ctx context.Context, account string) (spools []*pb.SpoolReport, silent []string) {
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	servers := c.servers()
	reports := make([]*pb.SpoolsReport, len(servers))
	request := &pb.SpoolsRequest{Account: account}
	var asking sync.WaitGroup
	for i, server := range servers {
		asking.Go(func() {
			if node := string(server.ID); node == c.id() {
				reports[i], _ = (&spoolsServer{cluster: c}).Describe(ctx, request)
			} else {
				reports[i], _ = pb.NewSpoolsClient(c.connection(node)).Describe(ctx, request)
			}
		})
	}
	asking.Wait()
	for i, report := range reports {
		if report == nil {
			silent = append(silent, c.nameOf(string(servers[i].ID)))
		}
		spools = append(spools, report.GetSpools()...)
	}
	slices.Sort(silent)
	return spools, silent
}
