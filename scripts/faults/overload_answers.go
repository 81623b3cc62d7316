package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

// The links whose pages and statistics are the largest answers that a node gives.
const (
	longTag     = "long"
	longPrefix  = "https://example.com/long/"
	longURLSize = 8000
	statsCode   = "flooded"
	// leastLongPage is under the three megabytes at which a node ends a page of large links early.
	leastLongPage = 2 << 20 / longURLSize
)

var (
	longURL      = longPrefix + strings.Repeat("a", longURLSize-len(longPrefix))
	longPagePath = fmt.Sprintf("/v1/links?tag=%s&limit=%d", longTag, link.MaxPageSize)

	statsTo   = time.Now().UTC().Truncate(time.Minute)
	statsFrom = statsTo.Add(-link.MaxStatsBuckets * time.Minute)
	statsPath = fmt.Sprintf("/v1/links/%s/stats?bucket=minute&from=%s&to=%s",
		statsCode, statsFrom.Format(time.RFC3339), statsTo.Format(time.RFC3339))
)

// storeLongLinks adds enough for a whole page.
func storeLongLinks(target *testbed.Node) error {
	const atOnce = 100
	api := testbed.Client(target)
	defer api.Close()
	drafts := slices.Repeat([]link.Draft{{LongURL: longURL, Tags: []string{longTag}}}, atOnce)
	for range link.MaxPageSize / atOnce {
		results, err := api.CreateLinks(context.Background(), drafts)
		if err != nil {
			return err
		}
		for _, result := range results {
			if result.Error != nil {
				return result.Error
			}
		}
	}
	return nil
}

func storeStatsLink(target *testbed.Node) error {
	answer, err := testbed.Create(target.URL(), link.Draft{LongURL: knownURL, Alias: statsCode})
	if err == nil && answer.Status != http.StatusCreated && answer.Refusal().Reason != link.AliasTaken {
		err = fmt.Errorf("the link for statistics was not made: %s", answer.Body)
	}
	return err
}

// containing checks a body by counting, since decoding megabytes would take the CPU that the flood needs.
func containing(text string, least, most int) func(body []byte) error {
	return func(body []byte) error {
		if count := bytes.Count(body, []byte(text)); count < least || count > most {
			return fmt.Errorf("an answer has %.40q %d times, want %d to %d: %.200s", text, count, least, most, body)
		}
		return nil
	}
}

func longPageRequest() *skiffv1.ListLinksRequest {
	return &skiffv1.ListLinksRequest{Tag: longTag, Limit: link.MaxPageSize}
}

func listLongLinks(ctx context.Context, conn *grpc.ClientConn) error {
	page, err := skiffv1.NewLinkServiceClient(conn).ListLinks(withKey(ctx), longPageRequest())
	if err != nil {
		return err
	}
	if len(page.Links) < leastLongPage {
		return fmt.Errorf("a page has %d links, want at least %d", len(page.Links), leastLongPage)
	}
	for _, listed := range page.Links {
		if listed.LongUrl != longURL {
			return fmt.Errorf("a page has a link to %.60q", listed.LongUrl)
		}
	}
	return nil
}

func getLongStats(ctx context.Context, conn *grpc.ClientConn) error {
	reply, err := skiffv1.NewLinkServiceClient(conn).GetLinkStats(withKey(ctx), &skiffv1.GetLinkStatsRequest{
		Code: statsCode, Bucket: "minute", From: statsFrom.Format(time.RFC3339), To: statsTo.Format(time.RFC3339),
	})
	if buckets := len(reply.GetStats().GetSeries()); err == nil && buckets != link.MaxStatsBuckets {
		err = fmt.Errorf("the statistics have %d buckets, want %d", buckets, link.MaxStatsBuckets)
	}
	return err
}
