package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

// secondAccount has the run's members, and is given links.
const secondAccount = "second"

// relabelLink renames a link's tag and moves the link by it, and looks for the link with a search.
func (w *workload) relabelLink(random *rand.Rand) {
	code := fmt.Sprint("relabel-", w.serial.Add(1), "-x")
	before, after := code+"-before", code+"-after"
	draft := link.Draft{Alias: code, LongURL: destinations + code, Tags: []string{before}}
	w.revise(random, code, []step{
		{"", "admin " + before, request(http.MethodPost, "/v1/links", toJSON(draft))},
		{featureRename, "admin " + after, request(http.MethodPatch, "/v1/tags/"+before, fmt.Sprintf(`{"name": %q}`, after))},
		{featureMove, secondAccount + " " + after, request(http.MethodPatch, "/v1/tags/"+after, fmt.Sprintf(`{"account": %q}`, secondAccount))},
	}, recalling(w, code, "/v1/links?account=*&limit=1&q="+code, func(page link.Page) (string, bool) {
		if len(page.Links) == 0 {
			return "", page.NextCursor == "" // a search may end its page early
		}
		return page.Links[0].Account + " " + strings.Join(page.Links[0].Tags, ","), true
	}))
}

// dressDomain adds a domain with a brand and a file. Half of them stay, so that their certificates are ordered.
func (w *workload) dressDomain(random *rand.Rand) {
	host := fmt.Sprint("site-", w.serial.Add(1), ".test")
	path := "/v1/domains/" + host
	steps := []step{
		{"", "First", request(http.MethodPost, "/v1/domains", fmt.Sprintf(`{"base_url": "https://%s", "brand_name": "First"}`, host))},
		{"", "Second", request(http.MethodPatch, path, `{"brand_name": "Second"}`)},
		{featureFile, "Second robots.txt", request(http.MethodPut, path+"/files/robots.txt", "User-agent: *\n")},
	}
	if random.IntN(2) == 0 {
		steps = append(steps, step{"", "", request(http.MethodDelete, path, "")})
	} else {
		defer w.addLastingHost(host)
	}
	w.revise(random, host, steps, recalling(w, host, "/v1/domains", func(list struct{ Domains []link.Domain }) (string, bool) {
		i := slices.IndexFunc(list.Domains, func(d link.Domain) bool { return d.Name == host })
		if i < 0 {
			return "", true
		}
		return strings.Join(append([]string{list.Domains[i].BrandName}, list.Domains[i].Files.Items()...), " "), true
	}))
}

// admitMember adds a person, changes their role and removes them. If there is a provider they sign on,
// and each look is taken with their session.
func (w *workload) admitMember(random *rand.Rand) {
	name := fmt.Sprint("member-", w.serial.Add(1))
	email := name + "@example.com"
	members := "/v1/accounts/" + secondAccount + "/members"
	look := recalling(w, name, members+"?limit=1000", func(page link.MemberPage) (string, bool) {
		if i := slices.IndexFunc(page.Members, func(m link.Member) bool { return m.Email == email }); i >= 0 {
			return string(page.Members[i].Role), true
		}
		return "", true
	})
	add := step{"", "viewer", request(http.MethodPost, members, fmt.Sprintf(`{"email": %q, "role": "viewer"}`, email))}
	if !w.revise(random, name, []step{add}, look) {
		return
	}
	if w.servers != nil {
		w.servers.provider.Enrol(name, email)
		if session := w.servers.provider.SignOn(w.anyMember(random).Node, w.anyMember(random).Node, name); session != "" {
			look = func(_ int, target *member) { w.recallRole(target, name, session) }
		}
	}
	w.revise(random, name, []step{
		{"", "editor", request(http.MethodPatch, members+"/"+email, `{"role": "editor"}`)},
		{featureRemoval, "", request(http.MethodDelete, members+"/"+email, "")},
	}, look)
}

func (w *workload) recallRole(target *member, name, session string) {
	op, answer := w.exchange(target, operation{Kind: kindRecall, Code: name, Session: true}, func(server string) (testbed.Answer, error) {
		return testbed.Send(http.MethodGet, server, "/v1/me", "", "Authorization", "Bearer "+session)
	})
	var me link.Identity
	_ = json.Unmarshal([]byte(answer.Body), &me) // a refusal has no role
	op.URL = string(me.Role)
	w.history.record(op)
}
