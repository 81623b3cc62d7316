package rest

import (
	"encoding/csv"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/transfer/exporter"
	"github.com/skifflinks/skiff/link"
)

func (a *API) stats(c call) error {
	format := c.query("format")
	if format != "" && format != "json" && format != "csv" {
		return link.Errorf(link.InvalidRequest, "the format %.20q is not known; use json or csv", format)
	}
	query := link.StatsQuery{From: c.query("from"), To: c.query("to"), Bucket: c.query("bucket"), TZ: c.query("tz")}
	stats, err := a.service.Stats(c.ctx, c.caller, c.query("domain"), c.params[0], query)
	if err != nil || format != "csv" {
		return answerList(c, &stats, "series", &stats.Series, err)
	}
	zone, err := time.LoadLocation(stats.TZ)
	if err != nil {
		return err
	}
	header := &c.http.Response.Header
	header.SetContentType("text/csv; charset=utf-8")
	header.Set(fasthttp.HeaderContentDisposition, `attachment; filename="clicks.csv"`)
	header.Set(fasthttp.HeaderCacheControl, Uncached)
	header.Set(fasthttp.HeaderXContentTypeOptions, "nosniff")
	return csv.NewWriter(c.http).WriteAll(seriesTable(stats.Series, zone))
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

func (a *API) topLinks(c call) error {
	limit, err := c.limit()
	if err != nil {
		return err
	}
	links, err := a.service.TopLinks(c.ctx, c.caller, c.query("account"), limit)
	return answer(c, link.Page{Links: links}, err)
}
