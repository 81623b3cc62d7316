package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/skifflinks/skiff/internal/test/fault"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

// form starts the cluster and its workload.
func (r *run) form() error {
	if err := os.MkdirAll(r.cluster.Dir, 0o700); err != nil {
		return err
	}
	if r.wantsServers {
		var err error
		if r.workload.servers, err = startServers(r.cluster.Dir, &r.workload.roster); err != nil {
			return err
		}
	}
	for range r.size {
		if err := r.add("--bootstrap-expect", fmt.Sprint(r.size)); err != nil {
			return err
		}
	}
	if err := r.heal(); err != nil {
		return err
	}
	if err := r.furnish(); err != nil {
		return err
	}
	// A node that does not know a domain yet would take it for the default one.
	if err := r.heal(); err != nil {
		return err
	}
	r.workload.formed.Store(true)
	r.workload.driveFeatures(r.random.Uint64(), &r.clients)
	r.workload.driveTours(r.random.Uint64(), &r.clients)
	return nil
}

// furnish makes what the scenarios take for granted.
func (r *run) furnish() (err error) {
	api := testbed.Client(r.cluster.Nodes()...)
	defer api.Close()
	if _, _, err := api.CreateDomain(context.Background(), link.DomainPatch{BaseURL: link.To("https://" + secondDomain)}); err != nil {
		return err
	}
	if _, _, err := api.CreateAccount(context.Background(), secondAccount, link.AccountPatch{}); err != nil || !r.wantsServers {
		return err
	}
	if r.listener, err = listen(api); err != nil {
		return err
	}
	if r.workload.servers.haveAuthority() {
		r.workload.addLastingHost(secondDomain)
		err = r.workload.awaitCertificate(r.leader, secondDomain)
	}
	return errors.Join(err, r.workload.servers.turnOn(api))
}

// add describes a node and aims clients at it. It starts when the cluster is next healed.
func (r *run) add(flags ...string) error {
	m := &member{replica: slices.Contains(flags, "--read-replica"), changed: r.workload.roster.assess}
	if m.slowClock = !m.replica && !slices.ContainsFunc(r.members, func(m *member) bool { return m.slowClock }); m.slowClock {
		// As leader it goes on believing that it leads well after the others have replaced it.
		flags = append(flags, "--election-timeout", "1200ms")
	} else if r.random.IntN(2) == 0 {
		flags = append(flags, "--raft-log-size", "1MiB")
	}
	var err error
	if m.Node, err = r.cluster.Add(flags...); err != nil {
		return err
	}
	if err := r.equip(m); err != nil {
		return err
	}
	m.Env = []string{fault.PlanVariable + "=" + m.planPath(), "SKIFF_CLUSTER_SECRET=" + testbed.Secret + r.name}
	m.Env = slices.Concat(m.Env, checksOften, r.backsUpOften())
	r.workload.servers.introduce(m)
	m.condition.Store(&condition{})
	m.exempt.Store(r.exempt)
	r.members = append(r.members, m)
	r.workload.roster.set(r.members)
	r.workload.drive(m, r.random.Uint64(), &r.clients)
	return nil
}

func (r *run) retire(m *member) error {
	m.excuse()
	m.retired.Store(true)
	r.cluster.Retire(m.Node)
	r.members = slices.DeleteFunc(r.members, func(other *member) bool { return other == m })
	r.workload.roster.set(r.members)
	return m.discardData()
}
