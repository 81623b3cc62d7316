package client

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"unicode/utf8"

	"github.com/skifflinks/skiff/link"
)

// Import answers up to link.MaxBatchLinks records in order; a dry run stores
// nothing. If every record has a Code or an ImportID, the call is repeated after a lost answer, and what the first
// attempt stored is reported as link.ImportExists.
func (c *Client) Import(ctx context.Context, records []link.Record, dryRun bool) ([]link.ImportResult, error) {
	results, _, err := c.ImportWith(ctx, records, link.ImportOptions{DryRun: dryRun})
	return results, err
}

// ImportWith is Import with options. Only an update can leave nodes unconfirmed.
func (c *Client) ImportWith(
	ctx context.Context, records []link.Record, options link.ImportOptions,
) ([]link.ImportResult, link.Unconfirmed, error) {
	repeatable := true
	for _, record := range records {
		if !utf8.ValidString(record.Code) || checkEncoding(link.Draft{LongURL: record.LongURL, Rules: record.Rules}) != nil {
			return nil, nil, link.Errorf(link.InvalidRequest,
				"the record with the code %.40q and the URL %.80q is not UTF-8; convert it", record.Code, record.LongURL)
		}
		// With neither, the cluster cannot tell a repeat from a new link.
		repeatable = repeatable && (record.Code != "" || record.ImportID != "")
	}
	body, err := json.Marshal(struct {
		Records []link.Record `json:"records"`
		link.ImportOptions
	}{records, options})
	if err != nil {
		return nil, nil, link.Errorf(link.InvalidRequest, "a record has a time that RFC 3339 cannot express: %v", err)
	}
	reply, unconfirmed, err := change[struct {
		Results []link.ImportResult `json:"results"`
	}](ctx, c, request{method: http.MethodPost, path: c.inDomain("import", url.Values{}), body: body, once: !repeatable && !options.DryRun})
	return reply.Results, unconfirmed, err
}

// Export returns a page of the records that Import takes, oldest first.
func (c *Client) Export(ctx context.Context, query link.Query) (link.RecordPage, error) {
	return fetch[link.RecordPage](ctx, c, c.selecting("export", query))
}
