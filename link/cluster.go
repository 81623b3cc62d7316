package link

import "time"

// Cluster is the state of a cluster as one node sees it.
type Cluster struct {
	ID string `json:"id"`
	// Leader is the leader's name, or "" while there is none.
	Leader string `json:"leader"`
	// FailureTolerance is how many more voters may fail before writes stop.
	FailureTolerance int `json:"failure_tolerance"`
	// FormatLevel decides what the cluster may store.
	FormatLevel uint32 `json:"format_level"`
	// AliasesFrozen is set from a restore or recovery until an admin accepts what it lost.
	AliasesFrozen bool   `json:"aliases_frozen"`
	Nodes         []Node `json:"nodes"`
}

// Node is one member of a cluster.
type Node struct {
	Name         string `json:"name"`
	ID           string `json:"id"`
	Address      string `json:"address"`
	Role         Role   `json:"role"`
	Leader       bool   `json:"leader"`
	Status       Health `json:"status"`
	AppliedIndex uint64 `json:"applied_index"`
	// LastContact is when the node that answers last heard from this one, if it has since it started.
	LastContact *time.Time `json:"last_contact"`
	Version     string     `json:"version"`
	// MaxFormatLevel is the highest level that the node's release supports.
	MaxFormatLevel uint32 `json:"max_format_level"`
	// Problem says what is wrong with a node that is not healthy, and what to do.
	Problem string `json:"problem,omitempty"`
	// URL is where the node serves the API and the console. It and Backups are known only of a node that answers.
	URL string `json:"url,omitempty"`
	// Backups is nil for a node without a schedule.
	Backups *BackupSchedule `json:"backups,omitempty"`
}

// BackupSchedule is a node's plan for backups, and what it knows of them.
type BackupSchedule struct {
	To              string `json:"to"`
	IntervalSeconds int64  `json:"interval_seconds"`
	Keep            int    `json:"keep"`
	// LastAt is when the newest backup that was read back began.
	LastAt *time.Time `json:"last_at"`
	// Failing says that the node's latest work on backups failed.
	Failing bool `json:"failing"`
}

// Role is the part that a node plays.
type Role string

// A joining node becomes a voter when it has caught up. A replica never does.
const (
	RoleVoter   Role = "voter"
	RoleJoining Role = "joining"
	RoleReplica Role = "replica"
)

// Health says whether a node answers and keeps up.
type Health string

// The states of health.
const (
	Healthy     Health = "healthy"
	Lagging     Health = "lagging"
	Unreachable Health = "unreachable"
)

// Verification compares the state of all nodes at one log index.
type Verification struct {
	Index uint64 `json:"index"`
	// Equal is set when every node gave a hash, and the same one.
	Equal bool       `json:"equal"`
	Nodes []NodeHash `json:"nodes"`
}

// NodeHash is one node's part of a Verification.
type NodeHash struct {
	Name    string `json:"name"`
	ID      string `json:"id"`
	Hash    string `json:"hash"`
	Records uint64 `json:"records"`
	// Problem says why there is no hash.
	Problem string `json:"problem,omitempty"`
}
