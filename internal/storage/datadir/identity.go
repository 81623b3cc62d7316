package datadir

import (
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Identity is who a node is. It lives and dies with the data directory, so a
// node that has lost its data is a new node.
type Identity struct {
	NodeID string `json:"node_id"`
	// ClusterID is empty until the node founds or finds a cluster, and then fixed.
	ClusterID string `json:"cluster_id,omitempty"`
	// Founders are the ids of the first voters, if this node is one of them.
	Founders []string `json:"founders,omitempty"`
	// Boot rises with each start, and is part of the node's request ids.
	Boot uint64 `json:"boot,omitempty"`
	// HasLog is set once the Raft file exists, after which it must never be missing.
	HasLog bool `json:"has_log,omitempty"`
	// CaughtUp is set once the node has held every link.
	CaughtUp bool `json:"caught_up,omitempty"`
	// Removed is set once the cluster has told the node that it is out.
	Removed bool `json:"removed,omitempty"`
}

// NewID returns a random node id or cluster id.
func NewID() string {
	var id [8]byte
	_, _ = rand.Read(id[:]) // never fails
	return hex.EncodeToString(id[:])
}

// Identity returns the directory's identity, and makes one for an empty directory.
func (d *Dir) Identity() (Identity, error) {
	data, err := os.ReadFile(d.Path(identityFile))
	if errors.Is(err, fs.ErrNotExist) {
		if d.Used() {
			return Identity{}, fmt.Errorf("%s holds data but no %s, as after an interrupted restore; empty the directory and start again", d.path, identityFile)
		}
		identity := Identity{NodeID: NewID()}
		return identity, d.SaveIdentity(identity)
	}
	if err != nil {
		return Identity{}, err
	}
	var identity Identity
	if err := json.Unmarshal(data, &identity); err != nil || identity.NodeID == "" {
		return Identity{}, fmt.Errorf("%s is damaged; empty the data directory and start the node with --replace", d.Path(identityFile))
	}
	return identity, nil
}

// SaveIdentity stores the identity durably.
func (d *Dir) SaveIdentity(identity Identity) error {
	data, err := json.MarshalIndent(identity, "", "  ")
	if err != nil {
		return err
	}
	return d.WriteFile(identityFile, append(data, '\n'))
}
