package rest

import (
	"context"
	"io"
)

func (a *API) getCluster(c call) error {
	cluster, err := a.service.GetCluster(c.ctx, c.caller)
	return answer(c, cluster, err)
}

func (a *API) verifyCluster(c call) error {
	verification, err := a.service.VerifyCluster(a.lifetime, c.caller)
	return answer(c, verification, err)
}

func (a *API) removeNode(c call) error {
	cluster, err := a.service.RemoveNode(c.ctx, c.caller, c.params[0])
	return answer(c, cluster, err)
}

func (a *API) transferLeader(c call) error {
	body, err := readOptionalJSON[struct {
		Node string `json:"node"`
	}](c)
	if err != nil {
		return err
	}
	cluster, err := a.service.TransferLeader(c.ctx, c.caller, body.Node)
	return answer(c, cluster, err)
}

func (a *API) finalizeUpgrade(c call) error {
	cluster, err := a.service.FinalizeUpgrade(a.lifetime, c.caller)
	return answer(c, cluster, err)
}

func (a *API) unfreezeAliases(c call) error {
	cluster, err := a.service.UnfreezeAliases(c.ctx, c.caller)
	return answer(c, cluster, err)
}

func (a *API) backup(c call) error {
	write, err := a.service.Backup(c.ctx, c.caller)
	if err != nil {
		return err
	}
	c.http.SetContentType("application/octet-stream")
	a.sendStream(c, "a backup", func(_ context.Context, to io.Writer) error { return write(to) })
	return nil
}
