package main

import (
	"github.com/skifflinks/skiff/internal/test/load"
	"github.com/skifflinks/skiff/internal/test/testbed"
)

func (b *bench) measureFirst() error {
	return b.onNewCluster(3, fewLinks, func(follower *testbed.Node) error {
		if err := b.compareFirstVisits("first", "First visits, by CPU", follower, nil, 0.9); err != nil {
			return err
		}
		secure, err := newCertificate(b.dir)
		if err != nil {
			return err
		}
		follower.Flags = append(follower.Flags, "--tls-cert-file", secure.certFile, "--tls-key-file", secure.keyFile)
		if err := restart(follower); err != nil {
			return err
		}
		if err := testbed.Eventually(func() error { return secure.probe(b.ctx, follower.HTTPAddr()) }); err != nil {
			return err
		}
		return b.compareFirstVisits("first-tls", "First visits with a full TLS 1.3 handshake, by CPU", follower, secure, 1)
	})
}

// compareFirstVisits uses TLS if it is given a certificate, which the node must then have.
func (b *bench) compareFirstVisits(name, work string, n *testbed.Node, secure *certificate, least float64) error {
	peer, _, err := b.startNginx(fewLinks, secure)
	if err != nil {
		return err
	}
	defer peer.stop()
	if err := b.separate(b.cluster.Nodes()...); err != nil {
		return err
	}
	scheme, firstVisits := "http://", load.FirstVisits
	if secure != nil {
		scheme, firstVisits = "https://", secure.client.FirstVisits
	}
	visit := func(pids []int, address string) (turn, error) {
		plan := load.Plan{Clients: redirectClients, Duration: b.duration}
		return b.meter(pids, func() (load.Result, error) {
			return firstVisits(b.ctx, scheme+address, b.links.Visits(load.Hot), plan)
		})
	}
	taken, err := b.rounds(name, b.turns,
		side{"nginx", func() (turn, error) { return visit(peer.pids(), peer.ports.Addr(0)) }},
		side{"Skiff", func() (turn, error) {
			return b.charged(func() (turn, error) {
				defer b.profile(name, n, b.duration)()
				return visit(pidsOf(b.cluster.Nodes()...), n.HTTPAddr())
			})
		}},
	)
	if err == nil {
		comparePairs(work, perCPUSecond, taken[1], taken[0], least).print()
	}
	return err
}
