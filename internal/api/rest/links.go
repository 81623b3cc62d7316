package rest

import (
	"cmp"
	"encoding/json"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/link"
)

// draft is a link.Draft with the other name that an alias goes by.
type draft struct {
	link.Draft
	CustomAlias string `json:"custom_alias"`
}

func (d draft) complete(c call) (link.Draft, error) {
	if d.CustomAlias != "" {
		if d.Alias != "" && d.Alias != d.CustomAlias {
			return link.Draft{}, link.Errorf(link.InvalidRequest, "alias and custom_alias are two names for one field, and they differ; send one")
		}
		d.Alias = d.CustomAlias
	}
	d.Domain = cmp.Or(d.Domain, c.query("domain"))
	return d.Draft, nil
}

func (a *API) createLink(c call) error {
	body, err := readJSON[draft](c)
	if err != nil {
		return err
	}
	wanted, err := body.complete(c)
	if err != nil {
		return err
	}
	created, err := a.service.CreateLink(c.ctx, c.caller, wanted, c.header("Idempotency-Key"))
	c.noteReplay(created.Replayed)
	status := fasthttp.StatusCreated
	if created.Reused {
		status = fasthttp.StatusOK
	}
	return answerChange(c, status, &created.Link, nil, err)
}

func (c call) noteReplay(replayed bool) {
	if replayed {
		c.http.Response.Header.Set("Idempotent-Replayed", "true")
	}
}

func (a *API) createLinks(c call) error {
	body, err := readJSON[struct {
		Links []draft `json:"links"`
	}](c)
	if err != nil {
		return err
	}
	drafts := make([]link.Draft, len(body.Links))
	for i, wanted := range body.Links {
		if drafts[i], err = wanted.complete(c); err != nil {
			return err
		}
	}
	results, replayed, err := a.service.CreateLinks(c.ctx, c.caller, drafts, c.header("Idempotency-Key"))
	c.noteReplay(replayed)
	reply := struct {
		Results []link.BatchResult `json:"results"`
	}{results}
	return answerList(c, &reply, "results", &reply.Results, err)
}

func (a *API) getLink(c call) error {
	found, err := a.service.GetLink(c.ctx, c.caller, c.query("domain"), c.params[0])
	return answer(c, found, err)
}

func (a *API) listLinks(c call) error {
	query, err := c.selection()
	if err != nil {
		return err
	}
	page, err := a.service.ListLinks(c.ctx, c.caller, query)
	return answerList(c, &page, "links", &page.Links, err)
}

func (a *API) updateLink(c call) error {
	body, err := readJSON[struct {
		link.Patch
		Editable    json.RawMessage `json:"editable"`
		ForwardPath json.RawMessage `json:"forward_path"`
	}](c)
	if err != nil {
		return err
	}
	if body.Editable != nil || body.ForwardPath != nil {
		return link.Errorf(link.InvalidRequest, "editable and forward_path are set when a link is made, and never change; make a new link")
	}
	updated, unconfirmed, err := a.service.UpdateLink(c.ctx, c.caller, c.query("domain"), c.params[0], body.Patch)
	return answerChange(c, fasthttp.StatusOK, updated, unconfirmed, err)
}

func (a *API) resolve(c call) error {
	resolution, err := a.service.Resolve(c.ctx, c.caller, c.query("domain"), c.query("url"), link.Visitor{
		UserAgent: c.query("user_agent"), OS: c.query("os"), Device: c.query("device"), Country: c.query("country"),
		Language: c.query("language"), Query: c.query("query"), At: c.query("at"),
	})
	return answer(c, resolution, err)
}

func (a *API) qrCode(c call) error {
	size, sizeErr := c.number("size")
	margin, marginErr := c.number("margin")
	if err := cmp.Or(sizeErr, marginErr); err != nil {
		return err
	}
	options := link.QROptions{
		Format: c.query("format"), Size: *cmp.Or(size, new(0)), Margin: margin,
		Color: c.query("color"), Background: c.query("background"), Level: c.query("level"),
	}
	image, contentType, err := a.service.QRCode(c.ctx, c.caller, c.query("domain"), c.params[0], options)
	return answerFile(c, contentType, image, err)
}
