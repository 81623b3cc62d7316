package rest

import (
	"cmp"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/link"
)

func (a *API) importRecords(c call) error {
	body, err := readJSON[struct {
		Records []link.Record `json:"records"`
		link.ImportOptions
	}](c)
	if err != nil {
		return err
	}
	// The import of a file takes this in the query. Ignored here, it would turn a trial into links for good.
	if c.http.QueryArgs().Has("dry_run") {
		return link.Errorf(link.InvalidRequest, `dry_run belongs in the body of this call, as "dry_run": true`)
	}
	domain := c.query("domain")
	for i := range body.Records {
		body.Records[i].Domain = cmp.Or(body.Records[i].Domain, domain)
	}
	results, unconfirmed, err := a.service.Import(c.ctx, c.caller, body.Records, body.ImportOptions)
	return answerChange(c, fasthttp.StatusOK, struct {
		Results []link.ImportResult `json:"results"`
	}{results}, unconfirmed, err)
}

func (a *API) exportRecords(c call) error {
	query, err := c.selection()
	if err != nil {
		return err
	}
	page, err := a.service.Export(c.ctx, c.caller, query)
	return answerList(c, &page, "records", &page.Records, err)
}
