package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

const (
	// Each node has clients of its own, so one that hangs does not quieten the rest.
	writersPerNode, readersPerNode = 4, 3
	// thinkTime leaves two cores enough to run two clusters.
	thinkTime = 60 * time.Millisecond
	// raceWindow is how long all clients compete for one alias or one idempotency key.
	raceWindow = 200 * time.Millisecond
	// secondDomain has the same aliases as the default one, with other destinations.
	secondDomain = "second.test"
	destinations = "https://example.com/"
)

// workload sends requests and records them. It judges nothing.
type workload struct {
	history *history
	serial  atomic.Uint64
	roster  roster
	// servers is nil in a run that has none.
	servers *servers
	// formed is set once secondDomain exists, and ended once the faults are over.
	formed, ended atomic.Bool
	// isAtLevel2 is set once the cluster is at format level 2.
	isAtLevel2 atomic.Bool
	// allowsEditable is set once the default domain does.
	allowsEditable atomic.Bool

	mu    sync.Mutex
	codes []string
	// hosts are those to ask for certificates.
	hosts []string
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

// contested returns the alias that clients competed for so many windows ago, on either domain.
func (w *workload) contested(random *rand.Rand, ago int64) string {
	alias := fmt.Sprint("race-", w.window()-ago)
	if random.IntN(2) == 0 && w.formed.Load() {
		return alias + "@" + secondDomain
	}
	return alias
}

func (w *workload) plainCreate() operation {
	return operation{Kind: kindCreate, URL: fmt.Sprint(destinations, w.serial.Add(1))}
}

func (w *workload) nextWrite(random *rand.Rand) operation {
	serial := w.serial.Add(1)
	op := operation{Kind: kindCreate, URL: fmt.Sprint(destinations, serial)}
	switch random.IntN(9) {
	case 0:
		op.Code, op.Alias = w.contested(random, 0), true
	case 1:
		op.Code, op.Alias = fmt.Sprint("own-", serial), true
	case 2:
		op.Code, op.Alias, op.Key = w.contested(random, 0), true, fmt.Sprint("key-", serial)
	case 3:
		op.Key = fmt.Sprint("key-", serial)
	case 4:
		op.Key = fmt.Sprint("shared-", w.window())
		op.URL = destinations + op.Key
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
	op := operation{Kind: kindVisit, Code: w.contested(random, random.Int64N(2))}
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

// perform sends one request for a plain link.
func (w *workload) perform(target *member, op operation) operation {
	asked, before := op, target.condition.Load()
	code, domain, _ := strings.Cut(op.Code, "@")
	path := "/v1/links/" + code + "?domain=" + domain
	op, answer := w.exchange(target, op, func(server string) (testbed.Answer, error) {
		switch op.Kind {
		case kindCreate:
			return testbed.Create(server, link.Draft{LongURL: op.URL, Alias: code, Domain: domain}, keyHeader(op.Key)...)
		case kindGet:
			return testbed.Call(http.MethodGet, server, path, "")
		case kindDisable:
			return testbed.Call(http.MethodPatch, server, path, `{"disabled": true}`)
		case kindDelete:
			return testbed.Call(http.MethodDelete, server, path, "")
		default:
			// Every other visit is a tool's, which counts apart.
			agent := []string{testbed.Browser, "curl/8"}[w.serial.Add(1)%2]
			return testbed.Send(http.MethodGet, server, "/"+code, "", "Host", domain, "User-Agent", agent)
		}
	})
	switch {
	case op.Kind == kindGet:
		op.URL, op.Disabled = answer.Link().LongURL, answer.Link().Disabled
	case op.Kind == kindVisit:
		op.URL = answer.Location()
	case op.created():
		op.Code, op.Replayed = codeOn(answer.Link().Code, domain), answer.Header.Get("Idempotent-Replayed") == "true"
	}
	saysNothingOfEarlierTries := op.Replayed || op.Key != "" && op.Status == http.StatusServiceUnavailable
	if wasDisturbed := target.condition.Load() != before; wasDisturbed && saysNothingOfEarlierTries {
		// Go's client repeats a request that has an Idempotency-Key by itself, if its connection breaks.
		unseen := asked
		unseen.Node, unseen.Start, unseen.End = op.Node, op.Start, op.End
		w.record(unseen)
	}
	w.record(op)
	if op.Key != "" && op.undecided() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.retries = append(w.retries, asked)
	}
	return op
}

// exchange makes a request, and fills in what every operation says of its answer.
func (w *workload) exchange(target *member, op operation, send func(server string) (testbed.Answer, error)) (operation, testbed.Answer) {
	before, dead := target.condition.Load(), !target.Running()
	op.Node, op.Start = target.Name, w.history.now()
	answer, err := deliver(target.URL(), send)
	op.End, op.Status, op.Unconfirmed = w.history.now(), answer.Status, answer.Header.Get("Skiff-Unconfirmed")
	if err != nil {
		op.Message = err.Error()
	} else if answer.Status >= http.StatusBadRequest {
		op.Message = answer.Refusal().Message
	}
	after := target.condition.Load()
	if before.running && after.stops == before.stops {
		op.HeldBefore = before.heldBefore
	}
	op.Unsent = dead && err != nil && after.started.Equal(before.started) && !target.Running()
	return op, answer
}

// deliver sends a request again after a 408. Go's client keeps connections that it dialled and did not need, a node
// gives up on those after link.ReadTimeout, and a request that crosses that farewell was never read.
func deliver(server string, send func(server string) (testbed.Answer, error)) (testbed.Answer, error) {
	const tries = 3
	for try := 1; ; try++ {
		answer, err := send(server)
		if answer.Status != http.StatusRequestTimeout || try == tries {
			return answer, err
		}
	}
}

func codeOn(code, domain string) string { return strings.TrimSuffix(code+"@"+domain, "@") }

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
		batch.Links = append(batch.Links, link.Draft{LongURL: fmt.Sprint(destinations, serial), Alias: alias})
	}
	body, _ := json.Marshal(batch)
	start := w.history.now()
	answer, _ := deliver(target.URL(), func(server string) (testbed.Answer, error) { // no answer is status zero
		return testbed.Call(http.MethodPost, server, "/v1/links/batch", string(body))
	})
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
	for _, op := range w.history.snapshot() {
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
