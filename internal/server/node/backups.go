package node

import (
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/skifflinks/skiff/internal/observe/metrics"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/server/backups"
	"github.com/skifflinks/skiff/internal/storage/backup"
	"github.com/skifflinks/skiff/internal/storage/backupstore"
)

// BackupConfig holds the flags for scheduled backups. There are none if To is empty.
type BackupConfig struct {
	To       string
	Interval time.Duration
	Keep     int
	S3       backupstore.S3Options
}

func defaultBackupConfig() BackupConfig { return BackupConfig{Interval: 24 * time.Hour, Keep: 7} }

// check reaches for neither the store nor its credentials, since a node must redirect without them.
func (c BackupConfig) check() error {
	switch {
	case c.To == "":
		return nil
	case c.Interval < time.Second:
		return errors.New("--backup-interval must be 1s or more, such as 6h; leave out --backup-to for no backups")
	case c.Keep < 1:
		return fmt.Errorf("--backup-keep is %d; keep 1 or more", c.Keep)
	}
	if _, err := backupstore.New(c.To, c.S3); err != nil {
		return fmt.Errorf("--backup-to: %w", err)
	}
	return nil
}

func (n *Node) startBackups() error {
	config := n.config.Backups
	if config.To == "" {
		return nil
	}
	store, err := backupstore.New(config.To, config.S3)
	if err != nil {
		return err
	}
	schedule := backups.New(backups.Config{
		Store: store, Interval: config.Interval, Keep: config.Keep,
		Cluster: n.cluster, Admission: n.admission, Now: n.config.Now, Log: n.log,
		ClusterID: func() string { return n.machine.Settings().GetClusterId() },
		Write:     func(w io.Writer, confirmedAt time.Time) error { return backup.Write(w, n.store, confirmedAt) },
		StateSize: n.store.Size,
	})
	n.workers.Go(func() { schedule.Run(n.lifetime) })
	n.backups.Store(schedule)
	return nil
}

// describeBackups returns nil if the node has no schedule.
func (n *Node) describeBackups() *pb.BackupReport {
	schedule := n.backups.Load()
	if schedule == nil {
		return nil
	}
	config, status := n.config.Backups, schedule.Status()
	report := &pb.BackupReport{
		To: config.To, IntervalSeconds: int64(config.Interval.Seconds()), Keep: int32(config.Keep), Failing: status.Failing,
	}
	if !status.Last.IsZero() {
		report.LastAt = status.Last.UnixMilli()
	}
	return report
}

func (n *Node) reportBackups(r metrics.Report) {
	var status backups.Status
	var interval time.Duration
	if schedule := n.backups.Load(); schedule != nil {
		status = schedule.Status()
		interval = n.config.Backups.Interval
	}
	age := math.Inf(1)
	if !status.Last.IsZero() {
		age = max(n.config.Now().Sub(status.Last), 0).Seconds()
	}
	r.Gauge("backup_age_seconds", "Age of the newest scheduled backup that was read back; +Inf if none is known.", age)
	r.Gauge("backup_interval_seconds", "Time between scheduled backups; 0 if the node has no schedule.", interval.Seconds())
	r.Flag("backup_failing", "Whether the node's latest work on scheduled backups failed.", status.Failing)
	r.Counter("backup_failures_total", "Times that its work on scheduled backups failed.", status.Failures)
}
