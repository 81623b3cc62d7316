package cluster

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"slices"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

// Verify compares the state of all members at one log index. Each reads all
// that it stores, while writes go on.
func (c *Cluster) Verify(ctx context.Context) (link.Verification, error) {
	bounded, cancel := context.WithTimeout(ctx, link.RequestTimeout)
	defer cancel()
	index, err := c.propose(bounded, &pb.Command{Kind: &pb.Command_HashState{HashState: &pb.HashState{}}})
	if err != nil {
		return link.Verification{}, err
	}
	servers := c.servers()
	nodes := make([]link.NodeHash, len(servers))
	var hashing sync.WaitGroup
	for i, server := range servers {
		hashing.Go(func() {
			nodes[i] = link.NodeHash{ID: string(server.ID), Name: c.nameOf(string(server.ID)), Problem: "it does not answer"}
			hash, err := c.peer(nodes[i].ID).Hash(ctx, &pb.HashRequest{Index: index})
			if err == nil {
				nodes[i].Hash, nodes[i].Records, nodes[i].Problem = hex.EncodeToString(hash.Sha256), hash.Records, ""
			} else if status.Code(err) == codes.Aborted {
				nodes[i].Problem = status.Convert(err).Message()
			}
		})
	}
	hashing.Wait()
	slices.SortFunc(nodes, func(a, b link.NodeHash) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	differs := func(node link.NodeHash) bool { return node.Hash == "" || node.Hash != nodes[0].Hash }
	return link.Verification{Index: index, Equal: !slices.ContainsFunc(nodes, differs), Nodes: nodes}, nil
}

func (c *Cluster) hashAt(ctx context.Context, index uint64) (*pb.StateHash, error) {
	if trouble := c.trouble.Load(); trouble != nil {
		return nil, errors.New(*trouble)
	}
	bounded, cancel := context.WithTimeout(ctx, link.RequestTimeout)
	defer cancel()
	if c.machine.Await(bounded, index) != nil {
		return nil, errors.New("it is still catching up; verify again later")
	}
	return c.machine.Hash(ctx, index)
}
