package node

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"

	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/analytics/clicks"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/datadir"
	"github.com/skifflinks/skiff/internal/visit/visitor"
)

// startCounting starts the counter with the clicks that the last stop could not send, and has the next stop keep its own.
func (n *Node) startCounting(visitors *visitor.Reader, visitorKey []byte, listener clicks.Listener) *clicks.Counter {
	unsent, err := n.takeUnsentClicks()
	if err != nil {
		n.log.Warn("the clicks that were left at the last stop are lost", "error", err)
	}
	counter := clicks.Start(clicks.Config{
		Visitors: visitors, Settings: n.machine.Settings, VisitorKey: visitorKey, Listener: listener,
		Propose: n.cluster.Propose, Unsent: unsent, Now: n.config.Now, Log: n.log,
	})
	n.onClose(func() {
		left := counter.Close()
		if left == nil {
			return
		}
		if err := n.saveUnsentClicks(left); err != nil {
			n.log.Warn("clicks could be neither sent nor saved, and are lost", "clicks", counter.Stats().Buffered, "error", err)
		} else {
			n.log.Info("clicks that the cluster could not take are saved for the next start", "clicks", counter.Stats().Buffered)
		}
	})
	return counter
}

func (n *Node) saveUnsentClicks(batches []*pb.CountClicks) error {
	identity, err := n.dir.Identity()
	if err != nil {
		return err
	}
	encoded, err := proto.Marshal(&pb.UnsentClicks{Batches: batches, ClusterId: identity.ClusterID, Boot: identity.Boot})
	if err != nil {
		return err
	}
	return n.dir.WriteFile(datadir.ClicksFile, append(encoded, clicksChecksum(encoded)...))
}

// clicksChecksum returns the field that ends the file. Encoded messages merge when they are concatenated.
func clicksChecksum(encoded []byte) []byte {
	sum := crc32.Checksum(encoded, crc32.MakeTable(crc32.Castagnoli))
	field, _ := proto.Marshal(&pb.UnsentClicks{Checksum: &sum}) // it holds one number
	return field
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
	content := encoded[:max(len(encoded)-len(clicksChecksum(nil)), 0)]
	isOfFormat1 := left.Boot == 0 && left.Checksum == nil
	switch {
	case !isOfFormat1 && !bytes.HasSuffix(encoded, clicksChecksum(content)):
		return nil, fmt.Errorf("%s is damaged", path)
	case !isOfFormat1 && left.Boot < n.lastStop.Boot:
		return nil, fmt.Errorf("%s is from an earlier stop", path)
	case left.ClusterId != n.lastStop.ClusterID:
		return nil, fmt.Errorf("they belong to the cluster %s", left.ClusterId)
	}
	return left.Batches, nil
}
