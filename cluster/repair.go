package cluster

import (
	"bufio"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"strings"

	"github.com/hashicorp/raft"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/format"
	"github.com/skifflinks/skiff/internal/storage/store"
)

const copyChunkBytes = 256 << 10

type repairServer struct {
	pb.UnimplementedRepairServer
	cluster *Cluster
}

func (s *repairServer) Copy(_ *pb.CopyRequest, stream grpc.ServerStreamingServer[pb.CopyChunk]) error {
	if damage := s.cluster.Damage(); damage != nil {
		return damage
	}
	exported, err := s.cluster.config.Store.Export()
	if err != nil {
		return err
	}
	defer func() { _ = exported.Close() }() // a leftover goes at the next start
	chunks := bufio.NewWriterSize(chunkWriter{stream}, copyChunkBytes)
	if err := exported.Send(chunks); err != nil {
		return err
	}
	return chunks.Flush()
}

type chunkWriter struct {
	stream grpc.ServerStreamingServer[pb.CopyChunk]
}

func (w chunkWriter) Write(data []byte) (int, error) {
	return len(data), w.stream.Send(&pb.CopyChunk{Data: data})
}

type chunkReader struct {
	stream grpc.ServerStreamingClient[pb.CopyChunk]
	unread []byte
}

func (r *chunkReader) Read(into []byte) (int, error) {
	for len(r.unread) == 0 {
		chunk, err := r.stream.Recv()
		if errors.Is(err, io.EOF) {
			return 0, io.EOF
		}
		if err != nil {
			return 0, errors.New(status.Convert(err).Message())
		}
		r.unread = chunk.Data
	}
	n := copy(into, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// chooseSource returns a sound node that has reached an index, or nil. It spares the leader if it can, and otherwise
// draws lots, so that one node which cannot deliver does not hold up the mend.
func (c *Cluster) chooseSource(ctx context.Context, index uint64) (source *pb.Member) {
	beacons := c.gossip.Alive()
	for _, i := range rand.Perm(len(beacons)) {
		member := beacons[i].Member
		if member.Id == c.id() || member.MaxFormatLevel == format.First {
			continue
		}
		report := c.inspect(ctx, raft.Server{ID: raft.ServerID(member.Id)}, index).report
		if report == nil || report.Trouble != "" || report.Applied < index {
			continue
		}
		source = member
		if report.Leader != member.Id || c.mending.copyPause > 0 {
			break
		}
	}
	return source
}

func (c *Cluster) fetchCopy(ctx context.Context, source string) (*store.Copy, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := pb.NewRepairClient(c.connection(source)).Copy(ctx, &pb.CopyRequest{})
	if err != nil {
		return nil, err
	}
	return c.config.Store.Receive(&chunkReader{stream: stream}, c.config.MinFreeDisk)
}

func (s *repairServer) HashSlice(ctx context.Context, request *pb.HashSliceRequest) (*pb.StateHash, error) {
	hash, err := s.cluster.hashSlice(ctx, request)
	if err != nil {
		return nil, status.Error(codes.Aborted, err.Error())
	}
	return hash, nil
}

func (s *repairServer) Outvote(_ context.Context, request *pb.OutvoteRequest) (*pb.OutvoteReply, error) {
	s.cluster.outvoted(request.Index)
	return &pb.OutvoteReply{}, nil
}

func oneLine(err error) string { return strings.ReplaceAll(err.Error(), "\n", "; ") }
