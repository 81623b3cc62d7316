package node_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

// visitorsView is all that can differ between two visits here.
type visitorsView struct{ host, path, agent string }

// fixedTrial makes calls on one new domain, and remembers where visitors of its fixed links went.
type fixedTrial struct {
	ctx     context.Context
	nodes   trio
	callers []*client.Client
	host    string
	// destinations counts those given out, which all differ.
	destinations int
	// fixed has the destinations that were ever given to a link that is fixed.
	fixed map[string]bool
	went  map[visitorsView]string
}

var (
	trialCodes = rapid.SampledFrom([]string{"a", "A", "a/b", "s", "s/a", "b"})
	trialPaths = []string{"a", "A.", "a/b", "a/b/c", "s", "s/a", "b/x"}
)

// TestNoCallsChangeWhereAFixedLinkLeads holds promise 1 from the outside: once a visitor has been sent to a destination of
// a fixed link, the same visitor is never sent to any other, whatever anybody does. Being stopped is allowed.
func TestNoCallsChangeWhereAFixedLinkLeads(t *testing.T) {
	nodes := startTrio(t)
	var callers []*client.Client
	for i, p := range everyPrincipal(t, nodes[0]) {
		if p.account != "blue" || p.role == link.RoleEditor {
			caller := must(client.New([]string{nodes[i%len(nodes)].URL()}, p.secret))
			t.Cleanup(caller.Close)
			callers = append(callers, caller)
		}
	}
	admin := nodes[0].client(t)
	domains, redirects := 0, 0
	rapid.Check(t, func(rt *rapid.T) {
		domains++
		r := &fixedTrial{
			ctx: t.Context(), nodes: nodes, callers: callers, host: fmt.Sprintf("d%d.test", domains),
			fixed: map[string]bool{}, went: map[visitorsView]string{},
		}
		_, _, err := admin.CreateDomain(r.ctx, link.DomainPatch{
			BaseURL: link.To("https://" + r.host), Hosts: link.To(link.ListOf("old." + r.host)), Editable: link.To(link.EditableAllowed),
			MinAliasLength: link.To[int32](1), AliasCharacters: link.To(link.ListOf("slashes")),
		})
		check(t, err)
		rt.Repeat(map[string]func(*rapid.T){
			"create": r.create, "edit": r.edit, "change": r.change, "import": r.importAgain, "delete and restore": r.deleteOrRestore,
			"change the domain": func(t *rapid.T) { r.changeDomain(t, admin) }, "": r.visit,
		})
		redirects += len(r.went)
	})
	if redirects == 0 {
		t.Error("no fixed link was ever followed")
	}
}

func (r *fixedTrial) caller(t *rapid.T) *client.Client {
	return r.callers[rapid.IntRange(0, len(r.callers)-1).Draw(t, "caller")].In(r.host)
}

func (r *fixedTrial) destination() string {
	r.destinations++
	return fmt.Sprintf("https://to%d.test/", r.destinations)
}

func (r *fixedTrial) rules(t *rapid.T) []link.Rule {
	if !rapid.Bool().Draw(t, "has rules") {
		return nil
	}
	return []link.Rule{{When: link.When{OS: link.Values{"ios"}}, LongURL: r.destination()}}
}

func (r *fixedTrial) noteFixed(longURL string, rules []link.Rule) {
	r.fixed[longURL] = true
	for _, rule := range rules {
		r.fixed[rule.LongURL] = true
	}
}

// answered passes every refusal, since most calls here deserve one.
func answered(t *rapid.T, err error) {
	if reason := link.ReasonOf(err); reason == link.Internal || reason == link.Unavailable {
		t.Fatal(err)
	}
}

func (r *fixedTrial) create(t *rapid.T) {
	made, err := r.caller(t).CreateLink(r.ctx, link.Draft{
		LongURL: r.destination(), Alias: trialCodes.Draw(t, "alias"), Rules: r.rules(t),
		Editable: rapid.Ptr(rapid.Bool(), true).Draw(t, "editable"), ForwardPath: rapid.Bool().Draw(t, "forwards"),
	})
	answered(t, err)
	if err == nil && !made.Editable {
		r.noteFixed(made.LongURL, made.Rules)
	}
}

func (r *fixedTrial) edit(t *rapid.T) {
	patch := link.Patch{LongURL: link.To(r.destination())}
	if rapid.Bool().Draw(t, "the rules") {
		patch = link.Patch{Rules: link.To(r.rules(t))}
	}
	_, _, err := r.caller(t).UpdateLink(r.ctx, trialCodes.Draw(t, "code"), patch)
	answered(t, err)
}

func (r *fixedTrial) change(t *rapid.T) {
	patches := []link.Patch{
		{Disabled: link.To(true)}, {Disabled: link.To(false)}, {ForwardQuery: link.To(true)}, {MaxClicks: link.To[int32](2)},
		{Account: link.To("blue")}, {Moderation: link.To(link.StatusBlocked)}, {Moderation: link.To[link.Status]("")},
	}
	_, _, err := r.caller(t).UpdateLink(r.ctx, trialCodes.Draw(t, "code"), rapid.SampledFrom(patches).Draw(t, "patch"))
	answered(t, err)
}

func (r *fixedTrial) importAgain(t *rapid.T) {
	record := link.Record{
		Code: trialCodes.Draw(t, "code"), LongURL: r.destination(), Rules: r.rules(t), AnyCase: rapid.Bool().Draw(t, "any case"),
		Editable: rapid.Bool().Draw(t, "editable"), ForwardPath: rapid.Bool().Draw(t, "forwards"),
		Account: rapid.SampledFrom([]string{"", "red"}).Draw(t, "owner"),
	}
	results, _, err := r.caller(t).ImportWith(r.ctx, []link.Record{record}, link.ImportOptions{Update: true})
	answered(t, err)
	if err == nil && results[0].Outcome == link.ImportCreated && !record.Editable {
		r.noteFixed(record.LongURL, record.Rules)
	}
}

func (r *fixedTrial) deleteOrRestore(t *rapid.T) {
	caller, code := r.caller(t), trialCodes.Draw(t, "code")
	var err error
	switch rapid.IntRange(0, 4).Draw(t, "call") {
	case 0, 1:
		_, _, err = caller.RestoreLink(r.ctx, code)
	case 2, 3:
		_, err = caller.DeleteLink(r.ctx, code)
	default:
		_, err = caller.DeleteLinkPermanently(r.ctx, code)
	}
	answered(t, err)
}

func (r *fixedTrial) changeDomain(t *rapid.T, admin *client.Client) {
	patches := []link.DomainPatch{
		{Editable: link.To(link.EditableDefault)}, {Editable: link.To(link.EditableNever)}, {Editable: link.To(link.EditableAllowed)},
		{BaseURL: link.To("https://" + r.host + "/s")}, {BaseURL: link.To("https://" + r.host + "/a")}, {BaseURL: link.To("https://" + r.host)},
		{Hosts: link.To(link.List{})},
	}
	_, _, err := admin.UpdateDomain(r.ctx, r.host, rapid.SampledFrom(patches).Draw(t, "patch"))
	answered(t, err)
}

// visit also fails for a 404, which would say that a printed link has lost its path.
func (r *fixedTrial) visit(t *rapid.T) {
	node := r.nodes[rapid.IntRange(0, len(r.nodes)-1).Draw(t, "node")]
	for _, path := range trialPaths {
		for _, view := range []visitorsView{{r.host, path, "iphone"}, {"old." + r.host, path, "person"}} {
			answer := must(testbed.Send("GET", node.URL(), "/"+path, "", "Host", view.host, "User-Agent", userAgents[view.agent]))
			location, before := answer.Header.Get("Location"), r.went[view]
			if before != "" && location != before && answer.Status != http.StatusGone {
				t.Fatalf("%v went to %s, and now gets %d %s", view, before, answer.Status, location)
			}
			if origin, _, _ := strings.Cut(location, ".test/"); r.fixed[origin+".test/"] {
				r.went[view] = location
			}
		}
	}
}
