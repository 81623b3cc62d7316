package rest

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/transfer/exporter"
	"github.com/skifflinks/skiff/link"
)

func answerCSV(c call, name string, rows [][]string) error {
	header := &c.http.Response.Header
	header.SetContentType("text/csv; charset=utf-8")
	header.Set(fasthttp.HeaderContentDisposition, `attachment; filename="`+name+`"`)
	header.Set(fasthttp.HeaderCacheControl, Uncached)
	header.Set(fasthttp.HeaderXContentTypeOptions, "nosniff")
	return csv.NewWriter(c.http).WriteAll(rows)
}

// seriesTable gives times in the zone of the statistics, so that a day's row starts with its own date.
func seriesTable(series []link.Bucket, zone *time.Location) [][]string {
	rows := [][]string{{"t", "clicks", "top_referrers"}}
	for _, bucket := range series {
		referrers := make([]string, len(bucket.TopReferrers))
		for i, share := range bucket.TopReferrers {
			// Each name is made inert, since people split such a column into cells.
			referrers[i] = fmt.Sprintf("%s (%d)", exporter.Cell(share.Name), share.Clicks)
		}
		rows = append(rows, []string{bucket.Start.In(zone).Format(time.RFC3339), strconv.FormatInt(bucket.Clicks, 10), strings.Join(referrers, ", ")})
	}
	return rows
}

// breakdownTable has every figure of a span in three columns, so that a spreadsheet can filter or pivot on the first.
func breakdownTable(stats link.Stats, zone *time.Location) [][]string {
	rows := [][]string{{"breakdown", "name", "count"}}
	add := func(breakdown, name string, count int64) {
		rows = append(rows, []string{breakdown, exporter.Cell(name), strconv.FormatInt(count, 10)})
	}
	for _, bucket := range stats.Series {
		add(stats.Bucket, bucket.Start.In(zone).Format(time.RFC3339), bucket.Clicks)
	}
	for _, breakdown := range []struct {
		name   string
		shares []link.Share
	}{
		{"referrer", stats.Referrers}, {"country", stats.Countries}, {"device", stats.Devices},
		{"os", stats.OS}, {"browser", stats.Browsers}, {"rule", stats.Rules},
	} {
		for _, share := range breakdown.shares {
			add(breakdown.name, share.Name, share.Clicks)
		}
	}
	for _, day := range stats.Visitors {
		add("visitors", day.Date, day.Visitors)
	}
	return rows
}

func topTable(links []link.Link) [][]string {
	rows := [][]string{{"clicks", "short_url", "long_url", "title", "tags", "account"}}
	for _, l := range links {
		rows = append(rows, []string{
			strconv.FormatInt(cmp.Or(l.ClicksInSpan, l.ClicksTotal), 10), exporter.Cell(l.ShortURL), exporter.Cell(l.LongURL),
			exporter.Cell(l.Title), exporter.Cell(strings.Join(l.Tags, ", ")), exporter.Cell(l.Account),
		})
	}
	return rows
}
