package rest

import (
	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/link"
)

// draft is a link.Draft with the other name that an alias goes by.
type draft struct {
	link.Draft
	CustomAlias string `json:"custom_alias"`
}

func (d draft) resolve() (link.Draft, error) {
	if d.CustomAlias != "" {
		if d.Alias != "" && d.Alias != d.CustomAlias {
			return link.Draft{}, link.Errorf(link.InvalidRequest, "alias and custom_alias are two names for one field, and they differ; send one")
		}
		d.Alias = d.CustomAlias
	}
	return d.Draft, nil
}

func (a *API) createLink(c call) error {
	body, err := readJSON[draft](c)
	if err != nil {
		return err
	}
	wanted, err := body.resolve()
	if err != nil {
		return err
	}
	if wanted.Domain == "" {
		wanted.Domain = c.query("domain")
	}
	created, replayed, err := a.service.CreateLink(c.ctx, c.caller, wanted, string(c.http.Request.Header.Peek("Idempotency-Key")))
	if err != nil {
		return err
	}
	if replayed {
		c.http.Response.Header.Set("Idempotent-Replayed", "true")
	}
	return sendJSON(c.http, fasthttp.StatusCreated, &created)
}

func (a *API) getLink(c call) error {
	found, err := a.service.GetLink(c.ctx, c.caller, c.query("domain"), c.params[0])
	return answer(c, found, err)
}
