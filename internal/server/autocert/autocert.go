// Package autocert gets certificates for the cluster's domains from an ACME authority. The leader orders and renews them,
// and keeps every step in the replicated state. So each node can answer a challenge and serve every certificate by itself.
package autocert

import (
	"context"
	"crypto/tls"
	"log/slog"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skifflinks/skiff/fsm"
	"github.com/skifflinks/skiff/internal/auth/clustersecret"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// LetsEncrypt is the directory of the default authority.
const LetsEncrypt = "https://acme-v02.api.letsencrypt.org/directory"

// Cluster is what orders need of the cluster.
type Cluster interface {
	Barrier(context.Context) error
	Propose(context.Context, ...*pb.Command) (*pb.Outcome, error)
	Confirm(ctx context.Context, index uint64) []string
}

// Config is what a Manager needs.
type Config struct {
	// Email is "" on a node that orders nothing, and only serves what others have.
	Email, Directory string
	// InFile returns the certificate from a file that has a host, or nil.
	InFile  func(host string) *tls.Certificate
	Cluster Cluster
	State   *fsm.Machine
	Secrets clustersecret.Ring
	Now     func() time.Time
	Log     *slog.Logger
}

// Manager is safe for concurrent use, but only one goroutine may call Maintain.
type Manager struct {
	config  Config
	reading sync.Mutex
	latest  atomic.Pointer[stock]
	orders  orderer
}

// New returns a manager, which orders nothing until Maintain is called.
func New(config Config) *Manager {
	m := &Manager{config: config}
	m.latest.Store(&stock{})
	m.orders = newOrderer(config)
	return m
}

// stock is the certificates as of one version of the settings.
type stock struct {
	settings *pb.Settings
	held     map[string]held
	// domains gives the domain of each host that should have a certificate.
	domains map[string]string
}

// current reads the state again only after a change. If that fails, what was read before stays.
func (m *Manager) current() *stock {
	if known := m.latest.Load(); known.settings == m.config.State.Settings() {
		return known
	}
	m.reading.Lock()
	defer m.reading.Unlock()
	known, settings := m.latest.Load(), m.config.State.Settings()
	if known.settings == settings {
		return known
	}
	next := &stock{settings: settings, held: known.held}
	if settings.GetCertificatesVersion() != known.settings.GetCertificatesVersion() {
		var records []*pb.Certificate
		if err := m.config.State.Read(func(view *store.View) { records = view.Certificates() }); err != nil {
			return known
		}
		next.held = map[string]held{}
		for _, record := range records {
			if next.held[record.Name] = known.held[record.Name]; known.held[record.Name].record.GetVersion() != record.Version {
				next.held[record.Name] = open(record, m.config.Secrets)
			}
		}
	}
	next.domains = hostsOf(settings, next.held)
	m.latest.Store(next)
	return next
}

// hostsOf returns the hosts that an admin has registered for HTTPS. What a visitor asks for never adds to them.
func hostsOf(settings *pb.Settings, have map[string]held) map[string]string {
	domains := map[string]string{}
	if settings == nil {
		return domains
	}
	// Links on a former host may be in print.
	for _, former := range settings.FormerHosts {
		if host := withoutPort(former); have[host].record.GetChain() != nil {
			domains[host] = pb.HostOf(settings.BaseUrl)
		}
	}
	for _, domain := range settings.CurrentDomains() {
		for _, registered := range domain.AllHosts() {
			if host := withoutPort(registered); strings.HasPrefix(domain.BaseUrl, "https://") && isCertifiable(host) {
				domains[host] = domain.Host()
			}
		}
	}
	return domains
}

func withoutPort(host string) string {
	name, _, _ := strings.Cut(host, ":")
	return strings.TrimSuffix(strings.ToLower(name), ".")
}

// isCertifiable leaves out addresses, and names such as go and localhost.
func isCertifiable(host string) bool {
	_, err := netip.ParseAddr(host)
	return err != nil && strings.Contains(host, ".") && !strings.HasSuffix(host, ".localhost")
}

// Certificate returns that of a host, or nil. With "" it returns the default domain's.
func (m *Manager) Certificate(host string) *tls.Certificate {
	now := m.current()
	if host == "" {
		host = pb.HostOf(now.settings.GetBaseUrl())
	}
	return now.held[withoutPort(host)].certificate
}

// States describes the hosts, by name. It needs no leader. A node that orders nothing knows only of those that others have ordered.
func (m *Manager) States() []link.Certificate {
	now := m.current()
	states := []link.Certificate{}
	for _, host := range slices.Sorted(maps.Keys(now.domains)) {
		have := now.held[host]
		if m.config.Email == "" && have.record == nil {
			continue
		}
		state := link.Certificate{Host: host, Domain: now.domains[host], Status: link.CertificateCurrent}
		if inFile := m.config.InFile(host); inFile != nil {
			state.Status = link.CertificateFromFile
			state.ExpiresAt = &inFile.Leaf.NotAfter
			states = append(states, state)
			continue
		}
		if have.certificate != nil {
			state.ExpiresAt = &have.certificate.Leaf.NotAfter
		}
		switch due := m.orders.dueAt(have); {
		case have.record.GetProblem() != "":
			state.Status = link.CertificateFailing
			state.Problem = have.record.Problem
			state.NextOrderAt = &due
		case due.After(m.config.Now()):
			state.NextOrderAt = &due
		default:
			state.Status = link.CertificatePending
		}
		states = append(states, state)
	}
	return states
}
