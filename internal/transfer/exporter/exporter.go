// Package exporter writes a cluster's links to a file that imports back.
package exporter

import (
	"bufio"
	"context"
	"encoding/json"
	"io"

	"github.com/skifflinks/skiff/link"
)

// Cluster is where the links come from.
type Cluster interface {
	Export(ctx context.Context, query link.Query) (link.RecordPage, error)
}

// Format is a kind of file, and the extension of its name.
type Format string

// JSONLines loses nothing. CSV is for spreadsheets, and leaves out password hashes and deleted codes.
const (
	JSONLines Format = "jsonl"
	CSV       Format = "csv"
)

// ParseFormat reads a format's name. The empty name is JSONLines.
func ParseFormat(name string) (Format, error) {
	switch format := Format(name); format {
	case "":
		return JSONLines, nil
	case JSONLines, CSV:
		return format, nil
	default:
		return "", link.Errorf(link.InvalidRequest, "the format is %.20q; use jsonl or csv", name)
	}
}

// Export is a query that the cluster has accepted.
type Export struct {
	cluster Cluster
	query   link.Query
	first   link.RecordPage
}

// Start fetches the first page, so that a refusal comes before any output.
func Start(ctx context.Context, cluster Cluster, query link.Query) (*Export, error) {
	query.Paging = link.Paging{Limit: link.MaxPageSize}
	first, err := cluster.Export(ctx, query)
	if err != nil {
		return nil, err
	}
	return &Export{cluster, query, first}, nil
}

// Write writes every selected link, oldest first, and returns how many there
// were. After an error the file is incomplete.
func (e *Export) Write(ctx context.Context, to io.Writer, format Format) (links int, err error) {
	file := bufio.NewWriterSize(to, 64<<10)
	encoder := json.NewEncoder(file)
	encoder.SetEscapeHTML(false)
	write := func(record *link.Record) error { return encoder.Encode(record) }
	if format == CSV {
		if write, err = startTable(file); err != nil {
			return 0, err
		}
	}
	for page, query := e.first, e.query; ; {
		for i := range page.Records {
			if err := write(&page.Records[i]); err != nil {
				return links, err
			}
			if !page.Records[i].Deleted {
				links++
			}
		}
		if err := file.Flush(); err != nil || page.NextCursor == "" {
			return links, err
		}
		query.Cursor = page.NextCursor
		if page, err = e.cluster.Export(ctx, query); err != nil {
			return links, err
		}
	}
}
