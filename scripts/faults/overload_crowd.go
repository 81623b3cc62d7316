package main

import (
	"context"
	"fmt"
	"time"

	"github.com/skifflinks/skiff/internal/test/load"
	"github.com/skifflinks/skiff/internal/test/testbed"
)

// crowdRate brings 36,000 visitors in a flood, far more than a node with 1,024 descriptors holds.
const crowdRate = 3000

// crowding is one client that stands for all the visitors. They keep their connections, and none may be refused.
func crowding(ctx context.Context, target *testbed.Node, seen *outcomes) error {
	// The number of visitors ends it, so that the last are judged too.
	ctx = context.WithoutCancel(ctx)
	links := &load.Links{Destinations: load.NewDestinations(nil)}
	one := links.Creates(load.Order{Key: testbed.AdminKey, Limit: 1})
	if _, err := load.Run(ctx, target.URL(), one, load.Plan{Clients: 1}); err != nil {
		return err
	}
	plan := load.CrowdPlan{Visitors: int(crowdRate * floodLength.Seconds()), Rate: crowdRate, Patience: 3 * time.Second}
	got, err := load.Crowd(ctx, target.URL(), links.Visits(load.Hot), plan)
	// Only the median is shown, so it may stand for each.
	for range got.Requests {
		seen.add("302", got.P50)
	}
	if err == nil && got.Refused() > 0 {
		err = fmt.Errorf("%d of %d visitors were refused; %w", got.Refused(), plan.Visitors, got.FirstRefusal)
	}
	return err
}
