package service

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"strings"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// History returns a page of the changes to a link, newest first. The last page ends with its creation.
func (s *Service) History(ctx context.Context, caller Caller, domain, code string, paging link.Paging) (link.HistoryPage, error) {
	page := link.HistoryPage{Revisions: []link.Revision{}}
	pages, err := newPager("history", paging)
	if err != nil {
		return page, err
	}
	err = s.read(ctx, caller, func(cat *catalog, view *store.View) error {
		stored, err := cat.find(view, caller, domain, code)
		if err != nil {
			return err
		}
		// A cursor is one above the next revision's number, and the creation has the number zero.
		above := uint32(min(cmp.Or(pages.number(), math.MaxUint32), uint64(stored.Revisions)+1))
		for bytesLeft := pageBytes; ; above-- {
			if len(page.Revisions) == pages.limit || bytesLeft < 0 {
				page.NextCursor = pages.cursorAtNumber(uint64(above))
				return nil
			}
			revision := view.Revision(stored.Position, above-1)
			if revision == nil {
				page.Revisions = append(page.Revisions, creationOf(stored))
				return nil
			}
			page.Revisions = append(page.Revisions, presentRevision(revision))
			bytesLeft -= revisionSize(page.Revisions[len(page.Revisions)-1])
		}
	})
	return page, err
}

// creationOf names no account, since the link may have moved, or come from another cluster.
func creationOf(stored *pb.Link) link.Revision {
	return link.Revision{Time: timeOf(stored.CreatedAt), By: stored.CreatedBy, Action: "create", Changes: []link.FieldChange{}}
}

func revisionSize(revision link.Revision) int {
	size := 400
	for _, change := range revision.Changes {
		size += len(change.From) + len(change.To) + 40
	}
	return size
}

func presentRevision(revision *pb.Revision) link.Revision {
	change := func(field string) link.FieldChange {
		return link.FieldChange{
			Field: strings.TrimSuffix(field, "_hash"), From: fieldText(revision.Before, field), To: fieldText(revision.After, field),
		}
	}
	return link.Revision{
		Time: timeOf(revision.Time), Account: revision.Actor.GetAccount(), By: revision.Actor.GetKey(), Action: revision.Action,
		Changes: mapSlice(revision.Fields, change),
	}
}

// fieldText spells a field as link.FieldChange says.
func fieldText(stored *pb.Link, name string) string {
	message := stored.ProtoReflect()
	field := message.Descriptor().Fields().ByName(protoreflect.Name(name))
	switch {
	case !message.Has(field) && field.Kind() != protoreflect.BoolKind:
		return ""
	case name == "rules":
		return jsonText(stored.ShownRules())
	case name == "tags":
		return jsonText(stored.Tags)
	case name == "moderation":
		return string(stored.Moderation.Word())
	case name == "starts_at" || name == "expires_at":
		return timeOf(message.Get(field).Int()).Format(time.RFC3339Nano)
	default:
		return message.Get(field).String()
	}
}

func jsonText[T any](list []T) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(list) // strings always encode
	return strings.TrimSpace(text.String())
}
