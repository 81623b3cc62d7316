// Package fault holds the hooks through which the fault run disturbs a node.
// They do something only in a build with the tag "faults"; in any other, each
// is an empty function that the compiler removes.
package fault

import "time"

// Point names a place in the code where a crash is most likely to do harm.
type Point string

// The points at which a fault run crashes a node.
const (
	BeforeTrimSync    Point = "before-trim-sync"
	BeforeTrim        Point = "before-trim"
	AfterTrim         Point = "after-trim"
	SnapshotSending   Point = "snapshot-sending"
	SnapshotReceiving Point = "snapshot-receiving"
	SnapshotReceived  Point = "snapshot-received"
	SnapshotSwitched  Point = "snapshot-switched"
	SnapshotInstalled Point = "snapshot-installed"
	AfterCommit       Point = "after-commit"
)

// PlanVariable is the environment variable that names the file with a node's Plan.
const PlanVariable = "SKIFF_FAULT_PLAN"

// Plan is the faults in force on one node. The node reads it as JSON, many times a second.
type Plan struct {
	CrashAt   Point
	ClockSkew time.Duration
	DiskFull  bool
	// DeafTo holds the ids of the nodes whose bytes do not arrive until the plan changes.
	DeafTo []string
	// MuteTo holds the gossip addresses to which nothing is sent.
	MuteTo []string
	// Delay is added to each read from another node.
	Delay time.Duration
}
