package grpcapi

import (
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/link"
	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

const (
	// maxAnswerBytes is what a gRPC client accepts unless it is told otherwise.
	maxAnswerBytes = 4 << 20
	// abridgedMessageBytes is what is kept of an item's error message in an answer that is too large.
	abridgedMessageBytes = 200
)

// What the answer to a batch or an import gives up, a step at a time until it fits. The links are made by
// then, so the answer must arrive. The last step leaves under 2 KiB of each result: its code and its outcome.
var (
	batchAbridgements = []func(*skiffv1.BatchResult){
		func(result *skiffv1.BatchResult) {
			if made := result.Link; made != nil {
				made.LongUrl, made.Title, made.Tags = "", "", nil
			}
		},
		func(result *skiffv1.BatchResult) { result.Message = abridgeMessage(result.Message) },
		func(result *skiffv1.BatchResult) {
			if made := result.Link; made != nil {
				made.ShortUrl, made.Domain = "", ""
			}
		},
	}
	importAbridgements = []func(*skiffv1.ImportResult){
		func(result *skiffv1.ImportResult) { result.Message = abridgeMessage(result.Message) },
		func(result *skiffv1.ImportResult) { result.ShortUrl = "" },
	}
)

// fit brings a reply within maxAnswerBytes and returns its size, or refuses a read that has too large an answer.
func fit(reply proto.Message) (int, error) {
	size := proto.Size(reply)
	if size <= maxAnswerBytes {
		return size, nil
	}
	switch reply := reply.(type) {
	case *skiffv1.BatchCreateLinksResponse:
		return abridge(reply, reply.Results, batchAbridgements), nil
	case *skiffv1.ImportLinksResponse:
		return abridge(reply, reply.Results, importAbridgements), nil
	case *skiffv1.GetLinkStatsResponse:
		return 0, link.Errorf(link.TooLarge, "the statistics have %d bytes, and the limit over gRPC is %d; "+
			"use a larger bucket, or split the span with from and to into %d or more parts",
			size, maxAnswerBytes, size/maxAnswerBytes+1)
	default:
		return 0, link.Errorf(link.TooLarge, "the answer has %d bytes, and the limit over gRPC is %d; ask for it over REST",
			size, maxAnswerBytes)
	}
}

func abridge[Result any](reply proto.Message, results []Result, steps []func(Result)) (size int) {
	for _, step := range steps {
		for _, result := range results {
			step(result)
		}
		size = proto.Size(reply)
		if size <= maxAnswerBytes {
			break
		}
	}
	return size
}

func abridgeMessage(message string) string {
	if len(message) <= abridgedMessageBytes {
		return message
	}
	return strings.ToValidUTF8(message[:abridgedMessageBytes], "") + "…"
}

// fittingPage lists again with half the limit until a page fits, since only the service can make the shorter page's cursor.
func fittingPage[Page proto.Message](request pagedRequest, list func(link.Paging) (Page, error)) (Page, error) {
	paging := pagingOf(request)
	for {
		page, err := list(paging)
		if err != nil || paging.Limit <= 1 || proto.Size(page) <= maxAnswerBytes {
			return page, err
		}
		paging.Limit /= 2
	}
}
