package rest

import "github.com/valyala/fasthttp"

func (a *API) history(c call) error {
	paging, err := c.paging()
	if err != nil {
		return err
	}
	page, err := a.service.History(c.ctx, c.caller, c.query("domain"), c.params[0], paging)
	return answerList(c, &page, "revisions", &page.Revisions, err)
}

func (a *API) deleteLink(c call) error {
	permanent, err := c.yesOrNo("permanent")
	if err != nil {
		return err
	}
	unconfirmed, err := a.service.DeleteLink(c.ctx, c.caller, c.query("domain"), c.params[0], permanent)
	return answerChange(c, fasthttp.StatusNoContent, struct{}{}, unconfirmed, err)
}

func (a *API) restoreLink(c call) error {
	restored, unconfirmed, err := a.service.RestoreLink(c.ctx, c.caller, c.query("domain"), c.params[0])
	return answerChange(c, fasthttp.StatusOK, restored, unconfirmed, err)
}

func (a *API) listBin(c call) error {
	paging, err := c.paging()
	if err != nil {
		return err
	}
	page, err := a.service.ListBin(c.ctx, c.caller, c.query("account"), c.query("q"), paging)
	return answerList(c, &page, "deleted", &page.Deleted, err)
}
