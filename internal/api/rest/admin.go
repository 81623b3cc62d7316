package rest

import (
	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/link"
)

func (a *API) createAccount(c call) error {
	body, err := readJSON[struct {
		Name string `json:"name"`
		link.AccountPatch
	}](c)
	if err != nil {
		return err
	}
	account, unconfirmed, err := a.service.CreateAccount(c.ctx, c.caller, body.Name, body.AccountPatch)
	return answerChange(c, fasthttp.StatusCreated, account, unconfirmed, err)
}

func (a *API) listAccounts(c call) error {
	accounts, err := a.service.ListAccounts(c.ctx, c.caller)
	return answer(c, struct {
		Accounts []link.Account `json:"accounts"`
	}{accounts}, err)
}

func (a *API) getAccount(c call) error {
	account, err := a.service.GetAccount(c.ctx, c.caller, c.params[0])
	return answer(c, account, err)
}

func (a *API) updateAccount(c call) error {
	patch, err := readJSON[link.AccountPatch](c)
	if err != nil {
		return err
	}
	account, unconfirmed, err := a.service.UpdateAccount(c.ctx, c.caller, c.params[0], patch)
	return answerChange(c, fasthttp.StatusOK, account, unconfirmed, err)
}

func (a *API) listAudit(c call) error {
	paging, err := c.paging()
	if err != nil {
		return err
	}
	page, err := a.service.ListAudit(c.ctx, c.caller, c.query("account"), c.query("q"), paging)
	return answer(c, page, err)
}

func (a *API) getSettings(c call) error {
	settings, err := a.service.GetSettings(c.ctx, c.caller)
	return answer(c, settings, err)
}

func (a *API) updateSettings(c call) error {
	patch, err := readJSON[link.SettingsPatch](c)
	if err != nil {
		return err
	}
	settings, unconfirmed, err := a.service.UpdateSettings(c.ctx, c.caller, patch)
	return answerChange(c, fasthttp.StatusOK, settings, unconfirmed, err)
}
