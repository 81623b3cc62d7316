package fsm

import (
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/format"
)

// keptRevisions is how much of a link's history is kept. It decides what is stored, so it changes only with the format level.
const keptRevisions = 1000

// revisedFields are those that a history follows, in the order in which it names them.
var revisedFields = []protoreflect.Name{
	"long_url", "rules", "title", "tags", "disabled", "moderation", "starts_at", "expires_at",
	"forward_query", "password_hash", "max_clicks", "account",
}

// revisionOf returns what differs between two versions of a link, or nil if nothing does.
func revisionOf(before, after *pb.Link) *pb.Revision {
	revision := &pb.Revision{Action: "change", Before: &pb.Link{}, After: &pb.Link{}}
	fields := before.ProtoReflect().Descriptor().Fields()
	for _, name := range revisedFields {
		field := fields.ByName(name)
		if !before.ProtoReflect().Get(field).Equal(after.ProtoReflect().Get(field)) {
			revision.Fields = append(revision.Fields, string(name))
			copyField(revision.Before, before, field)
			copyField(revision.After, after, field)
		}
	}
	if revision.Fields == nil {
		return nil
	}
	return revision
}

// copyField keeps a password's hash out of the history.
func copyField(to, from *pb.Link, field protoreflect.FieldDescriptor) {
	if from.ProtoReflect().Has(field) {
		to.ProtoReflect().Set(field, from.ProtoReflect().Get(field))
	}
	if to.PasswordHash != "" {
		to.PasswordHash = "set"
	}
}

// revise adds a revision, unless that is nil, to the history of a link that the caller then stores.
func (a *applier) revise(stored *pb.Link, revision *pb.Revision) {
	if revision == nil || !format.HistoryKept.In(a.settings) {
		return
	}
	a.notifyOfRevision(stored, revision)
	revision.Time = a.progress.Time
	revision.Actor = &pb.Actor{Account: a.actor.GetAccount(), Key: a.actor.GetKey()}
	stored.Revisions++
	a.tx.PutRevision(stored.Position, stored.Revisions, revision)
	if stored.Revisions > keptRevisions {
		a.tx.DeleteRevision(stored.Position, stored.Revisions-keptRevisions)
	}
}

func (a *applier) deleteHistory(stored *pb.Link) (deleted int) {
	kept := min(stored.Revisions, keptRevisions)
	for age := range kept {
		a.tx.DeleteRevision(stored.Position, stored.Revisions-age)
	}
	return int(kept)
}
