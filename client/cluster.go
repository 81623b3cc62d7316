package client

import (
	"context"
	"io"
	"net/http"
	"net/url"

	"github.com/skifflinks/skiff/link"
)

// Cluster describes every member. It needs no leader.
func (c *Client) Cluster(ctx context.Context) (link.Cluster, error) {
	return fetch[link.Cluster](ctx, c, request{method: http.MethodGet, path: "cluster"})
}

// VerifyCluster compares a hash of every node's state at one log index.
func (c *Client) VerifyCluster(ctx context.Context) (link.Verification, error) {
	return fetch[link.Verification](ctx, c, request{method: http.MethodPost, path: "cluster/verify", long: true})
}

// RemoveNode takes the node with a name or an id out for good, unless that would lose the quorum.
func (c *Client) RemoveNode(ctx context.Context, node string) (link.Cluster, error) {
	return fetch[link.Cluster](ctx, c, request{method: http.MethodDelete, path: "cluster/nodes/" + url.PathEscape(node)})
}

// TransferLeader makes the node with a name or an id the leader, or with "" any other healthy voter.
func (c *Client) TransferLeader(ctx context.Context, node string) (link.Cluster, error) {
	body := struct {
		Node string `json:"node"`
	}{node}
	return fetch[link.Cluster](ctx, c, request{method: http.MethodPost, path: "cluster/transfer-leader", body: encode(body)})
}

// FinalizeUpgrade raises the format level to the highest that every member supports.
func (c *Client) FinalizeUpgrade(ctx context.Context) (link.Cluster, error) {
	return fetch[link.Cluster](ctx, c, request{method: http.MethodPost, path: "cluster/finalize-upgrade", long: true})
}

// UnfreezeAliases accepts that a restore or recovery may have lost aliases, and allows new ones.
func (c *Client) UnfreezeAliases(ctx context.Context) (link.Cluster, error) {
	return fetch[link.Cluster](ctx, c, request{method: http.MethodPost, path: "cluster/unfreeze-aliases"})
}

// Backup copies a backup file to w. After an error, what w got is of no use.
func (c *Client) Backup(ctx context.Context, w io.Writer) error {
	return c.send(ctx, request{method: http.MethodGet, path: "backup", long: true}, func(response *http.Response) error {
		_, err := io.Copy(w, response.Body)
		return err
	})
}
