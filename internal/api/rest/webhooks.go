package rest

import (
	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/link"
)

func (a *API) createWebhook(c call) error {
	wanted, err := readJSON[link.NewWebhook](c)
	if err != nil {
		return err
	}
	created, unconfirmed, err := a.service.CreateWebhook(c.ctx, c.caller, c.query("account"), wanted)
	return answerChange(c, fasthttp.StatusCreated, created, unconfirmed, err)
}

func (a *API) listWebhooks(c call) error {
	webhooks, err := a.service.ListWebhooks(c.ctx, c.caller, c.query("account"))
	return answer(c, struct {
		Webhooks []link.Webhook `json:"webhooks"`
	}{webhooks}, err)
}

func (a *API) getWebhook(c call) error {
	webhook, err := a.service.GetWebhook(c.ctx, c.caller, c.query("account"), c.params[0])
	return answer(c, webhook, err)
}

func (a *API) deleteWebhook(c call) error {
	unconfirmed, err := a.service.DeleteWebhook(c.ctx, c.caller, c.query("account"), c.params[0])
	return answerChange(c, fasthttp.StatusNoContent, struct{}{}, unconfirmed, err)
}

func (a *API) testWebhook(c call) error {
	delivery, err := a.service.TestWebhook(c.ctx, c.caller, c.query("account"), c.params[0])
	return answer(c, delivery, err)
}
