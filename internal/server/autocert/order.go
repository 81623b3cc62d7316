package autocert

import (
	"context"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/x509"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/mholt/acmez/v3/acme"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/version"
	"github.com/skifflinks/skiff/link"
)

// orderer talks to the authority, and stores what comes of it.
type orderer struct {
	config     Config
	client     *acme.Client
	nextAdvice map[string]time.Time
}

func newOrderer(config Config) orderer {
	client := &acme.Client{Directory: config.Directory, UserAgent: "Skiff/" + version.String(), HTTPClient: &http.Client{Timeout: 30 * time.Second}}
	return orderer{config: config, client: client, nextAdvice: map[string]time.Time{}}
}

// obtain goes on with a record's order from wherever that is, and keeps the record as it has been stored.
func (o *orderer) obtain(ctx context.Context, record *pb.Certificate, stored held) error {
	account, err := o.register(ctx, stored)
	if err != nil {
		return err
	}
	order, key, err := o.resumeOrPlace(ctx, account, record)
	if problem, _ := errors.AsType[acme.Problem](err); problem.Type == acme.ProblemTypeAccountDoesNotExist && stored.record != nil {
		// The authority has forgotten the account, so the next try makes another.
		return errors.Join(err, o.delete(ctx, stored.record))
	}
	if err == nil && order.Status == acme.StatusPending {
		err = o.authorize(ctx, account, order)
	}
	if err == nil {
		order, err = o.finalize(ctx, account, order, record.Name, key)
	}
	if err != nil {
		return err
	}
	chains, err := o.client.GetCertificateChain(ctx, account, order.Certificate)
	if err != nil {
		return err
	}
	return o.keep(ctx, record, chains[0].ChainPEM, key)
}

// register returns the cluster's account, and makes one if it has none that it can open.
func (o *orderer) register(ctx context.Context, stored held) (acme.Account, error) {
	if stored.key != nil {
		return acme.Account{PrivateKey: stored.key, Location: stored.record.Account}, nil
	}
	key := newKey()
	wanted := acme.Account{Contact: []string{"mailto:" + o.config.Email}, TermsOfServiceAgreed: true, PrivateKey: key}
	account, err := o.client.NewAccount(ctx, wanted)
	if err != nil {
		return account, err
	}
	name := o.config.Directory
	return account, o.put(ctx, &pb.Certificate{
		Name: name, Version: stored.record.GetVersion(), SealedKey: sealKey(name, key, o.config.Secrets), Account: account.Location,
	})
}

func (o *orderer) resumeOrPlace(ctx context.Context, account acme.Account, record *pb.Certificate) (acme.Order, *ecdsa.PrivateKey, error) {
	key := openKey(record.Name, record.Order.GetSealedKey(), o.config.Secrets)
	if key != nil && record.Order.Account == account.Location {
		order, err := o.client.GetOrder(ctx, account, acme.Order{Location: record.Order.Url})
		if err != nil || order.Status != acme.StatusInvalid {
			return order, key, err
		}
	}
	order, err := o.client.NewOrder(ctx, account, acme.Order{Identifiers: []acme.Identifier{{Type: "dns", Value: record.Name}}})
	if err != nil {
		return order, nil, err
	}
	key = newKey()
	record.Order = &pb.CertificateOrder{Url: order.Location, Account: account.Location, SealedKey: sealKey(record.Name, key, o.config.Secrets)}
	return order, key, o.put(ctx, record)
}

func (o *orderer) authorize(ctx context.Context, account acme.Account, order acme.Order) error {
	for _, url := range order.Authorizations {
		authorization, err := o.client.GetAuthorization(ctx, account, url)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(authorization.Challenges, func(offered acme.Challenge) bool { return offered.Type == acme.ChallengeTypeHTTP01 })
		switch {
		case authorization.Status != acme.StatusPending:
		case i < 0:
			return acme.Problem{Detail: "it offers no challenge over HTTP"}
		case authorization.Challenges[i].Status == acme.StatusPending:
			if _, err := o.client.InitiateChallenge(ctx, account, authorization.Challenges[i]); err != nil {
				return err
			}
		}
		if _, err := o.client.PollAuthorization(ctx, account, authorization); err != nil {
			return err
		}
	}
	return nil
}

// finalize returns the order once it has its certificate. The authority makes one for each order, whoever asks and how often.
func (o *orderer) finalize(ctx context.Context, account acme.Account, order acme.Order, host string, key *ecdsa.PrivateKey) (acme.Order, error) {
	for order.Status == acme.StatusProcessing {
		time.Sleep(time.Second)
		var err error
		if order, err = o.client.GetOrder(ctx, account, order); err != nil {
			return order, err
		}
	}
	if order.Status == acme.StatusValid {
		return order, nil
	}
	request, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{DNSNames: []string{host}}, key)
	if err != nil {
		return order, err
	}
	return o.client.FinalizeOrder(ctx, account, order, request)
}

// keep has a certificate renewed when a third of its life is left.
func (o *orderer) keep(ctx context.Context, record *pb.Certificate, chain []byte, key *ecdsa.PrivateKey) error {
	certificate, err := pair(chain, key)
	if err == nil {
		err = certificate.Leaf.VerifyHostname(record.Name)
	}
	if err != nil {
		return acme.Problem{Detail: "its certificate cannot be served: " + err.Error()}
	}
	leaf := certificate.Leaf
	renewal := leaf.NotAfter.Add(-leaf.NotAfter.Sub(leaf.NotBefore) / 3)
	// Or a clock that is far ahead would have the cluster order without end.
	if !renewal.After(o.config.Now()) {
		return acme.Problem{Detail: "its certificate is due for renewal already; check the leader's clock"}
	}
	renewed := &pb.Certificate{
		Name: record.Name, Version: record.Version, SealedKey: sealKey(record.Name, key, o.config.Secrets), Chain: chain,
		Directory: o.config.Directory, RenewAt: renewal.UnixMilli(),
	}
	record.RenewAt = renewed.RenewAt
	return o.put(ctx, renewed)
}

// put returns once the nodes have the record on disk, so that each can answer a challenge, and serve after a restart.
func (o *orderer) put(ctx context.Context, record *pb.Certificate) error {
	version, err := o.propose(ctx, &pb.Command{Kind: &pb.Command_PutCertificate{PutCertificate: record}})
	if err == nil {
		record.Version = version
		o.config.Cluster.Confirm(ctx, o.config.State.Progress().Index)
	}
	return err
}

func (o *orderer) delete(ctx context.Context, record *pb.Certificate) error {
	doomed := &pb.Certificate{Name: record.Name, Version: record.Version}
	_, err := o.propose(ctx, &pb.Command{Kind: &pb.Command_DeleteCertificate{DeleteCertificate: doomed}})
	return err
}

// propose and catchUp fail with a *link.Error, which tells the cluster's troubles from the authority's.
func (o *orderer) propose(ctx context.Context, command *pb.Command) (version uint64, err error) {
	limited, cancel := context.WithTimeout(ctx, link.RequestTimeout)
	defer cancel()
	outcome, err := o.config.Cluster.Propose(limited, command)
	if err != nil {
		return 0, link.Public(err)
	}
	result := outcome.Results[0]
	if result.Refusal != nil {
		return 0, link.Public(result.Refusal.Err())
	}
	return result.Changed, o.catchUp(ctx)
}

func (o *orderer) catchUp(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, link.RequestTimeout)
	defer cancel()
	if err := o.config.Cluster.Barrier(ctx); err != nil {
		return link.Public(err)
	}
	return nil
}
