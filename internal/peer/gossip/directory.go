package gossip

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/memberlist"
	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/pb"
)

// beaconGrowth is the room kept for the ids that Announce adds.
const beaconGrowth = 64

// directory is memberlist's delegate. It copies what it is told, because the
// library goes on changing its own records.
type directory struct {
	own atomic.Pointer[pb.Beacon]
	log *slog.Logger

	mu    sync.Mutex
	alive map[string]*pb.Beacon // by gossip name
	gone  map[string]*pb.Beacon // by node id
}

func newDirectory(own *pb.Beacon, log *slog.Logger) *directory {
	d := &directory{log: log, alive: map[string]*pb.Beacon{}, gone: map[string]*pb.Beacon{}}
	d.own.Store(own)
	return d
}

// Alive returns the latest beacon of each node that seems to be up, this one
// included, ordered by id. Do not change them.
func (d *directory) Alive() []*pb.Beacon {
	own := d.own.Load()
	d.mu.Lock()
	beacons := slices.Collect(maps.Values(d.alive))
	d.mu.Unlock()
	beacons = slices.DeleteFunc(beacons, func(b *pb.Beacon) bool { return b.Member.Id == own.Member.Id || foreign(own, b) })
	beacons = append(beacons, own)
	slices.SortFunc(beacons, func(a, b *pb.Beacon) int {
		return cmp.Or(cmp.Compare(a.Member.Id, b.Member.Id), cmp.Compare(b.StartedAt, a.StartedAt))
	})
	return slices.CompactFunc(beacons, func(a, b *pb.Beacon) bool { return a.Member.Id == b.Member.Id })
}

// Namesakes returns the nodes that seem to be up at several gossip addresses, with a member for each address.
// That is so of a copied node, and for some seconds of one that has crashed and moved. Do not change them.
func (d *directory) Namesakes() map[string][]*pb.Member {
	own := d.own.Load()
	byID := map[string][]*pb.Member{}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, beacon := range d.alive {
		if !foreign(own, beacon) {
			byID[beacon.Member.Id] = append(byID[beacon.Member.Id], beacon.Member)
		}
	}
	maps.DeleteFunc(byID, func(_ string, members []*pb.Member) bool { return len(members) == 1 })
	return byID
}

// Address returns the cluster address that a node last gave, or "".
func (d *directory) Address(node string) string {
	for _, beacon := range d.Alive() {
		if beacon.Member.Id == node {
			return beacon.Member.ClusterAddr
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.gone[node].GetMember().GetClusterAddr()
}

func foreign(own, other *pb.Beacon) bool {
	return own.ClusterId != "" && other.ClusterId != "" && own.ClusterId != other.ClusterId
}

func beaconOf(node *memberlist.Node) (*pb.Beacon, error) {
	var beacon pb.Beacon
	if err := proto.Unmarshal(node.Meta, &beacon); err != nil || beacon.Member == nil {
		return nil, errors.New("not a Skiff node")
	}
	return &beacon, nil
}

func (d *directory) NotifyAlive(node *memberlist.Node) error {
	beacon, err := beaconOf(node)
	if err != nil {
		return err
	}
	if own := d.own.Load(); foreign(own, beacon) {
		d.log.Error(fmt.Sprintf("refusing the node at %s, which belongs to another cluster; correct --join, "+
			"or empty the data directory of the node that is to change clusters", node.Address()),
			"its_cluster", beacon.ClusterId, "this_cluster", own.ClusterId)
		return errors.New("node of another cluster")
	}
	return nil
}

func (d *directory) NotifyJoin(node *memberlist.Node) { d.NotifyUpdate(node) }

func (d *directory) NotifyUpdate(node *memberlist.Node) {
	if beacon, err := beaconOf(node); err == nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.alive[node.Name] = beacon
	}
}

func (d *directory) NotifyLeave(node *memberlist.Node) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if beacon := d.alive[node.Name]; beacon != nil {
		d.gone[beacon.Member.Id] = beacon
		delete(d.alive, node.Name)
	}
}

func (d *directory) NodeMeta(int) []byte {
	meta, _ := proto.Marshal(d.own.Load()) // its strings were checked at start
	return meta
}

// Skiff sends no messages of its own through gossip.

func (*directory) NotifyMsg([]byte)                {}
func (*directory) GetBroadcasts(int, int) [][]byte { return nil }
func (*directory) LocalState(bool) []byte          { return nil }
func (*directory) MergeRemoteState([]byte, bool)   {}
