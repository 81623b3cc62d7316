package main

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/skifflinks/skiff/internal/test/load"
	"github.com/skifflinks/skiff/internal/test/testbed"
)

// writers send creates in the background, and take a 503 for an answer. Until they stop, b.links is theirs.
type writers struct {
	progress load.Progress
	// stop waits for the answers that are owed. It may be called again.
	stop func() error
}

// writes counts requests.
type writes struct{ sent, made, shed int }

// startWriters returns when all clients have connected and begun. A batch of zero means single creates.
func (b *bench) startWriters(n *testbed.Node, batch int, plan load.Plan) (*writers, error) {
	ctx, cancel := context.WithCancel(b.ctx)
	ended := make(chan error, 1)
	w := &writers{stop: sync.OnceValue(func() error {
		cancel()
		return <-ended
	})}
	plan.Progress = &w.progress
	work := b.links.Creates(load.Order{Key: testbed.AdminKey, Batch: batch, MayShed: true})
	go func() {
		// The writers would have machines of their own, so they yield to the redirects' generator.
		runtime.LockOSThread()
		err := reniceThread(b.niceness)
		if err == nil {
			_, err = load.Run(ctx, n.URL(), work, plan)
		}
		ended <- err
		// A return would end the thread, and testbed.DieWithParent would then kill any node that it once started.
		select {}
	}()
	for w.progress.Sent.Load() == 0 {
		if len(ended) > 0 {
			return nil, cmp.Or(w.stop(), context.Cause(ctx))
		}
		time.Sleep(time.Millisecond)
	}
	return w, nil
}

// since returns the requests that came after an earlier count.
func (w *writers) since(before writes) writes {
	return writes{
		sent: int(w.progress.Sent.Load()) - before.sent,
		made: int(w.progress.Answered.Load()) - before.made,
		shed: int(w.progress.Shed.Load()) - before.shed,
	}
}
