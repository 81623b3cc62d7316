package admission

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skifflinks/skiff/link"
)

// The tests that wait run on synctest's clock, so their times are exact.

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if math.Abs(got-want) > want/10 {
		t.Errorf("%s is %.4f, want %.4f", what, got, want)
	}
}

// flood keeps clients of some classes busy, and returns the cores that each class got.
func flood(c *Controller, classes ...Class) (cores [classCount]float64) {
	const length, clients = time.Minute, 8
	ctx, cancel := context.WithTimeout(context.Background(), length)
	defer cancel()
	var spent [classCount]atomic.Int64
	var working sync.WaitGroup
	for _, class := range classes {
		cost := time.Millisecond
		if class.isBulk() {
			cost = 10 * time.Millisecond
		}
		for range clients {
			working.Go(func() {
				for ctx.Err() == nil && c.Pace(ctx, class, cost) == nil {
					spent[class].Add(int64(cost))
				}
			})
		}
	}
	working.Wait()
	time.Sleep(2 * releaseInterval)
	for class := range cores {
		cores[class] = float64(spent[class].Load()) / float64(length)
	}
	return cores
}

func TestAClassAloneTakesTheWholeShare(t *testing.T) {
	for class := Read; class < classCount; class++ {
		synctest.Test(t, func(t *testing.T) {
			c := New(0)
			c.pacer.setShare(0.2)
			near(t, class.String(), flood(c, class)[class], 0.2)
		})
	}
}

func TestSmallWorkGoesFirstAndEveryClassKeepsItsFloor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const share = 0.2
		c := New(0)
		c.pacer.setShare(share)
		got := flood(c, Write, Background, BulkRead, BulkWrite)
		for _, class := range []Class{Background, BulkRead, BulkWrite} {
			near(t, class.String(), got[class], share*floorShares[class])
		}
		near(t, "what creates got", got[Write], share*5/8)
	})
}

func TestUrgentWorkNeverWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(1 << 20)
		c.pacer.setShare(0.01)
		if _, err := c.Admit(t.Context(), Work{Class: BulkWrite, Body: link.MaxBulkBodyBytes}); err != nil {
			t.Fatal(err)
		}
		began := time.Now()
		for range 100 {
			if _, err := c.Admit(t.Context(), Work{Class: Urgent, Body: link.MaxBodyBytes}); err != nil {
				t.Fatal(err)
			}
		}
		if waited := time.Since(began); waited != 0 {
			t.Errorf("takedowns waited %s", waited)
		}
	})
}

func TestARequestThatWaitsTooLongIsRefusedAndCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(1 << 30)
		c.pacer.setShare(0.01)
		batch := Work{Class: BulkWrite, Body: link.MaxBulkBodyBytes}
		var err error
		var began time.Time
		for i := 0; i < 5 && err == nil; i++ {
			began = time.Now()
			_, err = c.Admit(t.Context(), batch)
		}
		if link.ReasonOf(err) != link.Unavailable {
			t.Fatalf("got %v", err)
		}
		if waited := time.Since(began); waited != maxWait {
			t.Errorf("it waited %s", waited)
		}
		// The batch before it started on the floor.
		want := ClassStats{Class: BulkWrite, Delayed: 2, RefusedForCPU: 1, Waited: releaseInterval + maxWait}
		if got := c.Stats().Classes[BulkWrite]; got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
		time.Sleep(2 * releaseInterval)
	})
}

func TestWritesFollowTheBusiestPeerUntilItFallsSilent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(0)
		go c.Run(t.Context(), func(float64) { t.Error("a node without visitors announced a share") })
		const length = time.Minute
		var applied time.Duration
		for began := time.Now(); time.Since(began) < length; {
			c.LimitWrites("busy", 0.5)
			c.LimitWrites("busiest", 0.1)
			if err := c.Pace(t.Context(), Write, costOfRequest); err != nil {
				t.Fatal(err)
			}
			// Half of the log is another node's writes.
			c.Applied(2, 0)
			applied += 2 * costOfEntry
			if readBegan := time.Now(); c.Pace(t.Context(), BulkRead, time.Second) != nil || time.Since(readBegan) > 0 {
				t.Fatal("a read waited for another node")
			}
		}
		near(t, "what all writers cost the peer", float64(applied)/float64(length), 0.1)
		time.Sleep(peerShareLifetime + 2*meterInterval)
		if c.Stats().WritesPaced {
			t.Error("writes are still paced")
		}
	})
}

func TestLargeRequestsShareTheMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(2 * Report().memory())
		admit := func(work Work) *Ticket {
			t.Helper()
			ticket, err := c.Admit(t.Context(), work)
			if err != nil {
				t.Fatal(err)
			}
			return ticket
		}
		first, second := admit(Report()), admit(Report())
		if _, err := c.Admit(t.Context(), Page(link.MaxPageSize)); link.ReasonOf(err) != link.Unavailable {
			t.Errorf("beyond the budget got %v", err)
		}
		if got := c.Stats().Classes[BulkRead].RefusedForMemory; got != 1 {
			t.Errorf("%d refusals were counted", got)
		}
		admit(Work{Class: Write, Body: link.MaxURLBytes})

		time.AfterFunc(maxWait/2, func() { _ = first.Close() })
		third := admit(Report())
		second.Answered(1000)
		third.Answered(link.MaxBulkBodyBytes)
		if got, want := c.Stats().MemoryHeld, int64(2*(1000+link.MaxBulkBodyBytes)); got != want {
			t.Errorf("answers on their way hold %d bytes, want %d", got, want)
		}
		for _, ticket := range []*Ticket{second, third} {
			_ = ticket.Close()
		}
		// What is larger than the whole budget runs alone.
		admit(Work{Class: BulkWrite, Body: link.MaxBulkBodyBytes})
	})
}

func TestTheShareIsWhatVisitorsLeave(t *testing.T) {
	for name, test := range map[string]struct {
		sample
		want float64
	}{
		"no visitors":                  {sample{cores: 1, process: 1, work: 0.5}, 0},
		"a few visitors":               {sample{cores: 8, process: 8, visitors: 0.3, work: 4}, 0},
		"work at twice its cost":       {sample{cores: 1, process: 0.8, visitors: 0.4, work: 0.2}, 0.2},
		"beside a flood":               {sample{cores: 1, process: 0.8, visitors: 0.4, sorting: 0.2, work: 0.2}, 0.2},
		"several cores":                {sample{cores: 4, process: 3, visitors: 2, work: 1}, 1},
		"visitors want everything":     {sample{cores: 1, process: 1, visitors: 0.9, work: 0.1}, floor},
		"no work to learn from":        {sample{cores: 1, process: 1, visitors: 0.9}, floor},
		"CPU that nobody has paid for": {sample{cores: 1, process: 1, visitors: 0.6, work: 0.01}, floor / mostScale},
	} {
		var e estimator
		near(t, name, e.share(test.sample), test.want)
	}
}

func TestVisitorsStartThePaceAndTheirLeavingEndsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(0)
		var announced atomic.Int64
		go c.Run(t.Context(), func(float64) { announced.Add(1) })
		c.Visited(time.Hour)
		time.Sleep(meterInterval + time.Millisecond)
		if !c.Stats().Paced {
			t.Error("work is not paced beside visitors")
		}
		time.Sleep(meterInterval)
		if c.Stats().Paced {
			t.Error("work is paced without visitors")
		}
		if got := announced.Load(); got != 1 {
			t.Errorf("the share was announced %d times", got)
		}
	})
}
