package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

const (
	// crowd is how many clients follow a link with a click limit at once.
	crowd    = 50
	formType = "application/x-www-form-urlencoded"
)

// scenario uses one feature, across all nodes.
type scenario struct {
	play func(*workload, *rand.Rand)
	// gap is the longest pause between two plays.
	gap time.Duration
}

func scenarios() []scenario {
	return []scenario{
		{(*workload).rushLimitedLink, 2 * time.Second},
		{(*workload).tryPasswords, 6 * time.Second}, // a password is slow to hash, on purpose
		{(*workload).startLater, time.Second},
		{(*workload).forwardQueries, time.Second},
		{(*workload).importTwice, time.Second},
		{(*workload).shareSignInLink, time.Second},
		{fromLevel2((*workload).rescueLink), time.Second},
		{(*workload).revokeKey, 3 * time.Second},
		{(*workload).stopLink, 6 * time.Second}, // the blocklist empties the caches, which other scenarios want full
		{fromLevel2((*workload).relabelLink), 4 * time.Second},
		{fromLevel2((*workload).dressDomain), 10 * time.Second},
		{fromLevel2((*workload).admitMember), 4 * time.Second},
		{fromLevel2((*workload).shortenAsOthers), 2 * time.Second},
		{(*workload).shakeHands, 2 * time.Second},
	}
}

// fromLevel2 leaves a play out until the cluster is at that format level.
func fromLevel2(play func(*workload, *rand.Rand)) func(*workload, *rand.Rand) {
	return func(w *workload, random *rand.Rand) {
		if w.isAtLevel2.Load() {
			play(w, random)
		}
	}
}

// driveFeatures keeps each scenario going until the workload has ended.
func (w *workload) driveFeatures(seed uint64, clients *sync.WaitGroup) {
	for i, s := range scenarios() {
		random := rand.New(rand.NewPCG(seed, uint64(i)))
		clients.Go(func() {
			for next := time.Now(); !w.ended.Load(); time.Sleep(thinkTime) {
				if time.Now().After(next) {
					s.play(w, random)
					next = time.Now().Add(time.Duration(random.Int64N(int64(s.gap))))
				}
			}
		})
	}
}

func (w *workload) anyMember(random *rand.Rand) *member {
	members := w.roster.get()
	return members[random.IntN(len(members))]
}

// spread runs so many clients at once, dealt over all the nodes.
func (w *workload) spread(count int, client func(i int, target *member)) {
	members, first := w.roster.get(), int(w.serial.Add(1))
	var clients sync.WaitGroup
	for i := range count {
		clients.Go(func() { client(i, members[(first+i)%len(members)]) })
	}
	clients.Wait()
}

// call sends a body to the API as the admin, and records the operation.
func (w *workload) call(target *member, op operation, method, path, body string) (operation, testbed.Answer) {
	op, answer := w.exchange(target, op, request(method, path, body))
	w.history.record(op)
	return op, answer
}

// offer creates a link with options, and returns "" unless that was acknowledged.
func (w *workload) offer(random *rand.Rand, with options, password string) (code string) {
	code = fmt.Sprint("offer-", w.serial.Add(1))
	draft := link.Draft{LongURL: destinations + code + "?a=1#top", Alias: code, MaxClicks: with.MaxClicks, ForwardQuery: with.ForwardQuery, Password: password}
	if with.Later {
		draft.StartsAt = time.Now().AddDate(0, 1, 0).Format(time.RFC3339)
	}
	if !w.offerDraft(w.anyMember(random), draft) {
		return ""
	}
	return code
}

// offerDraft reports whether a draft with an alias was acknowledged.
func (w *workload) offerDraft(target *member, draft link.Draft) bool {
	body, _ := json.Marshal(draft)
	with := options{MaxClicks: draft.MaxClicks, Later: draft.StartsAt != "", ForwardQuery: draft.ForwardQuery}
	op := operation{Kind: kindOffer, Code: draft.Alias, URL: draft.LongURL, Options: with, Password: draft.Password}
	op, _ = w.call(target, op, http.MethodPost, "/v1/links", string(body))
	return op.Status == http.StatusCreated
}

func (w *workload) follow(target *member, op operation) {
	method, form, agent := http.MethodGet, "", testbed.Browser
	if op.Password != "" {
		method, form = http.MethodPost, url.Values{"password": {op.Password}}.Encode()
	}
	if op.Crawler {
		agent = "facebookexternalhit/1.1"
	}
	op.Kind = kindFollow
	op, answer := w.exchange(target, op, func(server string) (testbed.Answer, error) {
		return testbed.Send(method, server, "/"+op.Code+op.Query, form, "User-Agent", agent, "Content-Type", formType)
	})
	op.URL, op.Revealed = answer.Location(), strings.Contains(answer.Location()+answer.Body, destinations)
	w.history.record(op)
}

func (w *workload) rushLimitedLink(random *rand.Rand) {
	if code := w.offer(random, options{MaxClicks: []int32{1, 1, 3, 10}[random.IntN(4)]}, ""); code != "" {
		w.follow(w.anyMember(random), operation{Code: code, Crawler: true})
		w.spread(crowd, func(_ int, target *member) { w.follow(target, operation{Code: code}) })
	}
}

func (w *workload) tryPasswords(random *rand.Rand) {
	const right = "open sesame"
	if code := w.offer(random, options{MaxClicks: random.Int32N(2)}, right); code != "" {
		tries := []string{right, "", "open sesame!", "", right, ""}
		w.spread(len(tries), func(i int, target *member) { w.follow(target, operation{Code: code, Password: tries[i]}) })
	}
}

func (w *workload) startLater(random *rand.Rand) {
	if code := w.offer(random, options{Later: true}, ""); code != "" {
		visit := func(_ int, target *member) { w.follow(target, operation{Code: code}) }
		w.spread(5, visit)
		w.call(w.anyMember(random), operation{Kind: kindStart, Code: code}, http.MethodPatch, "/v1/links/"+code, `{"starts_at": null}`)
		w.spread(5, visit)
	}
}

// forwardQueries sends each node several queries, so that one which stayed in a cache would show.
func (w *workload) forwardQueries(random *rand.Rand) {
	for _, forward := range []bool{true, false} {
		if code := w.offer(random, options{ForwardQuery: forward}, ""); code != "" {
			w.spread(10, func(i int, target *member) {
				w.follow(target, operation{Code: code, Query: fmt.Sprint("?Sales%20Area=", i)})
			})
		}
	}
}

// importTwice sends the same records to two nodes at once, and then again, as after an interruption.
func (w *workload) importTwice(random *rand.Rand) {
	tag := fmt.Sprint("import-", w.serial.Add(1))
	records := make([]link.Record, 4)
	for i := range records {
		name := fmt.Sprint(tag, ".", i)
		if records[i] = (link.Record{LongURL: destinations + name, Tags: []string{tag}, Code: name}); i%2 == 0 {
			records[i].Code, records[i].ImportID = "", name
		}
	}
	w.spread(2, func(_ int, target *member) { w.importRecords(target, records[:3]) })
	for _, code := range w.importRecords(w.anyMember(random), records) {
		w.follow(w.anyMember(random), operation{Code: code})
	}
	_ = w.export(w.anyMember(random), tag) // the history has the failure
}

// importRecords records one operation for each record, and returns the codes that were acknowledged.
func (w *workload) importRecords(target *member, records []link.Record) (codes []string) {
	body, _ := json.Marshal(struct {
		Records []link.Record `json:"records"`
	}{records})
	whole, answer := w.exchange(target, operation{Kind: kindImport}, func(server string) (testbed.Answer, error) {
		return testbed.Call(http.MethodPost, server, "/v1/import", string(body))
	})
	var reply struct{ Results []link.ImportResult }
	_ = json.Unmarshal([]byte(answer.Body), &reply) // a 200 without results is left for the checkers
	for i, record := range records {
		op := whole
		op.URL, op.Tag = record.LongURL, record.Tags[0]
		if i < len(reply.Results) && reply.Results[i].Error != nil {
			op.Status, op.Message = reply.Results[i].Reason.HTTPStatus(), reply.Results[i].Message
		} else if i < len(reply.Results) {
			op.Code, op.Replayed = reply.Results[i].Code, reply.Results[i].Outcome == link.ImportExists
			codes = append(codes, op.Code)
		}
		w.history.record(op)
	}
	return codes
}

// export records all the pages as one operation. With no tag it selects everything.
func (w *workload) export(target *member, tag string) error {
	query := url.Values{"tag": {tag}, "limit": {"3"}}
	if tag == "" {
		query = url.Values{"account": {link.AllAccounts}, "limit": {fmt.Sprint(link.MaxPageSize)}}
	}
	var rows []row
	op, _ := w.exchange(target, operation{Kind: kindExport, Tag: tag}, func(server string) (testbed.Answer, error) {
		for {
			answer, err := testbed.Call(http.MethodGet, server, "/v1/export?"+query.Encode(), "")
			var page link.RecordPage
			if err = cmp.Or(err, json.Unmarshal([]byte(answer.Body), &page)); err != nil {
				return testbed.Answer{}, err
			}
			for _, r := range page.Records {
				rows = append(rows, row{
					Code: codeOn(r.Code, r.Domain), URL: r.LongURL, Title: r.Title, Deleted: r.Deleted,
					ClicksUsed: r.ClicksUsed, Clicks: r.ClicksTotal + r.BotClicksTotal,
				})
			}
			if query.Set("cursor", page.NextCursor); page.NextCursor == "" {
				return answer, nil
			}
		}
	})
	op.Rows = rows
	if w.history.record(op); op.Status != http.StatusOK {
		return fmt.Errorf("an export got %d: %s", op.Status, op.Message)
	}
	return nil
}

func (w *workload) shareSignInLink(random *rand.Rand) {
	name := fmt.Sprint("invitation-", w.serial.Add(1))
	_, answer := w.call(w.anyMember(random), operation{Kind: kindInvite, Code: name}, http.MethodPost, "/v1/sign-in-links", "{}")
	var invitation link.SignInLink
	_ = json.Unmarshal([]byte(answer.Body), &invitation) // a failure has no path
	if _, token, made := strings.Cut(invitation.Path, "#sign-in="); made {
		w.spread(6, func(_ int, target *member) { w.signIn(target, name, token) })
	}
}

// signIn asks for a console session with a key or the token of a sign-in link, which the history knows by a name.
func (w *workload) signIn(target *member, name, credential string) testbed.Answer {
	body := fmt.Sprintf(`{"credential": %q}`, credential)
	op, answer := w.exchange(target, operation{Kind: kindSignIn, Code: name}, func(server string) (testbed.Answer, error) {
		return testbed.Send(http.MethodPost, server, consolePath+"session", body, "Skiff-Console", "1")
	})
	w.history.record(op)
	return answer
}
