package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/raft"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

const (
	// inspectTimeout is how long a node has to answer before it counts as unreachable.
	inspectTimeout = time.Second
	// lagAllowance is how long it has to reach a committed index before it counts as lagging.
	lagAllowance = 700 * time.Millisecond
	// clockTolerance is small beside the day and the year that sweeps count in.
	clockTolerance = time.Minute
)

// inspection is one member as Inspect found it.
type inspection struct {
	id    string
	voter bool
	// report is nil if the node did not answer.
	report  *pb.Report
	healthy bool
}

// inspectMembers asks every member at once whether it has reached an index.
func (c *Cluster) inspectMembers(ctx context.Context, index uint64) []inspection {
	servers := c.servers()
	found := make([]inspection, len(servers))
	var asking sync.WaitGroup
	for i, server := range servers {
		asking.Go(func() { found[i] = c.inspect(ctx, server, index) })
	}
	asking.Wait()
	return found
}

func (c *Cluster) inspect(ctx context.Context, server raft.Server, index uint64) inspection {
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	found := inspection{id: string(server.ID), voter: server.Suffrage == raft.Voter}
	request := &pb.InspectRequest{AwaitIndex: index, AwaitMillis: lagAllowance.Milliseconds()}
	if report, err := c.peer(found.id).Inspect(ctx, request); err == nil {
		following := report.Leader != "" || c.router.get().leader == ""
		found.report = report
		found.healthy = report.Trouble == "" && report.Applied >= index && following
	}
	return found
}

func (c *Cluster) report(ctx context.Context, request *pb.InspectRequest) (*pb.Report, error) {
	report := &pb.Report{Member: c.self(), Applied: c.machine.Applied(), Url: c.config.URL}
	if c.config.Backups != nil {
		report.Backups = c.config.Backups()
	}
	if degraded := c.degraded.Load(); degraded != nil {
		report.Trouble = *degraded
	} else if damage := c.Damage(); damage != nil {
		report.Trouble = damage.Error()
	} else {
		bounded, cancel := context.WithTimeout(ctx, time.Duration(request.AwaitMillis)*time.Millisecond)
		defer cancel()
		_ = c.machine.Await(bounded, request.AwaitIndex) // the report says how far it got
		// What a node has reported must still hold if it restarts with no leader.
		var err error
		if report.Applied, err = c.syncState(ctx); err != nil {
			return nil, err
		}
	}
	report.Leader = c.router.get().leader
	report.Time = c.config.Now().UnixMilli()
	return report, nil
}

// countVoters counts the voters, and those of them that are healthy, leaving out one node.
func countVoters(members []inspection, except string) (voters, healthy int) {
	for _, member := range members {
		if member.voter && member.id != except {
			voters++
			if member.healthy {
				healthy++
			}
		}
	}
	return voters, healthy
}

// Status describes every member. It needs no leader.
func (c *Cluster) Status(ctx context.Context) link.Cluster {
	settings := c.machine.Settings()
	status := link.Cluster{
		ID: c.clusterID(), FormatLevel: settings.GetFormatLevel(), AliasesFrozen: settings.GetAliasesFrozen(),
		Nodes: []link.Node{},
	}
	index := c.machine.Applied()
	var leader string
	if c.router.get().leader != "" {
		bounded, cancel := context.WithTimeout(ctx, inspectTimeout)
		if confirmed, err := c.readIndex(bounded); err == nil {
			index = confirmed
			leader = c.router.get().leader
		}
		cancel()
	}
	members := c.inspectMembers(ctx, index)
	for _, member := range members {
		node := c.describe(member)
		node.Leader = member.id == leader
		if node.Leader {
			status.Leader = node.Name
		}
		status.Nodes = append(status.Nodes, node)
	}
	slices.SortFunc(status.Nodes, func(a, b link.Node) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID))
	})
	if leader != "" {
		voters, healthy := countVoters(members, "")
		status.FailureTolerance = max(healthy-quorum(voters), 0)
	}
	return status
}

func (c *Cluster) describe(found inspection) link.Node {
	member := cmp.Or(found.report.GetMember(), c.member(found.id), &pb.Member{Name: found.id})
	node := link.Node{
		Name: member.Name, ID: found.id, Address: member.ClusterAddr, Role: link.RoleJoining, Status: link.Healthy,
		AppliedIndex: found.report.GetApplied(), Version: member.Version, MaxFormatLevel: member.MaxFormatLevel,
		URL: found.report.GetUrl(), Backups: describeBackups(found.report.GetBackups()),
	}
	if found.voter {
		node.Role = link.RoleVoter
	} else if member.Replica {
		node.Role = link.RoleReplica
	}
	if heard, ok := c.port.LastHeard(found.id); ok {
		node.LastContact = &heard
	} else if found.id == c.id() {
		node.LastContact = new(time.Now().UTC().Truncate(time.Millisecond))
	}
	switch processes := c.duplicates.of(found.id); {
	case processes != nil:
		node.Status = link.Lagging
		node.Problem = describeDuplicate(processes)
	case found.report == nil && c.isBeingReplaced(found.id):
		node.Status = link.Unreachable
		node.Problem = "it is removed once the node that replaces it has caught up"
	case found.report == nil:
		node.Status = link.Unreachable
		node.Problem = fmt.Sprintf("it does not answer at %s; start it again, "+
			"or if its data is lost, start an empty node with --replace %s", member.ClusterAddr, found.id)
	case found.report.Trouble != "":
		node.Status = link.Lagging
		node.Problem = found.report.Trouble
	case !found.healthy:
		node.Status = link.Lagging
		node.Problem = "it is catching up; if that lasts, check its disk, its log and its network path to the leader"
	}
	return node
}

func describeBackups(report *pb.BackupReport) *link.BackupSchedule {
	if report == nil {
		return nil
	}
	schedule := &link.BackupSchedule{To: report.To, IntervalSeconds: report.IntervalSeconds, Keep: int(report.Keep), Failing: report.Failing}
	if report.LastAt != 0 {
		schedule.LastAt = new(time.UnixMilli(report.LastAt).UTC())
	}
	return schedule
}

func (c *Cluster) isBeingReplaced(node string) bool {
	return slices.ContainsFunc(c.machine.Members(), func(m *pb.Member) bool { return m.Replaces == node })
}

// Confirm waits, for a second at most, until every member has applied an entry
// and has it on disk. It returns the names of those that have not said so.
func (c *Cluster) Confirm(ctx context.Context, index uint64) (unconfirmed []string) {
	for _, member := range c.inspectMembers(context.WithoutCancel(ctx), index) {
		if member.report.GetApplied() < index || member.report.Trouble != "" {
			unconfirmed = append(unconfirmed, c.nameOf(member.id))
		}
	}
	slices.Sort(unconfirmed)
	return unconfirmed
}

// Leads reports whether this node is the leader, as far as it knows.
func (c *Cluster) Leads() bool { return c.leading() != nil }

// AgreedTime returns this node's time, if a majority answers and no member's clock is far from it.
func (c *Cluster) AgreedTime(ctx context.Context) (time.Time, error) {
	now := c.config.Now()
	members := c.inspectMembers(ctx, 0)
	for _, member := range members {
		apart := now.Sub(time.UnixMilli(member.report.GetTime())).Abs()
		if member.report != nil && apart > clockTolerance {
			return now, fmt.Errorf("the clock of %s is %s from the leader's; set the clocks",
				c.nameOf(member.id), apart.Round(time.Minute))
		}
	}
	if voters, healthy := countVoters(members, ""); healthy < quorum(voters) {
		return now, errUnconfirmed
	}
	return now, nil
}
