package node

import (
	"fmt"

	"github.com/skifflinks/skiff/internal/auth/clustersecret"
	"github.com/skifflinks/skiff/internal/events"
	"github.com/skifflinks/skiff/internal/events/spool"
	"github.com/skifflinks/skiff/internal/observe/linelog"
	"github.com/skifflinks/skiff/internal/observe/metrics"
	"github.com/skifflinks/skiff/internal/storage/datadir"
)

func (n *Node) openClickLog() (err error) {
	if n.config.ClickLog == "" {
		return nil
	}
	if n.clickLog, err = linelog.Open("click log", n.config.ClickLog); err != nil {
		return fmt.Errorf("--click-log: %w", err)
	}
	return nil
}

func (n *Node) startEvents(secrets clustersecret.Ring) *events.Hub {
	networks, _ := parseNetworks("--webhook-networks", n.config.WebhookNetworks) // Check has read them
	hub := events.Start(events.Config{
		Machine: n.machine, Seals: secrets, Node: n.cluster.NodeID,
		IsCurrent: func() bool { return n.cluster.CaughtUp() && n.cluster.Damage() == nil },
		SpoolDir:  n.dir.Path(datadir.SpoolDir), Networks: networks,
		// A receiver that is down must not take the room that the node needs to go on with writes.
		SpoolBounds: spool.Bounds{Bytes: int64(n.config.SpoolSize), Reserve: 2 * n.config.MinFreeDisk},
		ClickLog:    n.clickLog, Now: n.config.Now, Log: n.log,
	})
	n.onClose(hub.Close)
	n.cluster.ServeSpools(hub.Report)
	return hub
}

func (n *Node) reportEvents(r metrics.Report, hub *events.Hub) {
	for _, spool := range hub.Report("").Spools {
		webhook := metrics.Label{Name: "webhook", Value: spool.Webhook}
		r.Gauge("webhook_backlog_events", "Events that wait in this node's spool.", float64(spool.Backlog), webhook)
		r.Counter("webhook_dropped_total", "Events that this node lost to a full spool or a failing disk.", uint64(spool.Dropped), webhook)
	}
	if n.clickLog != nil {
		r.Counter("click_log_dropped_total", "Clicks that the click log lacks, since the disk or the node fell behind.", hub.Unlogged())
	}
}
