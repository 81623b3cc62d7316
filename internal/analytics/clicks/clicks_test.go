package clicks

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/visit/visitor"
	"github.com/skifflinks/skiff/link"
)

const firefox = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"

// receiver takes batches as the state machine does, and can lose them or their answers.
type receiver struct {
	mu               sync.Mutex
	losesAnswers     bool
	stream, sequence uint64
	totals           map[uint64]clickrows.Totals
	facets           [clickrows.Facets]uint64
	outOfOrder       int
	// settings are the cluster's, and by default of format 1.
	settings *pb.Settings
	sketches []*pb.VisitorSketch
}

func (r *receiver) propose(_ context.Context, commands ...*pb.Command) (*pb.Outcome, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if batch := commands[0].GetCountClicks(); batch.Stream != r.stream || batch.Sequence > r.sequence {
		r.stream, r.sequence = batch.Stream, batch.Sequence
		r.apply(batch.Pages)
		r.sketches = append(r.sketches, batch.Visitors...)
	}
	if r.losesAnswers {
		return nil, errors.New("no answer")
	}
	return &pb.Outcome{Results: []*pb.Result{{}}}, nil
}

func (r *receiver) apply(pages []*pb.ClickPage) {
	for i, page := range pages {
		if i > 0 && pages[i-1].Page >= page.Page || !slices.IsSortedFunc(page.Hours, func(a, b *pb.ClickHour) int { return int(a.Hour) - int(b.Hour) }) {
			r.outOfOrder++
		}
		for slot, body := range clickrows.Row(page.Totals).Entries() {
			position := page.Page*clickrows.PageLinks + uint64(slot)
			r.totals[position] = r.totals[position].Plus(clickrows.ReadTotals(body))
		}
		for _, hour := range page.Hours {
			for _, body := range clickrows.Row(hour.Row).Entries() {
				for item := range clickrows.Hour(body).Items() {
					r.facets[item.Facet()] += item.Clicks
				}
			}
		}
	}
}

func newReceiver() *receiver { return &receiver{totals: map[uint64]clickrows.Totals{}} }

func (r *receiver) config(t *testing.T, unsent []*pb.CountClicks) Config {
	visitors, err := visitor.NewReader(visitor.Config{ClientIPHeader: "X-Forwarded-For"})
	if err != nil {
		t.Fatal(err)
	}
	return Config{
		Visitors: visitors, Settings: func() *pb.Settings { return r.settings }, VisitorKey: []byte("key"),
		Propose: r.propose, Unsent: unsent, Now: time.Now, Log: slog.New(slog.DiscardHandler),
	}
}

// idle is a counter that flushes only when it is told to.
func (r *receiver) idle(t *testing.T, within bounds) *Counter {
	c := start(r.config(t, nil), within)
	c.stop()
	c.workers.Wait()
	return c
}

func click(c *Counter, position uint64, agent, referrer string) {
	var request fasthttp.RequestCtx
	request.Request.Header.SetUserAgent(agent)
	request.Request.Header.SetReferer(referrer)
	c.Count(&request, &link.Target{Position: position})
}

func TestEveryClickArrivesOnceAndInOrder(t *testing.T) {
	const visitors, each = 4, 3000
	r := newReceiver()
	c := Start(r.config(t, nil))
	spread := func(i int) uint64 { return uint64(i%1000) * uint64(i%1000) * 7919 }
	var clicking sync.WaitGroup
	for v := range visitors {
		clicking.Go(func() {
			for i := range each {
				click(c, spread(i), []string{firefox, "Twitterbot/1.0"}[v%2], fmt.Sprintf("https://r%d.test/page", i%3))
			}
		})
	}
	clicking.Wait()
	if unsent, stats := c.Close(), c.Stats(); unsent != nil || stats != (Stats{Flushed: visitors * each}) || r.outOfOrder > 0 {
		t.Errorf("%d batches unsent, %d pages out of order, %+v", len(unsent), r.outOfOrder, stats)
	}
	for i := range 1000 {
		if got := r.totals[spread(i)]; got != (clickrows.Totals{Clicks: 6, Bots: 6}) {
			t.Fatalf("link %d has %+v", i, got)
		}
	}
	if people := uint64(visitors * each / 2); r.facets != [...]uint64{people, people, people, people, 0, people, 0} {
		t.Errorf("the facets have %v clicks, want %d each", r.facets, people)
	}
}

// The release of format 1 would misread these, and write the result back.
func TestSystemsRulesAndTheLatestClickWaitForLevel2(t *testing.T) {
	for level, want := range map[uint32]uint64{1: 0, 2: 1} {
		r := newReceiver()
		r.settings = &pb.Settings{FormatLevel: level}
		c := r.idle(t, defaultBounds)
		var request fasthttp.RequestCtx
		request.Request.Header.SetUserAgent(firefox)
		c.Count(&request, &link.Target{Position: 1, Rules: []byte{1}, Rule: link.MaxRules})
		c.flush()
		page := c.outbox.first().Pages[0]
		if totals, hours := clickrows.Row(page.Totals).TotalsLevel(), clickrows.Row(page.Hours[0].Row).HoursLevel(); totals != level || hours != level {
			t.Errorf("at level %d, the totals need %d and the hours %d", level, totals, hours)
		}
		c.Close()
		if r.facets[clickrows.OS] != want || r.facets[clickrows.Rule] != want || r.facets[clickrows.Browser] != 1 {
			t.Errorf("at level %d, the facets have %v", level, r.facets)
		}
	}
}

func TestWhatAStopCouldNotSendCountsOnceAfterTheNextStart(t *testing.T) {
	r := newReceiver()
	r.losesAnswers = true
	c := r.idle(t, defaultBounds)
	click(c, 1, firefox, "")
	c.flush()
	click(c, 1, firefox, "")
	unsent := c.Close()
	if len(unsent) != 2 || r.totals[1].Clicks != 1 {
		t.Fatalf("%d batches are unsent and %d clicks applied, want 2 and 1", len(unsent), r.totals[1].Clicks)
	}
	r.losesAnswers = false
	c = Start(r.config(t, unsent))
	click(c, 1, firefox, "")
	if c.Close(); r.totals[1].Clicks != 3 {
		t.Errorf("got %d clicks, want 3", r.totals[1].Clicks)
	}
}

func TestATableThatIsNotFlushedShedsDetailAndThenClicks(t *testing.T) {
	const clicks = 20_000
	r := newReceiver()
	within := defaultBounds
	within.detailCells, within.maxCells = 6400, 9600
	c := r.idle(t, within)
	for i := range clicks {
		click(c, uint64(i), fmt.Sprint(firefox, i), fmt.Sprintf("https://r%d.test/", i))
	}
	if hosts := len(c.table.shards[0].referrers); hosts != maxReferrers {
		t.Errorf("the shard knows %d hosts", hosts)
	}
	c.Close()
	if stats := c.Stats(); stats != (Stats{Flushed: 9600, Shed: clicks - 9600, Undetailed: 3200}) || r.facets[clickrows.Minute] != 9600 || r.facets[clickrows.Device] != 6400 {
		t.Errorf("got %+v and facets of %v", stats, r.facets)
	}
}

func TestAFullOutboxShedsDetailAndThenTheOldest(t *testing.T) {
	const flushes = 100
	r := newReceiver()
	within := defaultBounds
	within.detailWeight, within.maxWeight = 10*rowWeight, 40*rowWeight
	c := r.idle(t, within)
	for i := range flushes {
		click(c, uint64(i), firefox, "")
		c.flush()
	}
	weight, _ := c.outbox.size()
	c.Close()
	stats := c.Stats()
	if weight > within.maxWeight || stats.Shed == 0 || stats.Flushed+stats.Shed != flushes || stats.Flushed != uint64(len(r.totals)) {
		t.Errorf("the outbox weighed %d, and then %+v", weight, stats)
	}
	// The first batch stays since it may have been applied, and it alone is old enough to have its detail.
	if r.totals[1].Clicks != 0 || r.totals[flushes-1].Clicks != 1 || r.facets[clickrows.Device] != 1 {
		t.Errorf("kept %v, with facets of %v", r.totals, r.facets)
	}
}
