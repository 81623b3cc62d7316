package grpcapi

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/link"
	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

func full[T any](item func() T) []T {
	items := make([]T, link.MaxBatchLinks)
	for i := range items {
		items[i] = item()
	}
	return items
}

func TestABatchIsAbridgedOnlyIfItDoesNotFit(t *testing.T) {
	made := &skiffv1.Link{Code: "code", ShortUrl: "https://sk.test/code", LongUrl: strings.Repeat("x", maxAnswerBytes-100)}
	reply := &skiffv1.BatchCreateLinksResponse{Results: []*skiffv1.BatchResult{{Link: made}}}
	made.LongUrl += strings.Repeat("x", maxAnswerBytes-proto.Size(reply))
	expect(t, "size at the limit", fit(reply), maxAnswerBytes)

	made.LongUrl += "x"
	fit(reply)
	expect(t, "bytes of long_url one past it", len(made.LongUrl), 0)
	expect(t, "short_url", made.ShortUrl, "https://sk.test/code")
}

func TestTheLargestAnswersToWritesFit(t *testing.T) {
	long := "x" + strings.Repeat("é", link.MaxURLBytes/2)
	code := strings.Repeat("𝄞", link.MaxCodeLength)
	for name, reply := range map[string]proto.Message{
		"a batch on a long host": &skiffv1.BatchCreateLinksResponse{Results: full(func() *skiffv1.BatchResult {
			return &skiffv1.BatchResult{Link: &skiffv1.Link{LongUrl: long, ShortUrl: long, Domain: long}}
		})},
		"a batch of errors": &skiffv1.BatchCreateLinksResponse{Results: full(func() *skiffv1.BatchResult {
			return &skiffv1.BatchResult{Message: long}
		})},
		"an import of long codes": &skiffv1.ImportLinksResponse{Results: full(func() *skiffv1.ImportResult {
			return &skiffv1.ImportResult{Code: code, ShortUrl: long}
		})},
		"an import of errors": &skiffv1.ImportLinksResponse{Results: full(func() *skiffv1.ImportResult {
			return &skiffv1.ImportResult{Message: long}
		})},
	} {
		expect(t, name+" fits", len(must(encode(reply))) <= maxAnswerBytes, true)
	}
}

func TestAReadStaysWholeForAClientThatTakesMore(t *testing.T) {
	long := strings.Repeat("x", 9000)
	reply := &skiffv1.ListDomainsResponse{Domains: full(func() *skiffv1.Domain { return &skiffv1.Domain{RootUrl: long} })}
	whole := proto.Size(reply)
	expect(t, "bytes sent", len(must(encode(reply))), whole)
}
