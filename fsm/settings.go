package fsm

import (
	"cmp"
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

// auditedEntries is how many entries of a change to the blocklist the audit trail names.
const auditedEntries = 5

func (a *applier) configure(command *pb.ChangeSettings) *pb.Result {
	next := proto.CloneOf(a.settings)
	var changes changes
	assign(&changes, "base_url", &next.BaseUrl, command.BaseUrl)
	assign(&changes, "default_lifetime_seconds", &next.DefaultLifetime, command.DefaultLifetime)
	assign(&changes, "max_lifetime_seconds", &next.MaxLifetime, command.MaxLifetime)
	assign(&changes, "edge_ttl_seconds", &next.EdgeTtl, command.EdgeTtl)
	assign(&changes, "purge_url", &next.PurgeUrl, command.PurgeUrl)
	assign(&changes, "click_detail_days", &next.ClickDetailDays, command.ClickDetailDays)
	assign(&changes, "audit_retention_days", &next.AuditRetentionDays, command.AuditRetentionDays)
	if command.CountClicks != nil {
		next.CountingOff = !*command.CountClicks
		changes.note("count_clicks", fmt.Sprint(*command.CountClicks))
	}
	if command.PurgeSecret != nil {
		next.PurgeSecret = *command.PurgeSecret
		changes.note("purge_secret", "changed")
	}
	assignWords(&changes, "reserved_words", &next.ReservedWords, command.ReservedWords)
	switch {
	case next.MaxLifetime != 0 && next.DefaultLifetime > next.MaxLifetime:
		return refuse(link.InvalidRequest,
			"default_lifetime_seconds would be above max_lifetime_seconds; change both together")
	case next.PurgeUrl != "" && next.PurgeSecret == "":
		return refuse(link.InvalidRequest, "purge_url needs a purge_secret to sign its calls; set both")
	}
	if refusal := cmp.Or(moveDefault(a.settings, next), a.checkBasePath(0, command.BaseUrl)); refusal != nil {
		return refusal
	}
	shortened := next.EdgeTtl < a.settings.EdgeTtl
	a.settings = next
	a.tx.PutSettings(next)
	a.audit(&pb.Event{Action: "settings.change", Detail: changes.String(), PurgeAll: shortened})
	return &pb.Result{}
}

func (a *applier) changeBlocklist(command *pb.ChangeBlocklist) *pb.Result {
	var changed []string
	for _, entry := range command.Entries {
		if entry != "" && a.tx.SetBlocked(entry, !command.Remove) {
			changed = append(changed, entry)
		}
	}
	count := uint64(len(changed))
	if count == 0 {
		return &pb.Result{}
	}
	event := &pb.Event{
		Action: "blocklist.add", Target: strings.Join(changed[:min(count, auditedEntries)], " "),
		Detail: fmt.Sprint("entries=", count), PurgeAll: true,
	}
	a.changeSettings(func(settings *pb.Settings) {
		if command.Remove {
			event.Action = "blocklist.remove"
			event.PurgeAll = false
			settings.BlocklistEntries -= count
		} else {
			settings.BlocklistEntries += count
		}
	})
	a.changedAll = true
	a.audit(event)
	return &pb.Result{Changed: count}
}
