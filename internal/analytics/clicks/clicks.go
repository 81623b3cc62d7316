// Package clicks counts clicks in memory, and hands them to the cluster in
// batches that count once however often they are sent. Under pressure it first
// flushes less often, then drops the detail of new clicks, then the oldest clicks.
package clicks

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/observe/logging"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/format"
	"github.com/skifflinks/skiff/internal/visit/visitor"
	"github.com/skifflinks/skiff/link"
)

const (
	// A flush costs every node something for each link in it, however often that
	// was clicked. So the more cells there are, the longer they wait for more clicks.
	shortestWait = time.Second
	waitPerCell  = 200 * time.Microsecond
	longestWait  = 45 * time.Second
	tick         = 250 * time.Millisecond
	// stopPatience outlasts a change of leader.
	stopPatience = 3 * time.Second
)

// bounds hold a counter's memory to about 200 MB at worst.
type bounds struct {
	// The table is flushed at once with flushCells. The others are reached only if that falls behind.
	flushCells, detailCells, maxCells int64
	// The outbox fills while the cluster takes no writes.
	detailWeight, maxWeight int
}

var defaultBounds = bounds{flushCells: 600_000, detailCells: 750_000, maxCells: 900_000, detailWeight: 32 << 20, maxWeight: 128 << 20}

// Click is all that is known of one. It has no pointer.
type Click struct {
	Position uint64
	// Time is in Unix milliseconds.
	Time   int64
	Owner  uint32
	Traits visitor.Traits
	// Rule is as in link.Target.
	Rule uint8
	// The first ReferrerSize bytes of Referrer are a host.
	ReferrerSize uint8
	Referrer     [clickrows.MaxReferrerBytes]byte
}

// Listener hears of the clicks of some owners as they happen, even of those that are then shed. It must not wait.
type Listener interface {
	Listens(settings *pb.Settings, owner uint32) bool
	Hear(Click)
}

// Config is what a Counter needs.
type Config struct {
	Visitors *visitor.Reader
	// Settings returns the cluster's, which may be nil.
	Settings func() *pb.Settings
	// Listener may be nil.
	Listener Listener
	// VisitorKey is the same on every node. The key of each day's hashes is derived from it.
	VisitorKey []byte
	// Propose applies commands, or fails without saying whether it did.
	Propose func(context.Context, ...*pb.Command) (*pb.Outcome, error)
	// Unsent is what Close returned in the node's last run. It must be given only once.
	Unsent []*pb.CountClicks
	Now    func() time.Time
	Log    *slog.Logger
}

// Counter is safe for concurrent use.
type Counter struct {
	config Config
	bounds bounds
	table  *table
	outbox *outbox

	sightings *sightings

	stop    context.CancelFunc
	workers sync.WaitGroup

	flushed, shed, undetailed atomic.Uint64
}

// Stats count clicks, those of bots too.
type Stats struct {
	// Buffered are waiting now, Flushed have been stored and Shed are lost.
	Buffered, Flushed, Shed uint64
	// Undetailed lost their breakdowns.
	Undetailed uint64
}

// Start returns a Counter, which flushes in the background until it is closed.
func Start(config Config) *Counter { return start(config, defaultBounds) }

func start(config Config, within bounds) *Counter {
	config.Log = logging.Throttled(config.Log)
	ctx, stop := context.WithCancel(context.Background())
	c := &Counter{config: config, bounds: within, table: newTable(), outbox: newOutbox(config.Unsent), stop: stop}
	c.sightings = &sightings{visitors: config.Visitors, key: config.VisitorKey}
	c.workers.Go(func() { c.flushWhenDue(ctx) })
	c.workers.Go(func() { c.sendWhenFilled(ctx) })
	return c
}

// Count counts a request as a click on a link. It never waits for the cluster.
func (c *Counter) Count(request *fasthttp.RequestCtx, target *link.Target) {
	click := Click{
		Position: target.Position, Owner: target.Owner, Rule: target.Rule,
		Time: c.config.Now().UnixMilli(), Traits: c.config.Visitors.Traits(request),
	}
	referer := request.Request.Header.Referer()
	referrer := visitor.ReferrerHost(click.Referrer[:0], referer)
	click.ReferrerSize = uint8(len(referrer))
	settings := c.config.Settings()
	if c.config.Listener != nil && c.config.Listener.Listens(settings, click.Owner) {
		c.config.Listener.Hear(click)
	}

	// The minute is past hour zero, which is that of the bots.
	clicked := cell{position: click.Position, owner: click.Owner, minute: uint32(max(click.Time/60_000, 60))}
	switch cells, traits := c.table.cells.Load(), click.Traits; {
	case cells >= c.bounds.maxCells:
		c.shed.Add(1)
		return
	case traits.Kind != visitor.Person:
		clicked.minute, clicked.kind, referrer = 0, botCell, nil
	case cells >= c.bounds.detailCells:
		clicked.kind, referrer = undetailedCell, nil
		c.undetailed.Add(1)
	default:
		clicked.country, clicked.browser = traits.Country, traits.Browser
		clicked.platform = uint8(traits.OS)<<4 | uint8(traits.Device)
		if len(target.Rules) > 0 {
			clicked.route = target.Rule + 1
		}
		if len(referrer) == 0 && len(referer) > 0 {
			clicked.referrer = unnamed // it came from somewhere, and so is not direct
		}
	}
	// The visitor comes first here and in the outbox, so statistics never show a click without them.
	if clicked.kind != botCell && len(settings.GetVisitorAccounts()) > 0 {
		c.sightings.add(settings, request, clicked)
	}
	c.table.add(request.ConnID(), clicked, referrer)
}

// Stats returns the counts since the start.
func (c *Counter) Stats() Stats {
	_, waiting := c.outbox.size()
	return Stats{Buffered: c.table.clicks() + waiting, Flushed: c.flushed.Load(), Shed: c.shed.Load(), Undetailed: c.undetailed.Load()}
}

func (c *Counter) flushWhenDue(ctx context.Context) {
	for last := time.Now(); ; {
		select {
		case <-time.After(tick - time.Duration(time.Now().UnixNano())%tick): // on the beat of the node's other standing work
		case <-ctx.Done():
			return
		}
		cells := c.table.cells.Load()
		wait := min(shortestWait+time.Duration(cells)*waitPerCell, longestWait)
		if weight, _ := c.outbox.size(); weight > 0 {
			wait = longestWait
		}
		if cells >= c.bounds.flushCells || c.sightings.isHalfFull() || time.Since(last) >= wait {
			last = time.Now()
			c.flush()
		}
	}
}

func (c *Counter) flush() {
	sheets := c.table.take()
	for _, sketches := range c.sightings.take() {
		c.outbox.add(nil, sketches)
	}
	if len(sheets) == 0 {
		return
	}
	weight, _ := c.outbox.size()
	detailed := weight < c.bounds.detailWeight
	if !detailed {
		for _, taken := range sheets {
			c.undetailed.Add(taken.clicks)
		}
	}
	for _, pages := range pack(sheets, detailed, format.ClicksDescribed.In(c.config.Settings())) {
		c.outbox.add(pages, nil)
	}
	if shed := c.outbox.trim(c.bounds.maxWeight); shed > 0 {
		c.shed.Add(shed)
		c.config.Log.Warn("the oldest clicks are being dropped, since the cluster does not take them", "clicks", shed)
	}
}

func (c *Counter) sendWhenFilled(ctx context.Context) {
	for {
		var retry <-chan time.Time
		if !c.send(ctx, link.RequestTimeout) {
			retry = time.After(tick)
		}
		select {
		case <-retry:
		case <-c.outbox.filled:
		case <-ctx.Done():
			return
		}
	}
}

// send reports whether it has emptied the outbox. With one small batch under way at a time, creates keep most of the log.
func (c *Counter) send(ctx context.Context, patience time.Duration) bool {
	for command := c.outbox.first(); command != nil; command = c.outbox.first() {
		bounded, cancel := context.WithTimeout(ctx, patience)
		outcome, err := c.config.Propose(bounded, &pb.Command{Kind: &pb.Command_CountClicks{CountClicks: command}})
		if cancel(); err != nil || outcome.Results[0].GetRefusal() != nil {
			return false
		}
		c.flushed.Add(c.outbox.removeFirst())
	}
	return true
}

// Close sends all that has been counted, and returns what the cluster would not take.
func (c *Counter) Close() (unsent []*pb.CountClicks) {
	c.stop()
	c.workers.Wait()
	c.flush()
	c.send(context.Background(), stopPatience)
	return c.outbox.commands()
}
