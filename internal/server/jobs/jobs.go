// Package jobs does the leader's periodic work. All that it has done is in the
// replicated state, so the next leader goes on where this one stopped.
package jobs

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/skifflinks/skiff/fsm"
	"github.com/skifflinks/skiff/internal/observe/logging"
	"github.com/skifflinks/skiff/internal/pb"
)

const (
	interval     = 250 * time.Millisecond
	longestPause = 30 * time.Second
)

// Cluster is what the jobs need of the cluster.
type Cluster interface {
	Leads() bool
	AgreedTime(context.Context) (time.Time, error)
	Propose(context.Context, ...*pb.Command) (*pb.Outcome, error)
	Confirm(ctx context.Context, index uint64) []string
}

// Callers is the periodic work on people, keys, webhooks and feeds.
type Callers interface {
	CheckPeople(context.Context) (more bool, err error)
	ReportKeyUse(context.Context) (more bool, err error)
	ResealWebhooks(context.Context) (hasSealed bool, err error)
	FollowFeeds(context.Context) (more bool, err error)
}

// Jobs run on every node. All but the report of used keys act only on the leader.
type Jobs struct {
	Cluster Cluster
	Machine *fsm.Machine
	Callers Callers
	// Certificates orders and renews them.
	Certificates func(context.Context) (more bool, err error)
	Now          func() time.Time
	Log          *slog.Logger
}

// Run returns when ctx has ended.
func (j Jobs) Run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { j.repeat(ctx, "sweeps are paused", j.onLeader(j.sweep)) })
	running.Go(func() { j.repeat(ctx, "the purge webhook fails, and will be tried again", j.onLeader(j.purge)) })
	running.Go(func() {
		j.repeat(ctx, "people cannot be checked with the identity provider, and keep their access", j.onLeader(j.Callers.CheckPeople))
	})
	running.Go(func() { j.repeat(ctx, "the use of keys is not recorded yet", j.Callers.ReportKeyUse) })
	running.Go(func() {
		j.repeat(ctx, "webhooks are not sealed with the first secret yet", j.onLeader(j.reseal))
	})
	running.Go(func() { j.repeat(ctx, "the blocklist's feeds are not updated", j.onLeader(j.Callers.FollowFeeds)) })
	running.Go(func() { j.repeat(ctx, "certificates are not ordered", j.onLeader(j.Certificates)) })
	running.Wait()
}

type job func(context.Context) (more bool, err error)

func (j Jobs) onLeader(run job) job {
	return func(ctx context.Context) (bool, error) {
		if !j.Cluster.Leads() {
			return false, nil
		}
		return run(ctx)
	}
}

// repeat runs a job again at once while it has more to do, and ever less often while it fails.
func (j Jobs) repeat(ctx context.Context, failure string, run job) {
	log := logging.Throttled(j.Log)
	for pause := interval; ; {
		select {
		// Waking on the beat of the node's other standing work costs an idle node nothing more.
		case <-time.After(pause - time.Duration(time.Now().UnixNano())%interval):
		case <-ctx.Done():
			return
		}
		switch more, err := run(ctx); {
		case err != nil && ctx.Err() == nil:
			log.Warn(failure, "error", err)
			pause = min(max(2*pause, interval), longestPause)
		case more:
			pause = 0
		default:
			pause = interval
		}
	}
}

func (j Jobs) reseal(ctx context.Context) (more bool, err error) {
	hasSealed, err := j.Callers.ResealWebhooks(ctx)
	if hasSealed {
		j.Log.Info("sealed the webhooks with the first secret")
	}
	return false, err
}

// sweep waits until some is overdue, so that each command has a minute's worth to do.
func (j Jobs) sweep(ctx context.Context) (more bool, err error) {
	if due, err := j.Machine.SweepIsDue(j.Now().Add(-time.Minute)); !due || err != nil {
		return false, err
	}
	now, err := j.Cluster.AgreedTime(ctx)
	if err == nil {
		_, err = j.Cluster.Propose(ctx, &pb.Command{Kind: &pb.Command_Sweep{Sweep: &pb.Sweep{Now: now.UnixMilli()}}})
	}
	return true, err
}
