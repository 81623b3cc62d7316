package grpcapi

import (
	"bufio"
	"context"

	"google.golang.org/grpc"

	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/link"
	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

// backupChunkSize is well below the 4 MiB that clients accept by default.
const backupChunkSize = 256 << 10

type adminServer struct {
	skiffv1.UnimplementedAdminServiceServer
	front
}

func (s *adminServer) GetCluster(ctx context.Context, _ *skiffv1.GetClusterRequest) (*skiffv1.GetClusterResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.GetClusterResponse, error) {
		cluster, err := s.service.GetCluster(ctx, caller)
		return &skiffv1.GetClusterResponse{Cluster: clusterMessage(cluster)}, err
	})
}

func (s *adminServer) RemoveNode(ctx context.Context, request *skiffv1.RemoveNodeRequest) (*skiffv1.RemoveNodeResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.RemoveNodeResponse, error) {
		cluster, err := s.service.RemoveNode(ctx, caller, request.Node)
		return &skiffv1.RemoveNodeResponse{Cluster: clusterMessage(cluster)}, err
	})
}

func (s *adminServer) TransferLeader(ctx context.Context, request *skiffv1.TransferLeaderRequest) (*skiffv1.TransferLeaderResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.TransferLeaderResponse, error) {
		cluster, err := s.service.TransferLeader(ctx, caller, request.Node)
		return &skiffv1.TransferLeaderResponse{Cluster: clusterMessage(cluster)}, err
	})
}

func (s *adminServer) FinalizeUpgrade(unbounded context.Context, _ *skiffv1.FinalizeUpgradeRequest) (*skiffv1.FinalizeUpgradeResponse, error) {
	return serve(unbounded, s.front, func(_ context.Context, caller service.Caller) (*skiffv1.FinalizeUpgradeResponse, error) {
		cluster, err := s.service.FinalizeUpgrade(unbounded, caller)
		return &skiffv1.FinalizeUpgradeResponse{Cluster: clusterMessage(cluster)}, err
	})
}

func (s *adminServer) UnfreezeAliases(ctx context.Context, _ *skiffv1.UnfreezeAliasesRequest) (*skiffv1.UnfreezeAliasesResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.UnfreezeAliasesResponse, error) {
		cluster, err := s.service.UnfreezeAliases(ctx, caller)
		return &skiffv1.UnfreezeAliasesResponse{Cluster: clusterMessage(cluster)}, err
	})
}

func (s *adminServer) VerifyCluster(unbounded context.Context, _ *skiffv1.VerifyClusterRequest) (*skiffv1.VerifyClusterResponse, error) {
	return serve(unbounded, s.front, func(_ context.Context, caller service.Caller) (*skiffv1.VerifyClusterResponse, error) {
		verification, err := s.service.VerifyCluster(unbounded, caller)
		reply := &skiffv1.VerifyClusterResponse{Index: verification.Index, Equal: verification.Equal}
		for _, node := range verification.Nodes {
			reply.Nodes = append(reply.Nodes, &skiffv1.NodeHash{Name: node.Name, Id: node.ID, Hash: node.Hash, Records: node.Records, Problem: node.Problem})
		}
		return reply, err
	})
}

func (s *adminServer) Backup(_ *skiffv1.BackupRequest, stream grpc.ServerStreamingServer[skiffv1.BackupResponse]) error {
	_, err := serve(stream.Context(), s.front, func(ctx context.Context, caller service.Caller) (*struct{}, error) {
		write, err := s.service.Backup(ctx, caller)
		if err != nil {
			return nil, err
		}
		chunks := bufio.NewWriterSize(backupStream{stream}, backupChunkSize)
		if err := write(chunks); err != nil {
			return nil, err
		}
		return &struct{}{}, chunks.Flush()
	})
	return err
}

type backupStream struct {
	grpc.ServerStreamingServer[skiffv1.BackupResponse]
}

func (s backupStream) Write(p []byte) (int, error) {
	// A message must not change after it is sent, and p will.
	return len(p), s.Send(&skiffv1.BackupResponse{Data: append([]byte(nil), p...)})
}

func clusterMessage(cluster link.Cluster) *skiffv1.Cluster {
	message := &skiffv1.Cluster{
		Id: cluster.ID, Leader: cluster.Leader, FailureTolerance: int32(cluster.FailureTolerance),
		FormatLevel: cluster.FormatLevel, AliasesFrozen: cluster.AliasesFrozen,
	}
	for _, node := range cluster.Nodes {
		message.Nodes = append(message.Nodes, &skiffv1.Node{
			Name: node.Name, Id: node.ID, Address: node.Address, Role: string(node.Role), Leader: node.Leader, Status: string(node.Status),
			AppliedIndex: node.AppliedIndex, LastContact: timestampOf(node.LastContact), Version: node.Version,
			MaxFormatLevel: node.MaxFormatLevel, Problem: node.Problem, Url: node.URL, Backups: scheduleMessage(node.Backups),
		})
	}
	return message
}

func scheduleMessage(schedule *link.BackupSchedule) *skiffv1.BackupSchedule {
	if schedule == nil {
		return nil
	}
	return &skiffv1.BackupSchedule{
		To: schedule.To, IntervalSeconds: schedule.IntervalSeconds, Keep: int32(schedule.Keep),
		LastAt: timestampOf(schedule.LastAt), Failing: schedule.Failing,
	}
}
