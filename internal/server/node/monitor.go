package node

import (
	"os"
	"time"

	"github.com/skifflinks/skiff/cluster"
	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/observe/metrics"
	"github.com/skifflinks/skiff/internal/search"
	"github.com/skifflinks/skiff/internal/server/jobs"
	"github.com/skifflinks/skiff/internal/storage/datadir"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/internal/version"
	"github.com/skifflinks/skiff/link"
)

// report gives the node's figures for one scrape. None of them waits for a leader.
func (n *Node) report(r metrics.Report, parts handlers) {
	r.Gauge("build_info", "Always 1; the labels name the node and its release.", 1,
		metrics.Label{Name: "node", Value: n.config.Name}, metrics.Label{Name: "version", Value: version.String()})
	r.Flag("ready", "Whether the node should be sent visitors.", n.Ready() == nil)
	n.reportOverload(r)
	if n.access != nil {
		r.Counter("access_log_dropped_total", "Lines of the access log that were lost to a slow or failing disk.", n.access.Dropped())
	}
	reportVisits(r, parts)
	n.reportEvents(r, parts.events)
	n.reportLinks(r, parts)
	n.reportJobs(r)
	n.reportBackups(r)
	n.reportDisk(r)
	n.reportCertificates(r)
	n.reportRaft(r)
}

func reportVisits(r metrics.Report, parts handlers) {
	misses, clicks := parts.resolver.Stats(), parts.clicks.Stats()
	r.Counter("cache_misses_total", "Paths that were looked up in the store.", misses.StoreReads)
	r.Counter("leader_lookups_total", "Paths that the store lacked, and that the leader was asked for.", misses.LeaderAsks)
	r.Gauge("clicks_buffered", "Clicks that wait in memory.", float64(clicks.Buffered))
	r.Counter("clicks_flushed_total", "Clicks of this node that the cluster has stored.", clicks.Flushed)
	r.Counter("clicks_shed_total", "Clicks that were dropped under pressure.", clicks.Shed)
	r.Counter("clicks_undetailed_total", "Clicks that lost their breakdown under pressure.", clicks.Undetailed)
}

func (n *Node) reportLinks(r metrics.Report, parts handlers) {
	r.Counter("links_created_total", "Links that the cluster has ever stored.", n.machine.Progress().LastPosition)
	space := parts.service.CodeSpace()
	r.Counter("codes_leased_total", "Codes that the cluster has leased to its nodes, in ranges.", space.Leased)
	r.Gauge("codes_held", "Codes that are left in this node's ranges.", float64(space.Held))
	r.Gauge("code_length", "Characters in a newly leased code.", float64(space.Length))
	r.Gauge("code_space_used_ratio", "Share of the codes of that length that are leased. At 0.3 codes get longer.", space.Used)
	r.Gauge("clicks_unsummed_links", "The oldest links, whose clicks from before the upgrade are not in their account's sum yet.",
		float64(min(n.machine.Progress().UnsummedPages*clickrows.PageLinks, n.machine.Progress().LastPosition)))
	if count, err := parts.service.FeedsWithProblems(); err == nil {
		r.Gauge("blocklist_feeds_behind", "Feeds whose last fetch failed, or is held back.", float64(count))
	}
	var unindexed uint64
	if n.store.Read(func(view *store.View) { unindexed = search.Unindexed(view) }) == nil {
		r.Gauge("search_unindexed_links", "The newest links, which this node's search index lacks.", float64(unindexed))
	}
}

func (n *Node) reportJobs(r metrics.Report) {
	backlog, err := jobs.BacklogOf(n.machine, n.config.Now())
	if err != nil {
		return
	}
	r.Gauge("purge_backlog_events", "Audit events that wait for the purge webhook.", float64(backlog.PurgeEvents))
	r.Gauge("purge_lag_seconds", "How long the oldest of those events has waited.", backlog.PurgeLag.Seconds())
	r.Flag("sweep_overdue", "Whether something has been due to be swept for over an hour.", backlog.SweepOverdue)
}

func (n *Node) reportDisk(r metrics.Report) {
	if free, err := n.store.FreeSpace(); err == nil {
		r.Gauge("disk_free_bytes", "Free space on the disk of the data directory.", float64(free))
	}
	r.Gauge("disk_min_free_bytes", "Free space below which the node only redirects.", float64(n.config.MinFreeDisk))
	r.Gauge("store_bytes", "Size of the node's links and statistics on disk.", float64(n.store.Size()))
	if log, err := os.Stat(n.dir.Path(datadir.RaftFile)); err == nil {
		r.Gauge("raft_log_bytes", "Size of the Raft log on disk.", float64(log.Size()))
	}
}

func (n *Node) reportCertificates(r metrics.Report) {
	for _, state := range n.autocerts.States() {
		if state.Status == link.CertificateFromFile {
			continue
		}
		host := metrics.Label{Name: "host", Value: state.Host}
		r.Flag("acme_certificate_due", "Whether a host waits for an automatic certificate, or for its renewal.",
			state.Status != link.CertificateCurrent, host)
		var expiry float64
		if state.ExpiresAt != nil {
			expiry = float64(state.ExpiresAt.Unix())
		}
		r.Gauge("acme_certificate_expiry_timestamp_seconds", "When a host's automatic certificate expires; 0 while it has none.", expiry, host)
	}
	if n.certs == nil {
		return
	}
	for _, state := range n.certs.States() {
		file := metrics.Label{Name: "file", Value: state.File}
		r.Gauge("certificate_expiry_timestamp_seconds", "When a certificate that is being served expires.", float64(state.Expires.Unix()), file)
		r.Flag("certificate_stale", "Whether its files have changed to something that cannot be served.", state.Stale, file)
	}
}

func (n *Node) reportRaft(r metrics.Report) {
	applied, vitals := n.machine.Applied(), n.cluster.Vitals(n.lifetime)
	r.Flag("raft_running", "Whether the node takes part in Raft. Without it, the node only redirects.", vitals.Running)
	r.Flag("raft_has_leader", "Whether the node knows of a leader.", vitals.HasLeader)
	r.Flag("raft_is_leader", "Whether the node is the leader.", len(vitals.Members) > 0)
	r.Counter("raft_leader_changes_total", "Times that the node saw another leader than the one before.", vitals.LeaderChanges)
	r.Gauge("raft_term", "The node's Raft term.", float64(vitals.Term))
	r.Gauge("raft_applied_index", "The last entry that the node has applied.", float64(applied))
	r.Gauge("raft_commit_index", "The last entry that the node knows to be committed.", float64(max(vitals.Committed, applied)))
	r.Gauge("cluster_members", "Members of the cluster, as far as the node knows.", float64(vitals.Size))
	r.Gauge("duplicate_nodes", "Nodes that run twice, from copies of one data directory.", float64(vitals.Duplicates))
	for task, fails := range map[string]bool{"members": vitals.TendingFails, "trim": vitals.TrimmingFails} {
		r.Flag("task_failing", "Whether a background task keeps failing.", fails, metrics.Label{Name: "task", Value: task})
	}
	n.reportMending(r, vitals)
	n.reportChecks(r, vitals)
	if len(vitals.Members) > 0 {
		r.Gauge("failure_tolerance", "Voters that may still fail without stopping writes. Only the leader reports it.", float64(vitals.FailureTolerance))
	}
	for _, member := range vitals.Members {
		labels := []metrics.Label{{Name: "member", Value: member.Name}, {Name: "member_id", Value: member.ID}}
		r.Flag("member_healthy", "Whether a member answers the leader and is up to date.", member.Healthy, labels...)
		if member.Reachable {
			r.Gauge("member_lag_entries", "Entries that a member lacked 0.7 seconds after the leader had applied them.", float64(member.Lag), labels...)
		}
	}
}

func (n *Node) reportMending(r metrics.Report, vitals cluster.Vitals) {
	r.Flag("damaged", "Whether the node knows its data to be damaged.", n.cluster.Damage() != nil)
	for _, step := range []cluster.MendStep{cluster.MendWaiting, cluster.MendCopying, cluster.MendRejoining, cluster.MendStuck} {
		r.Flag("mend_step", "The step that a damaged node is at.", vitals.MendStep == step, metrics.Label{Name: "step", Value: string(step)})
	}
	r.Counter("mends_total", "Times that the node has mended damage since it started.", vitals.Repairs)
}

func (n *Node) reportChecks(r metrics.Report, vitals cluster.Vitals) {
	r.Flag("states_differ", "Whether the leader finds different states, with no majority for one.", vitals.StatesDiffer)
	if n.config.CheckInterval == 0 {
		return
	}
	r.Gauge("check_interval_seconds", "The pause between checks.", n.config.CheckInterval.Seconds())
	for check, finished := range map[string]time.Time{"files": vitals.Scrubbed, "states": vitals.Compared} {
		r.Gauge("check_finished_timestamp_seconds", "When a check last reached its end, or else when the node started.",
			float64(finished.Unix()), metrics.Label{Name: "check", Value: check})
	}
}
