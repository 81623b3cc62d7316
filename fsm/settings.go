package fsm

import (
	"cmp"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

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
	assign(&changes, "compatible_paths", &next.CompatiblePaths, command.CompatiblePaths)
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
	if refusal := cmp.Or(moveDefault(a.settings, next), a.checkBasePath(0, command.BaseUrl), a.checkCompatiblePaths(next)); refusal != nil {
		return refusal
	}
	shortened := next.EdgeTtl < a.settings.EdgeTtl
	a.settings = next
	a.tx.PutSettings(next)
	a.audit(&pb.Event{Action: "settings.change", Detail: changes.String(), PurgeAll: shortened})
	return &pb.Result{}
}
