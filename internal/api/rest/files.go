package rest

import (
	"bytes"
	"context"
	"io"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/transfer/exporter"
	"github.com/skifflinks/skiff/internal/transfer/importer"
	"github.com/skifflinks/skiff/link"
)

// importTimeout ends an import that a rate limit draws out, before a proxy in front gives up on it.
const importTimeout = 50 * time.Second

func (c call) queries(name string) (values []string) {
	for _, value := range c.http.QueryArgs().PeekMulti(name) {
		if len(value) > 0 {
			values = append(values, string(value))
		}
	}
	return values
}

func (a *API) importFile(c call) (err error) {
	options := importer.Options{
		Account: c.query("account"), Domain: c.query("domain"), MapDomains: c.queries("map_domain"),
		Tags: c.queries("tag"), DateOrder: c.query("date_order"), AsParameters: true,
	}
	if options.DryRun, err = c.yesOrNo("dry_run"); err != nil {
		return err
	}
	if options.AnyCase, err = c.yesOrNo("any_case"); err != nil {
		return err
	}
	if len(c.http.Request.Header.MultipartFormBoundary()) > 0 {
		return link.Errorf(link.InvalidRequest, "the body is a form; send the file itself, as curl --data-binary @FILE does")
	}
	ctx, cancel := context.WithTimeout(a.lifetime, importTimeout)
	defer cancel()
	body := bytes.NewReader(c.http.PostBody())
	planned, err := importer.Plan(ctx, mover{a.service, c.caller, a.admission}, io.NewSectionReader(body, 0, body.Size()), options)
	var report importer.Report
	if err == nil {
		report, err = planned.Run(ctx, func(importer.Outcome) error { return nil })
	}
	if err != nil && ctx.Err() != nil {
		return link.Errorf(link.Unavailable, "the import stopped after %d rows, as its time ran out or the node is stopping; send the file again to finish it", report.Rows)
	}
	return answer(c, report, err)
}

// yesOrNo takes a parameter without a value for yes.
func (c call) yesOrNo(name string) (bool, error) {
	switch value := c.query(name); value {
	case "":
		return c.http.QueryArgs().Has(name), nil
	case "true", "1":
		return true, nil
	case "false", "0":
		return false, nil
	default:
		return false, link.Errorf(link.InvalidRequest, "%s is %.20q; use true or false", name, value)
	}
}

func (a *API) exportFile(c call) error {
	format, err := exporter.ParseFormat(c.query("format"))
	if err != nil {
		return err
	}
	query, err := c.selection()
	if err != nil {
		return err
	}
	pages := &pager{mover: mover{a.service, c.caller, a.admission}}
	export, err := exporter.Start(c.ctx, pages, query)
	if err != nil || c.http.IsHead() {
		pages.release()
	}
	if err != nil {
		return err
	}
	c.http.SetContentType("application/jsonl")
	if format == exporter.CSV {
		c.http.SetContentType("text/csv; charset=utf-8")
	}
	c.http.Response.Header.Set(fasthttp.HeaderContentDisposition, `attachment; filename="skiff-links.`+string(format)+`"`)
	c.http.Response.Header.Set(fasthttp.HeaderXContentTypeOptions, "nosniff")
	a.sendStream(c, "an export", func(ctx context.Context, to io.Writer) error {
		defer pages.release()
		_, err := export.Write(ctx, to, format)
		return err
	})
	return nil
}
