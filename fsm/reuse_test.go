package fsm

import (
	"testing"
	"time"

	"github.com/skifflinks/skiff/internal/pb"
)

func TestALinkIsReusedOnlyWithTheSameOptions(t *testing.T) {
	for name, change := range map[string]func(*pb.Link){
		"destination":   func(l *pb.Link) { l.LongUrl += "?" },
		"title":         func(l *pb.Link) { l.Title = "t" },
		"tags":          func(l *pb.Link) { l.Tags = []string{"t"} },
		"expiry":        func(l *pb.Link) { l.ExpiresAt = 1 << 50 },
		"start":         func(l *pb.Link) { l.StartsAt = 1 },
		"status":        func(l *pb.Link) { l.RedirectStatus = 307 },
		"forward query": func(l *pb.Link) { l.ForwardQuery = true },
		"click limit":   func(l *pb.Link) { l.MaxClicks = 1 },
		"password":      func(l *pb.Link) { l.PasswordHash = "hash" },
		"account":       func(l *pb.Link) { l.Account = "red" },
		"domain":        func(l *pb.Link) { l.Domain = 1 },
		"kind":          func(l *pb.Link) { l.Editable = true },
		"rules":         func(l *pb.Link) { l.Rules = []*pb.Rule{{Os: []string{"ios"}}} },
		"forward path":  func(l *pb.Link) { l.ForwardPath = true },
		"alias":         func(l *pb.Link) { l.AnyCase = true },
	} {
		plain, changed := &pb.Link{LongUrl: "https://a.test/"}, &pb.Link{LongUrl: "https://a.test/"}
		change(changed)
		meets := func(asked, stored *pb.Link) bool { return hasOptionsOf(&pb.CreateLink{Link: asked}, stored, nil) }
		if meets(plain, changed) || meets(changed, plain) || !meets(changed, changed) {
			t.Errorf("the %s is not told apart", name)
		}
	}
}

func TestALinkWithTheDefaultLifetimeIsReusedUntilItExpires(t *testing.T) {
	r := newEmptyReplica(t)
	settings := numbering(2)
	settings.DefaultLifetime = 3600
	r.run(initialize(settings))
	for number, step := range []struct {
		after time.Duration
		want  string
	}{{0, "ok"}, {59 * time.Minute, "reused"}, {time.Minute, "ok"}, {time.Minute, "reused"}} {
		r.now = r.now.Add(step.after)
		command := create(generated.Code(uint64(number)), "https://a.test/", false)
		command.GetCreateLink().Reuse = &pb.Reuse{Hash: []byte("draft")}
		if got := describe(r.run(command)); got != step.want {
			t.Errorf("create %d gave %s, want %s", number, got, step.want)
		}
	}
}
