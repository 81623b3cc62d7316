package fsm

import (
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

// Notice tells of a change to a link that has been applied. It is no part of the state.
type Notice struct {
	// Index, Time and Ordinal are those of the log entry and of the change within it. Every node gives the same.
	Index   uint64
	Time    int64
	Ordinal int
	// Node proposed the change.
	Node string
	// Type is that of a link.WebhookEvent, and Fields are those that changed.
	Type   string
	Fields []string
	// Link is as the change left it, or as it was before it was deleted. It has only its name, account, tags and destination.
	Link *pb.Link
}

// OnChange has listen told of the changes to links while any account has a webhook. It is called from Apply, and so
// must not wait. After a restart it may hear again of the last few.
func (m *Machine) OnChange(listen func([]Notice)) { m.listener.Store(&listen) }

func (a *applier) notify(eventType string, changed *pb.Link, fields []string) {
	if a.settings.Webhooks == 0 {
		return
	}
	notice := Notice{Index: a.progress.Index, Time: a.progress.Time, Node: a.proposer, Type: eventType, Fields: fields}
	if last := len(a.notices) - 1; last >= 0 && a.notices[last].Index == notice.Index {
		notice.Ordinal = a.notices[last].Ordinal + 1
	}
	notice.Link = &pb.Link{Domain: changed.Domain, Code: changed.Code, Account: changed.Account, Tags: changed.Tags, LongUrl: changed.LongUrl}
	a.notices = append(a.notices, notice)
}

func (a *applier) notifyOfRevision(changed *pb.Link, revision *pb.Revision) {
	eventType := link.EventUpdated
	if revision.Action == "delete" {
		eventType = link.EventDeleted
	} else if revision.After.GetModeration() == pb.Moderation_MODERATION_BLOCKED {
		eventType = link.EventBlocked
	}
	a.notify(eventType, changed, revision.Fields)
}
