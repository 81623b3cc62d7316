package node

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/analytics/clicks"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/datadir"
	"github.com/skifflinks/skiff/internal/visit/visitor"
)

// startCounting starts the counter with the clicks that the last stop could not send, and has the next stop keep its own.
func (n *Node) startCounting(visitors *visitor.Reader) *clicks.Counter {
	unsent, err := n.takeUnsentClicks()
	if err != nil {
		n.log.Warn("the clicks that were left at the last stop are lost", "error", err)
	}
	counter := clicks.Start(clicks.Config{Visitors: visitors, Propose: n.cluster.Propose, Unsent: unsent, Now: n.config.Now, Log: n.log})
	n.onClose(func() {
		left := &pb.UnsentClicks{Batches: counter.Close(), ClusterId: n.machine.Settings().GetClusterId()}
		if left.Batches == nil {
			return
		}
		encoded, err := proto.Marshal(left)
		if err == nil {
			err = n.dir.WriteFile(datadir.ClicksFile, encoded)
		}
		if err != nil {
			n.log.Warn("clicks could be neither sent nor saved, and are lost", "clicks", counter.Stats().Buffered, "error", err)
		} else {
			n.log.Info("clicks that the cluster could not take are saved for the next start", "clicks", counter.Stats().Buffered)
		}
	})
	return counter
}

// takeUnsentClicks removes the file for good before any of it is sent, so that no crash can count it twice.
func (n *Node) takeUnsentClicks() ([]*pb.CountClicks, error) {
	path := n.dir.Path(datadir.ClicksFile)
	encoded, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var left pb.UnsentClicks
	if err := errors.Join(err, os.Remove(path), datadir.Sync(n.dir.Path(".")), proto.Unmarshal(encoded, &left)); err != nil {
		return nil, err
	}
	if left.ClusterId != n.machine.Settings().GetClusterId() {
		return nil, fmt.Errorf("they belong to the cluster %s", left.ClusterId)
	}
	return left.Batches, nil
}
