package rest

import (
	"context"
	"io"
	"net"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/link"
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
	cluster, err := a.service.FinalizeUpgrade(c.ctx, c.caller)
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
	reader, writer := io.Pipe()
	go func() {
		defer context.AfterFunc(a.lifetime, func() { _ = reader.CloseWithError(a.lifetime.Err()) })()
		err := write(writer)
		if err != nil {
			a.log.Warn("a backup was cut short", "error", err)
		}
		writer.CloseWithError(err)
	}()
	c.http.SetContentType("application/octet-stream")
	c.http.Response.Header.Set(fasthttp.HeaderCacheControl, "no-store")
	c.http.SetBodyStream(longBody{reader, c.http.Conn()}, -1)
	return nil
}

// longBody gives each piece of a body the time that a whole answer normally has.
type longBody struct {
	io.ReadCloser
	conn net.Conn
}

func (b longBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	_ = b.conn.SetWriteDeadline(time.Now().Add(link.WriteTimeout)) // on a closed connection the write fails too
	return n, err
}
