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
	repeatable := true
	for _, record := range records {
		if !utf8.ValidString(record.LongURL) || !utf8.ValidString(record.Code) {
			return nil, link.Errorf(link.InvalidRequest, "the record with the code %.40q and the URL %.80q is not UTF-8; convert it", record.Code, record.LongURL)
		}
		// With neither, the cluster cannot tell a repeat from a new link.
		repeatable = repeatable && (record.Code != "" || record.ImportID != "")
	}
	body, err := json.Marshal(struct {
		Records []link.Record `json:"records"`
		DryRun  bool          `json:"dry_run"`
	}{records, dryRun})
	if err != nil {
		return nil, link.Errorf(link.InvalidRequest, "a record has a time that RFC 3339 cannot express: %v", err)
	}
	reply, err := fetch[struct {
		Results []link.ImportResult `json:"results"`
	}](ctx, c, request{method: http.MethodPost, path: c.inDomain("import", url.Values{}), body: body, once: !repeatable && !dryRun})
	return reply.Results, err
}

// Export returns a page of the records that Import takes, oldest first.
func (c *Client) Export(ctx context.Context, query link.Query) (link.RecordPage, error) {
	return fetch[link.RecordPage](ctx, c, c.selecting("export", query))
}
