package rest

import (
	"cmp"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/link"
)

func (a *API) listTags(c call) error {
	paging, err := c.paging()
	if err != nil {
		return err
	}
	page, err := a.service.ListTags(c.ctx, c.caller, c.query("account"), c.query("q"), paging)
	return answerList(c, &page, "tags", &page.Tags, err)
}

func (a *API) updateTag(c call) error {
	patch, bodyErr := readJSON[link.TagPatch](c)
	paging, pagingErr := c.paging()
	if err := cmp.Or(bodyErr, pagingErr); err != nil {
		return err
	}
	progress, unconfirmed, err := a.service.UpdateTag(c.ctx, c.caller, c.query("account"), c.params[0], patch, paging)
	return answerChange(c, fasthttp.StatusOK, progress, unconfirmed, err)
}

func (a *API) removeTag(c call) error {
	paging, err := c.paging()
	if err != nil {
		return err
	}
	progress, unconfirmed, err := a.service.RemoveTag(c.ctx, c.caller, c.query("account"), c.params[0], paging)
	return answerChange(c, fasthttp.StatusOK, progress, unconfirmed, err)
}
