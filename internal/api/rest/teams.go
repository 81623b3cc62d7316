package rest

import (
	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/link"
)

func (a *API) addMember(c call) error {
	body, err := readJSON[struct {
		Email string           `json:"email"`
		Role  link.AccountRole `json:"role"`
	}](c)
	if err != nil {
		return err
	}
	member, unconfirmed, err := a.service.AddMember(c.ctx, c.caller, c.params[0], body.Email, body.Role)
	return answerChange(c, fasthttp.StatusCreated, member, unconfirmed, err)
}

func (a *API) listMembers(c call) error {
	paging, err := c.paging()
	if err != nil {
		return err
	}
	page, err := a.service.ListMembers(c.ctx, c.caller, c.params[0], paging)
	return answer(c, page, err)
}

func (a *API) updateMember(c call) error {
	body, err := readJSON[struct {
		Role link.AccountRole `json:"role"`
	}](c)
	if err != nil {
		return err
	}
	member, unconfirmed, err := a.service.UpdateMember(c.ctx, c.caller, c.params[0], c.params[1], body.Role)
	return answerChange(c, fasthttp.StatusOK, member, unconfirmed, err)
}

func (a *API) removeMember(c call) error {
	unconfirmed, err := a.service.RemoveMember(c.ctx, c.caller, c.params[0], c.params[1])
	return answerChange(c, fasthttp.StatusNoContent, struct{}{}, unconfirmed, err)
}

func (a *API) mapGroup(c call) error {
	body, err := readJSON[struct {
		Group string           `json:"group"`
		Role  link.AccountRole `json:"role"`
	}](c)
	if err != nil {
		return err
	}
	group, unconfirmed, err := a.service.MapGroup(c.ctx, c.caller, c.params[0], body.Group, body.Role)
	return answerChange(c, fasthttp.StatusOK, group, unconfirmed, err)
}

func (a *API) listGroups(c call) error {
	groups, err := a.service.ListGroups(c.ctx, c.caller, c.params[0])
	return answer(c, struct {
		Groups []link.Group `json:"groups"`
	}{groups}, err)
}

func (a *API) unmapGroup(c call) error {
	unconfirmed, err := a.service.UnmapGroup(c.ctx, c.caller, c.params[0], c.params[1])
	return answerChange(c, fasthttp.StatusNoContent, struct{}{}, unconfirmed, err)
}

func (a *API) moveLinks(c call) error {
	body, err := readJSON[struct {
		Account string `json:"account"`
	}](c)
	if err != nil {
		return err
	}
	// A script whose variable is empty means one tag's links, and must not move them all.
	if c.http.QueryArgs().Has("tag") && c.query("tag") == "" {
		return link.Errorf(link.InvalidRequest, "tag is empty; leave it out to move all the account's links")
	}
	progress, unconfirmed, err := a.service.MoveLinks(c.ctx, c.caller, c.params[0], c.query("tag"), body.Account, link.Paging{})
	return answerChange(c, fasthttp.StatusOK, progress, unconfirmed, err)
}
