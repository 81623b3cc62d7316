package autocert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mholt/acmez/v3/acme"
	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/format"
	"github.com/skifflinks/skiff/link"
)

const (
	orderTimeout = 3 * time.Minute
	// adviceInterval is how often the authority is asked whether it wants a certificate renewed early, as before it revokes one.
	adviceInterval = 6 * time.Hour
	adviceTimeout  = 15 * time.Second
)

// Maintain does one piece of the leader's work, and reports whether there was any. Why an order failed is stored with its
// host, and is no error.
func (m *Manager) Maintain(ctx context.Context) (more bool, err error) {
	if m.config.Email == "" || m.nextWork() == nil {
		return false, nil
	}
	if settings := m.config.State.Settings(); !format.CertificatesKept.In(settings) {
		return false, format.Check(uint32(format.CertificatesKept), format.Level(settings))
	}
	// A new leader may not have applied the last one's steps yet.
	if err := m.orders.catchUp(ctx); err != nil {
		return false, err
	}
	if work := m.nextWork(); work != nil {
		return true, work(ctx)
	}
	return false, nil
}

// nextWork returns nil if nothing is due. Of the hosts that are, it takes the one that has failed least.
func (m *Manager) nextWork() func(context.Context) error {
	now, orders := m.current(), &m.orders
	var due, unadvised string
	for host := range now.domains {
		switch have := now.held[host]; {
		case orders.dueAt(have).After(m.config.Now()):
			if have.certificate != nil && m.config.Now().After(orders.nextAdvice[host]) {
				unadvised = host
			}
		case m.config.InFile(host) != nil:
		case due == "" || have.record.GetFailures() < now.held[due].record.GetFailures():
			due = host
		}
	}
	if due != "" {
		record := proto.CloneOf(cmp.Or(now.held[due].record, &pb.Certificate{Name: due}))
		return func(ctx context.Context) error { return orders.renew(ctx, record, now.held[m.config.Directory]) }
	}
	for name, have := range now.held {
		if _, isWanted := now.domains[name]; !isWanted && have.record.Account == "" {
			return func(ctx context.Context) error { return orders.delete(ctx, have.record) }
		}
		if have.needsResealing {
			return func(ctx context.Context) error { return orders.reseal(ctx, have) }
		}
	}
	if unadvised != "" {
		return func(ctx context.Context) error { return orders.takeAdvice(ctx, now.held[unadvised]) }
	}
	return nil
}

// dueAt is when a host's next order is to be placed.
func (o *orderer) dueAt(have held) time.Time {
	at := have.record.GetRetryAt()
	if have.certificate != nil && (o.config.Email == "" || have.record.Directory == o.config.Directory) {
		at = max(at, have.record.RenewAt)
	}
	return time.UnixMilli(at).UTC()
}

// renew gets a host a certificate, or stores why it could not.
func (o *orderer) renew(ctx context.Context, record *pb.Certificate, account held) error {
	ordering, cancel := context.WithTimeout(ctx, orderTimeout)
	defer cancel()
	err := o.obtain(ordering, record, account)
	if err == nil {
		o.nextAdvice[record.Name] = o.config.Now().Add(adviceInterval)
		o.config.Log.Info("got a certificate", "host", record.Name, "renewal", time.UnixMilli(record.RenewAt).UTC())
		return nil
	}
	if _, isOfCluster := errors.AsType[*link.Error](err); isOfCluster || ctx.Err() != nil {
		return err
	}
	// An order that the authority has not refused may still succeed.
	if _, isRefused := errors.AsType[acme.Problem](err); isRefused {
		record.Order = nil
	}
	record.Failures++
	record.Problem = explain(record.Name, err)
	record.RetryAt = o.config.Now().Add(backOff(record.Failures)).UnixMilli()
	o.config.Log.Warn("cannot get a certificate", "host", record.Name, "error", record.Problem, "next_try", time.UnixMilli(record.RetryAt).UTC())
	return o.put(ctx, record)
}

// backOff keeps below Let's Encrypt's five failures of a host in an hour. It stays at an hour for a day, while someone
// may be mending the host's DNS, and then spares the authority, which pauses an account that fails without end.
func backOff(failures uint32) time.Duration {
	const doublings, hourly = 5, 24
	switch {
	case failures <= doublings:
		return time.Minute << failures
	case failures <= doublings+hourly:
		return time.Hour
	default:
		return 12 * time.Hour
	}
}

// explain says what to do, and then what the authority said.
func explain(host string, err error) string {
	problem, isRefused := errors.AsType[acme.Problem](err)
	if !isRefused {
		return clip(fmt.Sprintf("the certificate authority could not be asked: %v", err))
	}
	advice := "the certificate authority refused"
	switch problem.Type {
	case acme.ProblemTypeDNS:
		advice = "the DNS has no working address for " + host + "; point it at the cluster's nodes"
	case acme.ProblemTypeConnection:
		advice = host + " does not answer on port 80; point its DNS at the cluster's nodes, and open that port"
	case acme.ProblemTypeUnauthorized, acme.ProblemTypeIncorrectResponse:
		advice = host + " leads to a server that is not of this cluster; point all its addresses in the DNS at the cluster's nodes"
	case acme.ProblemTypeCAA:
		advice = "a CAA record in the DNS forbids this authority to certify " + host
	case acme.ProblemTypeRateLimited:
		advice = "the certificate authority's rate limit is reached"
	}
	return clip(fmt.Sprintf("%s (%s)", advice, cmp.Or(problem.Detail, problem.Type)))
}

func clip(text string) string { return fmt.Sprintf("%.600s", strings.ToValidUTF8(text, "?")) }

func (o *orderer) reseal(ctx context.Context, have held) error {
	record := proto.CloneOf(have.record)
	record.SealedKey = sealKey(record.Name, have.key, o.config.Secrets)
	return o.put(ctx, record)
}

// takeAdvice brings a renewal forward if the authority wants it over by an earlier time. Without its advice the usual time stands.
func (o *orderer) takeAdvice(ctx context.Context, have held) error {
	o.nextAdvice[have.record.Name] = o.config.Now().Add(adviceInterval)
	asking, cancel := context.WithTimeout(ctx, adviceTimeout)
	defer cancel()
	advice, err := o.client.GetRenewalInfo(asking, have.certificate.Leaf)
	if err != nil || !advice.HasWindow() || advice.SuggestedWindow.End.UnixMilli() >= have.record.RenewAt {
		return nil //nolint:nilerr // Not every authority gives advice.
	}
	record := proto.CloneOf(have.record)
	record.RenewAt = advice.SuggestedWindow.Start.UnixMilli()
	return o.put(ctx, record)
}
