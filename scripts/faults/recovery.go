package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

const absence = time.Minute

// onThreeNodes runs a stage with default settings but for webhooks, and without build flags on the released build.
func onThreeNodes(dir string, stage func(*testbed.Cluster) error, buildFlags ...string) (err error) {
	cluster := &testbed.Cluster{Binary: filepath.Join(dir, "skiff"), Dir: dir, Flags: reachLoopback}
	defer func() { err = errors.Join(err, cluster.Close()) }()
	if err := cmp.Or(os.Mkdir(dir, 0o700), testbed.Build(cluster.Binary, buildFlags...)); err != nil {
		return err
	}
	if err := cluster.Form(3); err != nil {
		return err
	}
	return stage(cluster)
}

func timeRecovery(cluster *testbed.Cluster, kills int) (err error) {
	pauses := make([]time.Duration, kills)
	for i := range pauses {
		if pauses[i], err = cluster.MeasureFailover(); err != nil {
			return err
		}
	}
	slices.Sort(pauses)
	fmt.Printf("Over %d leader kills, creates paused for %s at the median and %s at worst.\n",
		kills, pauses[kills/2].Round(time.Millisecond), pauses[kills-1].Round(time.Millisecond))
	return timeReturn(cluster)
}

func timeReturn(cluster *testbed.Cluster) error {
	leader, err := cluster.Leader()
	if err != nil {
		return err
	}
	away := cluster.Others(leader)[0]
	away.Kill()

	api := testbed.Client(leader)
	defer api.Close()
	ctx, cancel := context.WithTimeout(context.Background(), absence)
	defer cancel()
	missed := make([]int, 4)
	var creating sync.WaitGroup
	for i := range missed {
		creating.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
				if _, err := api.CreateLink(ctx, link.Draft{LongURL: "https://example.com/absent"}); err == nil {
					missed[i]++
				}
			}
		})
	}
	creating.Wait()

	began := time.Now()
	if err := cmp.Or(away.Start(), cluster.Settle()); err != nil {
		return err
	}
	fmt.Printf("A node that was away for %s, and missed %d links, was current %s after its process started.\n",
		absence, missed[0]+missed[1]+missed[2]+missed[3], time.Since(began).Round(time.Millisecond))
	return nil
}
