// Package guard admits visitors to links that have a password or a click limit.
package guard

import (
	"context"
	"crypto/sha256"
	"fmt"
	"hash/maphash"
	"sync"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/auth/password"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/format"
	"github.com/skifflinks/skiff/internal/visit/limiter"
	"github.com/skifflinks/skiff/internal/visit/visitor"
	"github.com/skifflinks/skiff/link"
	"github.com/skifflinks/skiff/redirect"
)

// Config is what a Gate needs.
type Config struct {
	// Find returns the link that a path leads to, or nil.
	Find func(*link.Path) (*pb.Link, error)
	// Propose applies commands at most once.
	Propose   func(context.Context, ...*pb.Command) (*pb.Outcome, error)
	Visitors  *visitor.Reader
	Passwords *password.Hasher
	// Settings returns the cluster's, as this node has them.
	Settings func() *pb.Settings
}

// Gate is a redirect.Gate. A password needs only this node, and a click limit the leader.
type Gate struct {
	config Config
	seed   maphash.Seed
	// Most nodes never see a password, and are spared the memory.
	byVisitor, byLink func() *limiter.Buckets
}

// New returns a Gate.
func New(config Config) *Gate {
	buckets := func(perMinute int) func() *limiter.Buckets {
		return sync.OnceValue(func() *limiter.Buckets { return limiter.NewBuckets(perMinute) })
	}
	return &Gate{config, maphash.MakeSeed(), buckets(link.PasswordTries), buckets(link.LinkPasswordTries)}
}

// IsCrawler is false for curl and its kind, since whoever runs them means to follow the link.
func (g *Gate) IsCrawler(request *fasthttp.RequestCtx) bool {
	return g.config.Visitors.Traits(request).Kind == visitor.Crawler
}

// Admit lets a visitor in only after a majority has stored the use of a click. If
// that answer is lost, so is the click: a limit is never exceeded.
func (g *Gate) Admit(request *fasthttp.RequestCtx, path *link.Path, password string) error {
	ctx, cancel := context.WithTimeout(context.Background(), link.RequestTimeout)
	defer cancel()
	stored, err := g.config.Find(path)
	switch {
	case err != nil:
		return err
	case stored == nil || stored.Deleted:
		return link.Errorf(link.Conflict, "the link is gone")
	case stored.PasswordHash != "":
		err = g.checkPassword(ctx, request, stored, password)
	}
	if err != nil || stored.MaxClicks == 0 {
		return err
	}
	outcome, err := g.config.Propose(ctx, g.useClick(request, stored))
	if err != nil {
		return err
	}
	if outcome.Results[0].Replayed {
		return redirect.ErrResent
	}
	return outcome.Results[0].Refusal.Err()
}

func (g *Gate) useClick(request *fasthttp.RequestCtx, stored *pb.Link) *pb.Command {
	form := request.PostArgs().Peek(redirect.FormField)
	if len(form) == 0 || !format.ClicksUsedOnce.In(g.config.Settings()) {
		return &pb.Command{Kind: &pb.Command_UseClick{UseClick: stored.Name()}}
	}
	hash := sha256.Sum256(fmt.Appendf(nil, "form\x00%d\x00%s", stored.Position, form))
	return &pb.Command{Kind: &pb.Command_UseClickOnce{UseClickOnce: &pb.UseClickOnce{Link: stored.Name(), Hash: hash[:]}}}
}

// checkPassword takes the try before it hashes, so that tries sent at once are limited too.
func (g *Gate) checkPassword(ctx context.Context, request *fasthttp.RequestCtx, stored *pb.Link, password string) error {
	wrong := link.Errorf(link.Forbidden, "the password is wrong")
	if password == "" || len(password) > link.MaxPasswordBytes {
		return wrong
	}
	type attempt struct {
		position uint64
		client   [16]byte
	}
	visitorHash := maphash.Comparable(g.seed, attempt{stored.Position, limiter.Subscriber(g.config.Visitors.Address(request))})
	linkHash := maphash.Comparable(g.seed, stored.Position)
	if wait := g.byVisitor().Take(visitorHash); wait > 0 {
		return tooManyTries(wait)
	}
	if wait := g.byLink().Take(linkHash); wait > 0 {
		g.byVisitor().Return(visitorHash)
		return tooManyTries(wait)
	}
	right, err := g.config.Passwords.Match(ctx, password, stored.PasswordHash)
	if !right && err == nil {
		return wrong
	}
	g.byVisitor().Return(visitorHash)
	g.byLink().Return(linkHash)
	return err
}

func tooManyTries(wait time.Duration) error {
	return &link.Error{Reason: link.RateLimited, Message: "too many wrong passwords were tried", RetryAfter: wait}
}
