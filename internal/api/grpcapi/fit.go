package grpcapi

import (
	"strings"

	"google.golang.org/protobuf/proto"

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
				made.LongUrl, made.Title, made.Tags, made.Rules = "", "", nil, nil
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

// fit brings the reply to a write within maxAnswerBytes, and returns its size. That to a read
// stays whole: a client that refuses it has lost nothing, and one may have raised its limit.
func fit(reply proto.Message) int {
	size := proto.Size(reply)
	if size <= maxAnswerBytes {
		return size
	}
	switch reply := reply.(type) {
	case *skiffv1.BatchCreateLinksResponse:
		return abridge(reply, reply.Results, batchAbridgements)
	case *skiffv1.ImportLinksResponse:
		return abridge(reply, reply.Results, importAbridgements)
	default:
		return size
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
