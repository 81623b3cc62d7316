package node_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	reflection "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

func TestGRPCKeepsWithinTheLimitsOfADefaultClient(t *testing.T) {
	m := startTrio(t)[2]
	conn := must(grpc.NewClient(m.GRPCAddr(), grpc.WithTransportCredentials(insecure.NewCredentials())))
	defer func() { _ = conn.Close() }()
	links, admin := skiffv1.NewLinkServiceClient(conn), skiffv1.NewAdminServiceClient(conn)
	ctx := metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+testbed.AdminKey)

	t.Run("each call counts once, even if it is not read", func(t *testing.T) {
		emptyItems := &skiffv1.BatchCreateLinksRequest{}
		emptyItems.ProtoReflect().SetUnknown(bytes.Repeat([]byte{0x0a, 0}, link.MaxBulkBodyBytes/2))
		if _, err := links.BatchCreateLinks(t.Context(), emptyItems); status.Code(err) != codes.Unauthenticated {
			t.Errorf("without a key: %v", err)
		}
		if _, err := links.BatchCreateLinks(ctx, emptyItems); status.Code(err) != codes.InvalidArgument {
			t.Errorf("with a key: %v", err)
		}
		must(links.GetIdentity(ctx, &skiffv1.GetIdentityRequest{}))
		m.awaitFigures(t, map[string]float64{
			`grpc_requests_total{code="Unauthenticated"`: 1, `grpc_requests_total{code="InvalidArgument"`: 1,
			`grpc_requests_total{code="OK"`: 1, `request_duration_seconds_count{handler="grpc"`: 3,
		})
	})

	t.Run("a batch of long destinations", func(t *testing.T) {
		destination := "https://a.test/" + strings.Repeat("x", 4150)
		drafts := slices.Repeat([]*skiffv1.CreateLinkRequest{{LongUrl: destination}}, link.MaxBatchLinks)
		var reply *skiffv1.BatchCreateLinksResponse
		// A busy machine may need more than one try.
		once := metadata.AppendToOutgoingContext(ctx, "idempotency-key", "long")
		check(t, testbed.Eventually(func() (err error) {
			reply, err = links.BatchCreateLinks(once, &skiffv1.BatchCreateLinksRequest{Links: drafts})
			return err
		}))
		last := must(links.GetLink(ctx, &skiffv1.GetLinkRequest{Code: reply.Results[len(drafts)-1].Link.Code}))
		if last.Link.LongUrl != destination {
			t.Errorf("the last link leads to %.40s", last.Link.LongUrl)
		}
	})

	t.Run("pages of long entries", func(t *testing.T) {
		var added []string
		for i := range 600 {
			added = append(added, fmt.Sprintf("bad.test/%03d%s", i, strings.Repeat("x", 8000)))
		}
		for entries := range slices.Chunk(added, 5) {
			must(admin.AddToBlocklist(ctx, &skiffv1.AddToBlocklistRequest{Entries: entries}))
		}

		var listed []string
		for request := (&skiffv1.ListBlocklistRequest{Limit: link.MaxPageSize}); listed == nil || request.Cursor != ""; {
			page := must(admin.ListBlocklist(ctx, request))
			listed = append(listed, page.Entries...)
			request.Cursor = page.NextCursor
		}
		if !slices.Equal(listed, added) {
			t.Errorf("the blocklist's pages have %d entries, which are not the %d added", len(listed), len(added))
		}

		var audited []string
		for request := (&skiffv1.ListAuditRequest{Limit: link.MaxPageSize}); audited == nil || request.Cursor != ""; {
			page := must(admin.ListAudit(ctx, request))
			for _, event := range page.Events {
				if event.Action == "blocklist.add" {
					audited = append(audited, strings.Fields(event.Target)...)
				}
			}
			request.Cursor = page.NextCursor
		}
		if slices.Sort(audited); !slices.Equal(audited, added) {
			t.Errorf("the audit's pages have %d entries, which are not the %d added", len(audited), len(added))
		}
	})

	t.Run("reflection needs no key", func(t *testing.T) {
		stream := must(reflection.NewServerReflectionClient(conn).ServerReflectionInfo(t.Context()))
		for _, symbol := range []string{"skiff.v1.LinkService", "skiff.v1.AdminService"} {
			question := &reflection.ServerReflectionRequest_FileContainingSymbol{FileContainingSymbol: symbol}
			check(t, stream.Send(&reflection.ServerReflectionRequest{MessageRequest: question}))
			if answer := must(stream.Recv()); answer.GetFileDescriptorResponse() == nil {
				t.Errorf("%s gave %v", symbol, answer)
			}
		}
	})
}
