package main

import (
	"crypto/tls"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"time"

	"github.com/skifflinks/skiff/internal/test/testbed"
)

const handshakePatience = 15 * time.Second

// addLastingHost names a host whose domain, if it was made, is never removed.
func (w *workload) addLastingHost(host string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.hosts = append(w.hosts, host)
}

// shakeHands asks every node for the certificates of the first host, of the newest, and of any.
func (w *workload) shakeHands(random *rand.Rand) {
	if !w.servers.haveAuthority() {
		return
	}
	w.mu.Lock()
	hosts := w.hosts
	w.mu.Unlock()
	for _, host := range []string{hosts[0], hosts[len(hosts)-1], hosts[random.IntN(len(hosts))]} {
		w.spread(len(w.roster.get()), func(_ int, target *member) { w.shake(target, host) })
	}
}

func (w *workload) shake(target *member, host string) operation {
	op, answer := w.exchange(target, operation{Kind: kindHandshake, Code: host}, func(string) (testbed.Answer, error) {
		config := &tls.Config{ServerName: host, RootCAs: w.servers.authority.Roots}
		connection, err := tls.DialWithDialer(&net.Dialer{Timeout: handshakePatience}, "tcp", target.HTTPSAddr(), config)
		if err != nil {
			return testbed.Answer{}, err
		}
		defer func() { _ = connection.Close() }()
		return testbed.Answer{Status: http.StatusOK, Body: connection.ConnectionState().PeerCertificates[0].SerialNumber.String()}, nil
	})
	op.Serial = answer.Body
	w.history.record(op)
	return op
}

// awaitCertificate comes before any fault, since an order that fails is not tried again for minutes.
func (w *workload) awaitCertificate(target *member, host string) error {
	return testbed.Eventually(func() error {
		if op := w.shake(target, host); !op.shookHands() {
			return fmt.Errorf("%s has no certificate: %s", host, op.Message)
		}
		return nil
	})
}

func (op operation) shookHands() bool { return op.Kind == kindHandshake && op.Status == http.StatusOK }

// checkCertificates relies on the workload: no certificate lives to be renewed, and no domain that is asked for is removed.
func checkCertificates(operations []operation) (violations []string) {
	first := firstToEnd(operations, operation.shookHands)
	for _, op := range operations {
		earliest, seen := first[op.Code]
		if op.Kind != kindHandshake || !seen {
			continue
		}
		isAnother := op.shookHands() && op.Serial != earliest.Serial
		isLost := !op.shookHands() && earliest.End < op.HeldBefore
		if isAnother || isLost {
			violations = append(violations, fmt.Sprintf("%+v, after %+v", op, earliest))
		}
	}
	return violations
}
