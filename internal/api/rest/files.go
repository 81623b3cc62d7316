package rest

import (
	"bytes"
	"cmp"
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

// maxUnpackedBytes is about what a workbook of the largest body unpacks to, and keeps one that was made to swell from doing so.
const maxUnpackedBytes = 8 * link.MaxBulkBodyBytes

func (c call) refuseForm() error {
	if len(c.http.Request.Header.MultipartFormBoundary()) > 0 {
		return link.Errorf(link.InvalidRequest, "the body is a form; send the file itself, as curl --data-binary @FILE does")
	}
	return nil
}

func (c call) importOptions() (importer.Options, error) {
	options := importer.Options{
		Account: c.query("account"), Domain: c.query("domain"), MapDomains: c.queries("map_domain"),
		Tags: c.queries("tag"), DateOrder: c.query("date_order"), TZ: c.query("tz"), Format: c.query("format"),
		Columns: c.queries("column"), Sheet: c.query("sheet"), MaxUnpackedBytes: maxUnpackedBytes, AsParameters: true,
	}
	var dryRunErr, anyCaseErr, editableErr, forwardPathErr, updateErr error
	options.DryRun, dryRunErr = c.yesOrNo("dry_run")
	options.AnyCase, anyCaseErr = c.yesOrNo("any_case")
	options.Editable, editableErr = c.yesOrNo("editable")
	options.ForwardPath, forwardPathErr = c.yesOrNo("forward_path")
	options.Update, updateErr = c.yesOrNo("update")
	return options, cmp.Or(dryRunErr, anyCaseErr, editableErr, forwardPathErr, updateErr, c.refuseForm())
}

func (a *API) importFile(c call) error {
	options, err := c.importOptions()
	if err != nil {
		return err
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
	return answerChange(c, fasthttp.StatusOK, report, report.Unconfirmed, err)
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
