package grpcapi

import (
	"bytes"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/link"
	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

// repeat returns count fields with one number and one content.
func repeat(count int, number protowire.Number, content []byte) []byte {
	return bytes.Repeat(protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), content), count)
}

func TestDecodingStopsAtTheFirstFieldPastALimit(t *testing.T) {
	for name, c := range map[string]struct {
		into   proto.Message
		limit  int
		encode func(count int) []byte
	}{
		"links":           {&skiffv1.BatchCreateLinksRequest{}, link.MaxBatchLinks, func(n int) []byte { return repeat(n, 1, nil) }},
		"records":         {&skiffv1.ImportLinksRequest{}, link.MaxBatchLinks, func(n int) []byte { return repeat(n, 1, nil) }},
		"added entries":   {&skiffv1.AddToBlocklistRequest{}, link.MaxBlocklistEntries, func(n int) []byte { return repeat(n, 1, nil) }},
		"removed entries": {&skiffv1.RemoveFromBlocklistRequest{}, link.MaxBlocklistEntries, func(n int) []byte { return repeat(n, 1, nil) }},
		"tags":            {&skiffv1.CreateLinkRequest{}, link.MaxBodyItems, func(n int) []byte { return repeat(n, 5, nil) }},
		"tags of each link": {&skiffv1.BatchCreateLinksRequest{}, link.MaxBodyItems/1000 - 1,
			func(n int) []byte { return repeat(1000, 1, repeat(n, 5, nil)) }},
		"paths of merged masks": {&skiffv1.UpdateLinkRequest{}, link.MaxBodyItems / 2,
			func(n int) []byte { return repeat(n, 3, repeat(2, 1, nil)) }},
		"repeats of one field": {&skiffv1.CreateLinkRequest{}, maxOtherFields, func(n int) []byte { return repeat(n, 3, nil) }},
		"unknown fields":       {&skiffv1.CreateLinkRequest{}, maxOtherFields, func(n int) []byte { return repeat(n, 99, nil) }},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, "one past the limit", link.ReasonOf(decode(c.encode(c.limit+1), c.into)), link.TooLarge)
			expect(t, "bytes decoded of that", proto.Size(c.into), 0)
			expect(t, "at the limit", decode(c.encode(c.limit), c.into), nil)
		})
	}
}

func TestUnknownFieldsAreDropped(t *testing.T) {
	var request skiffv1.CreateLinkRequest
	check(t, decode(append(repeat(1, 99, []byte("newer")), repeat(1, 1, []byte("a.test"))...), &request))
	expect(t, "only the known field is kept", proto.Equal(&request, &skiffv1.CreateLinkRequest{LongUrl: "a.test"}), true)
}

func TestMalformedMessagesAreRefused(t *testing.T) {
	for name, encoded := range map[string][]byte{
		"half a tag":        {0x80},
		"a cut field":       {0x0a, 5, 'a'},
		"a cut inner field": repeat(1, 3, []byte{0x08}),
		"bad UTF-8":         repeat(1, 1, []byte{0xff}),
		"nested groups":     []byte(strings.Repeat("\x7b", 2000) + strings.Repeat("\x7c", 2000)),
	} {
		expect(t, name, status.Code(decode(encoded, &skiffv1.CreateLinkRequest{})), codes.Internal)
	}
}
