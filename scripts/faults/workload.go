package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skifflinks/skiff/internal/testbed"
	"github.com/skifflinks/skiff/link"
)

const (
	// Each node has clients of its own, so one that hangs does not quieten the rest.
	writersPerNode, readersPerNode = 4, 3
	// thinkTime leaves two cores enough to run five nodes.
	thinkTime = 25 * time.Millisecond
	// raceWindow is how long all clients compete for one alias or one idempotency key.
	raceWindow = 60 * time.Millisecond
)

// workload sends requests and records them. It judges nothing.
type workload struct {
	history *history
	serial  atomic.Uint64

	mu    sync.Mutex
	codes []string
	// retries are creates with a key that got no clear answer.
	retries []operation
}

// drive keeps requests going to a node until it is retired.
func (w *workload) drive(target *member, seed uint64, clients *sync.WaitGroup) {
	for i := range writersPerNode + readersPerNode {
		random := rand.New(rand.NewPCG(seed, uint64(i)))
		clients.Go(func() {
			for !target.retired.Load() {
				time.Sleep(time.Duration(random.Int64N(int64(thinkTime))))
				switch {
				case i >= writersPerNode:
					w.perform(target, w.nextRead(random, i == writersPerNode))
				case random.IntN(20) == 0:
					w.performBatch(target, random)
				default:
					w.perform(target, w.nextWrite(random))
				}
			}
		})
	}
}

func (w *workload) window() int64 { return int64(w.history.now() / raceWindow) }

func (w *workload) nextWrite(random *rand.Rand) operation {
	serial := w.serial.Add(1)
	op := operation{Kind: kindCreate, URL: fmt.Sprint("https://example.com/", serial)}
	switch random.IntN(9) {
	case 0:
		op.Code, op.Alias = fmt.Sprint("race-", w.window()), true
	case 1:
		op.Code, op.Alias = fmt.Sprint("own-", serial), true
	case 2:
		op.Code, op.Alias, op.Key = fmt.Sprint("race-", w.window()), true, fmt.Sprint("key-", serial)
	case 3:
		op.Key = fmt.Sprint("key-", serial)
	case 4:
		op.Key = fmt.Sprint("shared-", w.window())
		op.URL = "https://example.com/" + op.Key
	case 5:
		w.mu.Lock()
		defer w.mu.Unlock()
		if last := len(w.retries) - 1; last >= 0 {
			op, w.retries = w.retries[last], w.retries[:last]
		}
	case 6, 7:
		// Readers ask for the same few links, so a takedown meets them in the cache.
		op = operation{Kind: []kind{kindDisable, kindDelete}[random.IntN(2)], Code: w.nextRead(random, false).Code}
	}
	return op
}

// nextRead with old set asks only for links that a node is likely to hold, so it never waits for a leader.
func (w *workload) nextRead(random *rand.Rand, old bool) operation {
	op := operation{Kind: kindVisit, Code: fmt.Sprint("race-", w.window()-random.Int64N(2))}
	if !old && random.IntN(3) == 0 {
		op.Kind = kindGet
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	switch count := len(w.codes); {
	case count == 0:
	case old:
		op.Code = w.codes[random.IntN(count/2+1)]
	case random.IntN(3) > 0:
		op.Code = w.codes[count-1-random.IntN(min(count, 4))]
	}
	return op
}

func (w *workload) perform(target *member, op operation) {
	asked, before := op, target.condition.Load()
	var answer testbed.Answer
	var err error
	op.Node, op.Start = target.Name, w.history.now()
	switch op.Kind {
	case kindCreate:
		answer, err = testbed.Create(target.URL(), link.Draft{LongURL: op.URL, Alias: op.Code}, keyHeader(op.Key)...)
	case kindGet:
		answer, err = testbed.Call(http.MethodGet, target.URL(), "/v1/links/"+op.Code, "")
		op.URL, op.Disabled = answer.Link().LongURL, answer.Link().Disabled
	case kindDisable:
		answer, err = testbed.Call(http.MethodPatch, target.URL(), "/v1/links/"+op.Code, `{"disabled": true}`)
	case kindDelete:
		answer, err = testbed.Call(http.MethodDelete, target.URL(), "/v1/links/"+op.Code, "")
	case kindVisit:
		answer, err = testbed.Visit(target.URL(), op.Code)
		op.URL = answer.Location()
	}
	op.End, op.Status, op.Message = w.history.now(), answer.Status, answer.Refusal().Message
	if err != nil {
		op.Message = err.Error()
	}
	if after := target.condition.Load(); before.running && after.stops == before.stops {
		op.HeldBefore = before.heldBefore
	}
	if op.created() {
		op.Code, op.Replayed = answer.Link().Code, answer.Header.Get("Idempotent-Replayed") == "true"
	}
	op.Unconfirmed = answer.Header.Get("Skiff-Unconfirmed")
	w.record(op)
	if op.Key != "" && op.undecided() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.retries = append(w.retries, asked)
	}
}

func (w *workload) record(op operation) {
	if w.history.record(op); op.created() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.codes = append(w.codes, op.Code)
	}
}

// performBatch records a batch as one create for each of its links.
func (w *workload) performBatch(target *member, random *rand.Rand) {
	var batch struct {
		Links []link.Draft `json:"links"`
	}
	for range 2 + random.IntN(4) {
		serial := w.serial.Add(1)
		alias := []string{"", fmt.Sprint("own-", serial), fmt.Sprint("race-", w.window())}[random.IntN(3)]
		batch.Links = append(batch.Links, link.Draft{LongURL: fmt.Sprint("https://example.com/", serial), Alias: alias})
	}
	body, _ := json.Marshal(batch)
	start := w.history.now()
	answer, _ := testbed.Call(http.MethodPost, target.URL(), "/v1/links/batch", string(body)) // no answer is status zero
	var reply struct{ Results []link.BatchResult }
	_ = json.Unmarshal([]byte(answer.Body), &reply) // a 200 without results is left for the checkers
	for i, draft := range batch.Links {
		op := operation{
			Kind: kindCreate, Node: target.Name, Start: start, End: w.history.now(), Code: draft.Alias, Alias: draft.Alias != "",
			URL: draft.LongURL, Status: answer.Status, Message: answer.Refusal().Message,
		}
		if i < len(reply.Results) && reply.Results[i].Link != nil {
			op.Status, op.Code = http.StatusCreated, reply.Results[i].Link.Code
		} else if i < len(reply.Results) {
			op.Status, op.Message = reply.Results[i].Reason.HTTPStatus(), reply.Results[i].Message
		}
		w.record(op)
	}
}

// keyHeader sends no header for no key: Go's client repeats a request that has one.
func keyHeader(key string) []string {
	if key == "" {
		return nil
	}
	return []string{"Idempotency-Key", key}
}

// readEverything visits each code that may exist, on one of the nodes.
func (w *workload) readEverything(members []*member) {
	codes := map[string]bool{}
	for _, op := range w.history.operations {
		if op.Kind == kindCreate && op.Code != "" {
			codes[op.Code] = true
		}
	}
	next := make(chan string)
	var readers sync.WaitGroup
	for i := range 4 * len(members) {
		readers.Go(func() {
			for code := range next {
				w.perform(members[i%len(members)], operation{Kind: kindVisit, Code: code, Final: true})
			}
		})
	}
	for code := range codes {
		next <- code
	}
	close(next)
	readers.Wait()
}
