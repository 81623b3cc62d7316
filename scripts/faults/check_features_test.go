package main

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skifflinks/skiff/internal/test/fault"
)

func TestEachFeatureCheckerCatchesItsViolation(t *testing.T) {
	const url = destinations + "a?a=1#top"
	offer := func(with options, password string) operation {
		return operation{Kind: kindOffer, Code: "a", URL: url, Options: with, Password: password, Status: http.StatusCreated}
	}
	refused := func(status int) operation {
		return operation{Kind: kindFollow, Node: "n1", Code: "a", Status: status, HeldBefore: 1}
	}
	with := func(op operation, edit func(*operation)) operation {
		edit(&op)
		return op
	}
	through := with(refused(http.StatusFound), func(op *operation) { op.URL, op.Revealed = url, true })
	posting := func(op operation, password string) operation {
		return with(op, func(op *operation) { op.Password = password })
	}
	previewing := func(op operation) operation { return with(op, func(op *operation) { op.Crawler = true }) }
	querying := func(location string) operation {
		return with(through, func(op *operation) { op.Query, op.URL = "?b=2", location })
	}
	export := func(tag string, rows ...row) operation {
		return operation{Kind: kindExport, Tag: tag, Rows: rows, Status: http.StatusOK}
	}
	counted := func(clicks int64, used int32) operation {
		return export("", row{Code: "a", URL: url, Clicks: clicks, ClicksUsed: used})
	}
	imported := func(code string, again bool) operation {
		return operation{Kind: kindImport, Code: code, URL: url, Tag: "t", Replayed: again, Status: http.StatusOK}
	}
	plain, once, locked, later := offer(options{}, ""), offer(options{MaxClicks: 1}, ""), offer(options{}, "right"), offer(options{Later: true}, "")
	forwarding, gone, lost := offer(options{ForwardQuery: true}, ""), refused(http.StatusGone), refused(0)
	start, signIn := operation{Kind: kindStart, Code: "a", Status: http.StatusOK}, operation{Kind: kindSignIn, Code: "s", Status: http.StatusOK}
	life := operation{Kind: kindLife, Node: "n1"}

	revise := func(to string) operation {
		return operation{Kind: kindRevise, Code: "r", URL: to, Status: http.StatusOK}
	}
	revisit := func(rest, to string) operation {
		return operation{Kind: kindRevisit, Node: "n1", Code: "r", Query: rest, URL: to, Status: http.StatusFound, HeldBefore: 1}
	}
	unconfirmed := func(op operation) operation { return with(op, func(op *operation) { op.Unconfirmed = "n1" }) }
	deleted := with(revisit("", ""), func(op *operation) { op.Status = http.StatusGone })

	recall := func(found string) operation {
		return operation{Kind: kindRecall, Node: "n1", Code: "r", URL: found, Status: http.StatusOK, HeldBefore: 1}
	}
	shake := func(serial string) operation {
		return operation{Kind: kindHandshake, Code: "a.test", Serial: serial, Status: http.StatusOK}
	}
	failedShake := func(heldBefore time.Duration) operation {
		return operation{Kind: kindHandshake, Code: "a.test", HeldBefore: heldBefore}
	}

	type sequence = []operation
	for i, c := range []struct {
		checker string
		history sequence
	}{
		{"", sequence{plain, through, lost, counted(2, 0)}},
		{"", sequence{plain, through, life, through, counted(1, 0)}},
		{"counted twice", sequence{plain, through, counted(2, 0)}},
		{"counted twice", sequence{plain, with(lost, func(op *operation) { op.Unsent = true }), counted(1, 0)}},
		{"loses clicks", sequence{plain, life, through, counted(0, 0)}},
		{"", sequence{once, previewing(refused(http.StatusOK)), through, gone, counted(1, 1)}},
		{"", sequence{once, lost, gone, counted(0, 1)}},
		{"limit is exact", sequence{once, through, through}},
		{"limit is exact", sequence{once, previewing(lost), gone}},
		{"limit is exact", sequence{once, through, counted(1, 0)}},
		{"guarded", sequence{once, previewing(through)}},
		{"", sequence{locked, refused(http.StatusOK), posting(refused(http.StatusForbidden), "wrong"), posting(through, "right")}},
		{"guarded", sequence{locked, through}},
		{"guarded", sequence{locked, posting(through, "wrong")}},
		{"guarded", sequence{locked, with(refused(http.StatusOK), func(op *operation) { op.Revealed = true })}},
		{"leads to", sequence{locked, posting(refused(http.StatusForbidden), "right")}},
		{"", sequence{later, refused(http.StatusNotFound), start, through}},
		{"guarded", sequence{later, through, start}},
		{"leads to", sequence{later, start, refused(http.StatusNotFound)}},
		{"", sequence{forwarding, querying(destinations + "a?a=1&b=2#top")}},
		{"leads to", sequence{forwarding, querying(url)}},
		{"leads to", sequence{plain, querying(destinations + "a?a=1&b=2#top")}},
		{"", sequence{imported("a", false), imported("a", true), through, export("t", row{Code: "a", URL: url})}},
		{"leads to", sequence{imported("a", false), refused(http.StatusNotFound)}},
		{"no duplicate", sequence{imported("a", false), imported("b", true)}},
		{"no duplicate", sequence{imported("a", false), imported("a", false)}},
		{"each link once", sequence{imported("a", false), export("t")}},
		{"each link once", sequence{imported("a", false), export("t", row{Code: "a", URL: url}, row{Code: "b", URL: url})}},
		{"each link once", sequence{plain, export("", row{Code: "a", Deleted: true})}},
		{"", sequence{revise("a"), revisit("/x?app", "a-app/x"), revise("b"), revisit("", "b"), revise(""), deleted, revise("b"), revisit("", "b")}},
		{"", sequence{revise("a"), unconfirmed(revise("b")), revisit("", "a")}},
		{"an edit", sequence{revise("a"), revise("b"), revisit("", "a")}},
		{"an edit", sequence{revise("a"), revisit("", "b"), revise("b")}},
		{"an edit", sequence{revise("a"), revisit("?app", "a")}},
		{"an edit", sequence{revise("a"), revise(""), revise("a"), deleted}},
		{"", sequence{revise("a"), recall("a"), unconfirmed(revise("b")), recall("a"), revise(""), recall("")}},
		{"other change", sequence{revise("a"), revise(""), recall("a")}},
		{"other change", sequence{revise("a"), recall("")}},
		{"", sequence{failedShake(1), shake("1"), failedShake(1), shake("1")}},
		{"one certificate", sequence{shake("1"), shake("2")}},
		{"one certificate", sequence{shake("1"), failedShake(4)}},
		{"works once", sequence{signIn, signIn}},
		{"two destinations", sequence{
			{Kind: kindCreate, Code: "a@" + secondDomain, URL: url, Status: http.StatusCreated},
			{Kind: kindVisit, Code: "a@" + secondDomain, URL: destinations + "default", Status: http.StatusFound},
		}},
	} {
		history := append(slices.Clone(c.history), operation{Kind: kindVisit, Code: "other", Status: http.StatusNotFound, Final: true})
		for at := range history {
			history[at].Start, history[at].End = time.Duration(2*at+2), time.Duration(2*at+3)
		}
		if err := check(history); (err == nil) != (c.checker == "") || !strings.Contains(fmt.Sprint(err), c.checker) {
			t.Errorf("history %d: got %v, want a violation of %q", i, err, c.checker)
		}
	}
}

func TestASummaryFailsOnFailedToursAndUnusedFeatures(t *testing.T) {
	served := operation{Kind: kindTour, Status: http.StatusOK, Majority: true}
	for failures, want := range []bool{false, false, true} {
		s := summary{succeeded: map[string]int{}}
		s.add(nil, slices.Concat(slices.Repeat([]operation{served, {Kind: kindTour}}, 10_000), slices.Repeat([]operation{{Kind: kindTour, Majority: true}}, failures)))
		if text := fmt.Sprint(s.check(leastAvailability)); strings.Contains(text, "majority") != want || !strings.Contains(text, "nothing about sign-ins") {
			t.Errorf("with %d failures: %s", failures, text)
		}
	}
}

func TestAMajorityMustRunAndHearEachOther(t *testing.T) {
	up := func(id string, deafTo ...string) *condition {
		return &condition{id: id, running: true, plan: fault.Plan{DeafTo: deafTo}}
	}
	full := &condition{running: true, plan: fault.Plan{DiskFull: true}}
	for i, c := range []struct {
		nodes []*condition
		want  bool
	}{
		{[]*condition{{}, up("b"), up("c")}, true},
		{[]*condition{up("a", "b", "c"), up("b"), up("c")}, true},
		{[]*condition{{}, up("b"), up("c", "b")}, false},
		{[]*condition{{}, full, up("c")}, false},
	} {
		if got := canGather(c.nodes, 2); got != c.want {
			t.Errorf("case %d: got %v", i, got)
		}
	}
}

func TestARunMustHaveCheckedABackupAndDroppedAPacket(t *testing.T) {
	for _, c := range []struct {
		effects effects
		lacks   string
	}{
		{effects{backups: 1}, ""},
		{effects{backups: 1, filtered: true, dropped: packetCount{tcp: 1}}, ""},
		{effects{backups: 1, filtered: true}, "packet drops"},
		{effects{}, "scheduled backups"},
	} {
		if err := c.effects.check(); (err == nil) != (c.lacks == "") || !strings.Contains(fmt.Sprint(err), c.lacks) {
			t.Errorf("%+v: got %v, want a lack of %q", c.effects, err, c.lacks)
		}
	}
}
