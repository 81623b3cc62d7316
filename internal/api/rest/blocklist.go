package rest

import (
	"cmp"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/link"
)

type entryList struct {
	Entries []string `json:"entries"`
}

func (a *API) changeBlocklist(c call) error {
	body, err := readJSON[entryList](c)
	if err != nil {
		return err
	}
	count, unconfirmed, err := a.service.ChangeBlocklist(c.ctx, c.caller, body.Entries, c.http.IsDelete())
	return answerChange(c, fasthttp.StatusOK, changed{count}, unconfirmed, err)
}

func (a *API) listBlocklist(c call) error {
	paging, err := c.paging()
	if err != nil {
		return err
	}
	page, err := a.service.ListBlocklist(c.ctx, c.caller, c.query("q"), paging)
	return answer(c, page, err)
}

func (a *API) tryBlocklist(c call) error {
	body, bodyErr := readJSON[entryList](c)
	paging, pagingErr := c.paging()
	if err := cmp.Or(bodyErr, pagingErr); err != nil {
		return err
	}
	page, err := a.service.TryBlocklist(c.ctx, c.caller, body.Entries, paging)
	return answerList(c, &page, "links", &page.Links, err)
}

func (a *API) createFeed(c call) error {
	body, err := readJSON[struct {
		Name string `json:"name"`
		link.FeedPatch
	}](c)
	if err != nil {
		return err
	}
	feed, unconfirmed, err := a.service.CreateFeed(c.ctx, c.caller, body.Name, body.FeedPatch)
	return answerChange(c, fasthttp.StatusCreated, feed, unconfirmed, err)
}

func (a *API) listFeeds(c call) error {
	feeds, err := a.service.ListFeeds(c.ctx, c.caller)
	return answer(c, struct {
		Feeds []link.Feed `json:"feeds"`
	}{feeds}, err)
}

func (a *API) updateFeed(c call) error {
	patch, err := readOptionalJSON[link.FeedPatch](c)
	if err != nil {
		return err
	}
	feed, unconfirmed, err := a.service.UpdateFeed(c.ctx, c.caller, c.params[0], patch)
	return answerChange(c, fasthttp.StatusOK, feed, unconfirmed, err)
}

func (a *API) deleteFeed(c call) error {
	unconfirmed, err := a.service.DeleteFeed(c.ctx, c.caller, c.params[0])
	return answerChange(c, fasthttp.StatusNoContent, struct{}{}, unconfirmed, err)
}
