package main

import (
	"math/rand/v2"
	"net/http"
	"sync"
	"time"
)

const (
	// tourGap is kept whether or not earlier tours have ended, so slow spells weigh as much as quick ones.
	tourGap = 25 * time.Millisecond
	// tourPatience is how long a tour waits for one node before it tries the next.
	tourPatience = 2 * time.Second
)

// driveTours measures what a client that tries the next node sees, until the workload has ended.
func (w *workload) driveTours(seed uint64, clients *sync.WaitGroup) {
	clients.Go(func() {
		for random := rand.New(rand.NewPCG(seed, seed)); !w.ended.Load(); time.Sleep(tourGap) {
			if code := w.acknowledgedCode(random); code != "" {
				members := shuffled(random, w.roster.get())
				clients.Go(func() { w.tour(members, code, clients) })
			}
		}
	})
}

// acknowledgedCode returns one of the newest codes half of the time, and "" if there is none.
func (w *workload) acknowledgedCode(random *rand.Rand) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	count := len(w.codes)
	if count == 0 {
		return ""
	}
	return w.codes[count-1-random.IntN([]int{count, min(count, 20)}[random.IntN(2)])]
}

// tour asks each node once, until one serves the link.
func (w *workload) tour(members []*member, code string, clients *sync.WaitGroup) {
	op, stayedUp := operation{Kind: kindTour, Code: code, Start: w.history.now()}, w.roster.watch()
	for i := 0; i < len(members) && op.Status == 0; i++ {
		served := make(chan bool, 1)
		clients.Go(func() { served <- w.perform(members[i], operation{Kind: kindVisit, Code: code}).served() })
		select {
		case ok := <-served:
			if ok {
				op.Status = http.StatusOK
			}
		case <-time.After(tourPatience):
		}
	}
	op.End, op.Majority = w.history.now(), stayedUp()
	w.history.record(op)
}
