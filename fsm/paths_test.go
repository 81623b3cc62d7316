package fsm

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// target is where a path leads: to the link at a position, with so many of its segments being the code.
type target struct {
	position uint64
	segments int
}

func (r *replica) route(text string) (found target) {
	var path link.Path
	if path.Set(text) {
		found = viewed(r, func(view *store.View) target {
			stored, segments := r.Route(view, 0, &path)
			return target{stored.GetPosition(), segments}
		})
	}
	return found
}

// A node that is behind holds an earlier state, so this also shows that it never forwards a path to the wrong link.
func TestNoNewLinkTakesAPathThatLeadsSomewhere(t *testing.T) {
	texts := rapid.StringMatching(`[aAb]\.?(/{1,2}[aAb]\.?){0,2}`)
	rapid.Check(t, func(t *rapid.T) {
		r := newEmptyReplica(t)
		r.run(initialize(numbering(2)))
		targets := map[string]target{}
		for _, path := range rapid.SliceOfN(texts, 40, 40).Draw(t, "paths") {
			targets[path] = target{}
		}
		for range 25 {
			code := texts.Draw(t, "code")
			command := create(code, "https://a.test/", true)
			created := command.GetCreateLink()
			created.Link.ForwardPath = rapid.Bool().Draw(t, "forwards")
			if rapid.Bool().Draw(t, "imported") {
				created.Import = &pb.Import{Trusted: true}
				created.Link.AnyCase = rapid.Bool().Draw(t, "any case")
			}
			before := r.Applied()
			if describe(r.run(command)) == "ok" && r.route(code) != (target{r.Progress().LastPosition, 0}) {
				t.Fatalf("the new link %s does not have its own path", code)
			}
			if rarely(t, "deleted") {
				change := &pb.ChangeLink{Code: code, Delete: true, Permanent: rapid.Bool().Draw(t, "for good")}
				r.run(&pb.Command{Actor: &pb.Actor{Admin: true}, Kind: &pb.Command_ChangeLink{ChangeLink: change}})
			}
			for text, was := range targets {
				now := r.route(text)
				if was.position != 0 && now != was {
					t.Fatalf("after %s, /%s leads to %v, and before to %v", code, text, now, was)
				}
				if path := new(link.Path); now != was && path.Set(text) && !r.MayHaveCreated(path, before) {
					t.Fatalf("the leader would not look up /%s for a node that lacks %s", text, code)
				}
				targets[text] = now
			}
		}
	})
}

func TestAHistoryIsBoundedAndGoesWithItsLink(t *testing.T) {
	r := newEmptyReplica(t)
	r.run(initialize(numbering(2)))
	r.run(create("menu", "https://a.test/", true))
	change := func(c *pb.ChangeLink) *pb.Command {
		c.Code = "menu"
		return &pb.Command{Actor: &pb.Actor{Admin: true}, Kind: &pb.Command_ChangeLink{ChangeLink: c}}
	}
	var changes []*pb.Command
	for i := range keptRevisions + 5 {
		changes = append(changes, change(&pb.ChangeLink{Title: new(fmt.Sprint(i))}))
	}
	r.propose(r.once(append(changes, change(&pb.ChangeLink{Delete: true}))...))
	count := func(view *store.View) (kept int) {
		for number := range uint32(2 * keptRevisions) {
			if view.Revision(1, number) != nil {
				kept++
			}
		}
		return kept
	}
	if got := viewed(r, count); got != keptRevisions {
		t.Errorf("%d revisions are kept, want %d", got, keptRevisions)
	}
	r.now = r.now.Add(31 * 24 * time.Hour)
	if !must(r.SweepIsDue(r.now)) {
		t.Fatal("no sweep is due for the bin")
	}
	r.run(&pb.Command{Kind: &pb.Command_Sweep{Sweep: &pb.Sweep{Now: r.now.UnixMilli()}}})
	if got := viewed(r, count); got != 0 {
		t.Errorf("%d revisions outlast the bin", got)
	}
	if left := r.lookup("menu"); !left.Deleted || left.Binned != nil {
		t.Errorf("the sweep left %v", left)
	}
	if must(r.SweepIsDue(r.now)) {
		t.Error("a sweep is still due")
	}
}
