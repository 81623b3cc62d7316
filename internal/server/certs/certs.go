// Package certs serves TLS certificates from files, and follows the files as they are renewed. It also lets a
// session that began on one node be resumed on another.
package certs

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// pollInterval is how often the files are read. Reading works for every way of
// replacing a file, including the swap of a link further up its path.
const pollInterval = 500 * time.Millisecond

// Set is a node's certificates. It is safe for concurrent use.
type Set struct {
	pairs []*pair
	log   *slog.Logger
}

type pair struct {
	files   Files
	serving atomic.Pointer[tls.Certificate]
	stale   atomic.Bool
	// seen is the latest reading, and judged the latest that was served or refused.
	seen, judged contents
}

// Load reads one or more certificates. The first is for clients that ask for no name, or for one that none has.
func Load(all []Files, log *slog.Logger) (*Set, error) {
	s := &Set{log: log}
	for _, files := range all {
		read := files.read()
		certificate, err := files.parse(read)
		if err != nil {
			return nil, err
		}
		// Refusing to start would break the links of the other certificates too.
		if err := checkExpiry(files, certificate); err != nil {
			log.Warn("clients will refuse a certificate", "error", err)
		}
		p := &pair{files: files, seen: read, judged: read}
		p.serving.Store(certificate)
		s.pairs = append(s.pairs, p)
	}
	return s, nil
}

func checkExpiry(files Files, certificate *tls.Certificate) error {
	if end := certificate.Leaf.NotAfter; time.Now().After(end) {
		return fmt.Errorf("%s expired at %s; renew it", files.Cert, end.UTC().Format(time.RFC3339))
	}
	return nil
}

// With returns a certificate that has a host, or nil. The set may be nil.
func (s *Set) With(host string) *tls.Certificate {
	if s == nil {
		return nil
	}
	for _, p := range s.pairs {
		if certificate := p.serving.Load(); certificate.Leaf.VerifyHostname(host) == nil {
			return certificate
		}
	}
	return nil
}

// Choose prefers a certificate that has the very name to one with a wildcard.
func (s *Set) Choose(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	if len(s.pairs) == 1 {
		return s.pairs[0].serving.Load(), nil
	}
	var fitting *tls.Certificate
	for _, p := range s.pairs {
		certificate := p.serving.Load()
		if hello.SupportsCertificate(certificate) != nil {
			continue
		}
		if slices.ContainsFunc(certificate.Leaf.DNSNames, func(name string) bool { return strings.EqualFold(name, hello.ServerName) }) {
			return certificate, nil
		}
		if fitting == nil {
			fitting = certificate
		}
	}
	if fitting == nil {
		fitting = s.pairs[0].serving.Load()
	}
	return fitting, nil
}

// Host returns the first of the hosts that a client could verify, or else a
// name that it could, or else the first.
func (s *Set) Host(hosts ...string) string {
	names := slices.Clone(hosts)
	for _, p := range s.pairs {
		names = append(names, p.serving.Load().Leaf.DNSNames...)
	}
	for _, name := range names {
		for i, p := range s.pairs {
			// A client does not send an address as the name, and so gets the first certificate.
			if (i == 0 || net.ParseIP(name) == nil) && !strings.Contains(name, "*") && p.serving.Load().Leaf.VerifyHostname(name) == nil {
				return name
			}
		}
	}
	return hosts[0]
}

// Watch follows the files until ctx ends.
func (s *Set) Watch(ctx context.Context) {
	for {
		select {
		case <-time.After(pollInterval):
			s.poll()
		case <-ctx.Done():
			return
		}
	}
}

// poll acts on a change once two readings agree, so a writer has time to finish both files.
func (s *Set) poll() {
	for _, p := range s.pairs {
		read := p.files.read()
		settled := read == p.seen
		if p.seen = read; !settled || read == p.judged {
			continue
		}
		p.judged = read
		certificate, err := p.files.parse(read)
		if err == nil {
			err = checkExpiry(p.files, certificate)
		}
		if p.stale.Store(err != nil); err != nil {
			s.log.Error("cannot use a changed certificate, and so serving the one before", "error", err)
			continue
		}
		p.serving.Store(certificate)
		s.log.Info("serving a new certificate", "file", p.files.Cert, "expires", certificate.Leaf.NotAfter)
	}
}

// State describes a certificate that is being served.
type State struct {
	File    string
	Expires time.Time
	// Stale says that the files have changed to something that cannot be served.
	Stale bool
}

// States describes every certificate.
func (s *Set) States() (states []State) {
	for _, p := range s.pairs {
		states = append(states, State{File: p.files.Cert, Expires: p.serving.Load().Leaf.NotAfter, Stale: p.stale.Load()})
	}
	return states
}
