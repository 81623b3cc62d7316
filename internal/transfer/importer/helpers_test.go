package importer_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/skifflinks/skiff/internal/transfer/importer"
	"github.com/skifflinks/skiff/link"
)

// cluster keeps records by the rules of link.ImportResult, and holds every call to the API's limits.
type cluster struct {
	member bool
	// intercept may answer a call in the cluster's place.
	intercept func(call int, records []link.Record) ([]link.ImportResult, error)

	mu       sync.Mutex
	calls    int
	accounts []string
	records  []link.Record
	index    map[[3]string]int
}

func (c *cluster) Me(context.Context) (link.Identity, error) {
	return link.Identity{Account: "admin", Admin: !c.member}, nil
}

func (*cluster) ListDomains(context.Context) ([]link.Domain, error) {
	return []link.Domain{{Name: "sk.example", Default: true}, {Name: "brand.example"}}, nil
}

func (*cluster) ListAccounts(context.Context) ([]link.Account, error) {
	return []link.Account{{Name: "admin"}, {Name: "sales"}}, nil
}

func (c *cluster) CreateAccount(_ context.Context, name string, _ link.AccountPatch) (link.Account, link.Unconfirmed, error) {
	c.accounts = append(c.accounts, name)
	return link.Account{Name: name}, nil, nil
}

func (c *cluster) ImportWith(
	_ context.Context, records []link.Record, options link.ImportOptions,
) ([]link.ImportResult, link.Unconfirmed, error) {
	results, err := c.answer(records, options.DryRun)
	return results, nil, err
}

func (c *cluster) answer(records []link.Record, dryRun bool) ([]link.ImportResult, error) {
	if body, err := json.Marshal(records); err != nil || len(body) > link.MaxBulkBodyBytes || len(records) > link.MaxBatchLinks {
		panic(fmt.Sprint("a call of ", len(records), " records and ", len(body), " bytes: ", err))
	}
	c.mu.Lock()
	c.calls++
	call := c.calls
	c.mu.Unlock()
	if c.intercept != nil {
		if results, err := c.intercept(call, records); results != nil || err != nil {
			return results, err
		}
	}
	results := make([]link.ImportResult, len(records))
	for i, record := range records {
		results[i] = c.put(record, dryRun)
	}
	return results, nil
}

func (c *cluster) put(record link.Record, dryRun bool) link.ImportResult {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, err := link.ParseDestination(record.LongURL); err != nil && !record.Deleted {
		return link.ImportResult{Error: link.Public(err)}
	}
	key := [3]string{record.Domain, record.Code, record.ImportID}
	result := link.ImportResult{Outcome: link.ImportCreated, Code: record.Code}
	switch i, taken := c.index[key]; {
	case taken && c.records[i].LongURL != record.LongURL:
		return link.ImportResult{Error: link.Errorf(link.AliasTaken, "taken")}
	case taken:
		result.Outcome = link.ImportExists
	case !dryRun:
		if c.index == nil {
			c.index = map[[3]string]int{}
		}
		c.index[key], c.records = len(c.records), append(c.records, record)
	}
	return result
}

func (c *cluster) try(ctx context.Context, file string, options importer.Options) (importer.Report, error) {
	options.MaxUnpackedBytes = cmp.Or(options.MaxUnpackedBytes, 1<<20)
	planned, err := importer.Plan(ctx, c, io.NewSectionReader(strings.NewReader(file), 0, int64(len(file))), options)
	if err != nil {
		return importer.Report{}, err
	}
	return planned.Run(ctx, func(importer.Outcome) error { return nil })
}

func (c *cluster) load(t *testing.T, file string, options importer.Options) importer.Report {
	t.Helper()
	report, err := c.try(t.Context(), file, options)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// summary lists the links as DOMAIN/CODE>DESTINATION, and then the problems as LINE:REASON.
func (c *cluster) summary(report importer.Report) string {
	var parts []string
	for _, record := range c.records {
		parts = append(parts, strings.TrimPrefix(record.Domain+"/"+record.Code, "/")+">"+strings.TrimPrefix(record.LongURL, "https://"))
	}
	for _, problem := range report.Problems {
		parts = append(parts, fmt.Sprint(problem.Line, ":", problem.Reason))
	}
	return strings.Join(parts, " ")
}

// dump gives every field of every record.
func (c *cluster) dump() string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	for _, record := range c.records {
		_ = encoder.Encode(record)
	}
	return text.String()
}
