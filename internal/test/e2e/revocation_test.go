package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/skifflinks/skiff/internal/storage/backup"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

// attempt is a request that an admin's key may make.
type attempt struct{ method, path, body string }

func (a attempt) send(n *testbed.Node, key string) testbed.Answer {
	return must(testbed.Send(a.method, n.URL(), a.path, a.body, "Authorization", "Bearer "+key))
}

var (
	askWhoAmI   = attempt{"GET", "/v1/me", ""}
	askStatus   = attempt{"GET", "/v1/cluster", ""}
	takeBackup  = attempt{"GET", "/v1/backup", ""}
	takeProfile = attempt{"GET", "/-/debug/pprof/cmdline", ""}
	// leaderAttempts are judged by the leader, so a node that cannot catch up still gives a definite answer.
	leaderAttempts = []attempt{
		takeProfile,
		{"POST", "/v1/sign-in-links", ""},
		{"DELETE", "/v1/cluster/nodes/n2", ""},
		{"POST", "/v1/cluster/transfer-leader", ""},
		{"POST", "/v1/cluster/finalize-upgrade", ""},
		{"POST", "/v1/cluster/verify", ""},
	}
	stateAttempts = []attempt{
		{"POST", "/v1/accounts/admin/keys", `{"name": "heir"}`},
		{"POST", "/v1/sign-in-links", `{"name": "heir"}`},
		{"POST", "/v1/links", `{"long_url": "a.test"}`},
		{"POST", "/v1/links", `{"long_url": "a.test", "alias": "mine"}`},
		{"POST", "/v1/links/batch", `{"links": [{"long_url": "a.test"}]}`},
		{"POST", "/v1/import", `{"records": [{"long_url": "a.test", "code": "ours"}]}`},
		{"POST", "/v1/import", `{"records": [{"long_url": "a.test", "code": "later"}], "dry_run": true}`},
		{"DELETE", "/v1/links/later", ""},
		{"GET", "/v1/links/later", ""},
		{"GET", "/v1/export", ""},
		{"GET", "/v1/audit", ""},
	}
)

// missedRevocation is a cluster whose last node was stopped while some admins' keys lost their rights.
type missedRevocation struct {
	*testbed.Cluster
	stale *testbed.Node
	// dead gives the status that each key must get.
	dead  map[string]int
	trail []string
}

func atEachLevel(t *testing.T, test func(*testing.T, missedRevocation)) {
	for _, level := range []uint32{1, 2} {
		t.Run(fmt.Sprint("level ", level), func(t *testing.T) { test(t, missRevocation(t, level)) })
	}
}

func missRevocation(t *testing.T, level uint32) missedRevocation {
	nodes := newClusterAtLevel(t, level)
	stale, ctx := nodes.Nodes()[2], t.Context()
	api := testbed.Client(nodes.Others(stale)...)
	defer api.Close()
	_, _, accountErr := api.CreateAccount(ctx, "ops", link.AccountPatch{Admin: link.To(true)})
	revoked, _, revokedErr := api.CreateKey(ctx, "admin", "leaked", false)
	suspended, _, suspendedErr := api.CreateKey(ctx, "ops", "", false)
	check(t, accountErr, revokedErr, suspendedErr, nodes.Settle(), stale.Stop())

	_, revokeErr := api.RevokeKey(ctx, "admin", revoked.ID)
	_, _, suspendErr := api.UpdateAccount(ctx, "ops", link.AccountPatch{Suspended: link.To(true)})
	check(t, revokeErr, suspendErr)
	must(api.CreateLink(ctx, link.Draft{LongURL: "https://a.test/", Alias: "later"}))
	dead := map[string]int{revoked.Secret: http.StatusUnauthorized, suspended.Secret: http.StatusForbidden}
	return missedRevocation{nodes, stale, dead, auditTrail(t, nodes)}
}

func (m missedRevocation) checkStillStale(t *testing.T) {
	t.Helper()
	for key := range m.dead {
		if got := askWhoAmI.send(m.stale, key).Status; got != http.StatusOK {
			t.Fatalf("the node was to have missed the revocation, but answers %d", got)
		}
	}
}

func (m missedRevocation) checkNothingChanged(t *testing.T) {
	t.Helper()
	if got := auditTrail(t, m.Cluster); !slices.Equal(got, m.trail) {
		t.Errorf("the audit trail went from %q to %q", m.trail, got)
	}
	api := testbed.Client(m.Others(m.stale)...)
	defer api.Close()
	if links := must(api.ListLinks(t.Context(), link.Query{})).Links; len(links) != 1 {
		t.Errorf("the links are %v, want only the later one", links)
	}
	if members := must(api.Cluster(t.Context())).Nodes; len(members) != 3 {
		t.Errorf("the members are %v", members)
	}
}

func linksIn(answer testbed.Answer) uint64 {
	return must(backup.Open(strings.NewReader(answer.Body), int64(len(answer.Body)))).Header.Links
}

func TestARevokedKeyIsDeadOnANodeThatWasDown(t *testing.T) {
	atEachLevel(t, func(t *testing.T, m missedRevocation) {
		// With the others paused, the node takes each request before it can catch up.
		for _, n := range m.Others(m.stale) {
			n.Signal(syscall.SIGSTOP)
		}
		check(t, m.stale.Start())
		m.checkStillStale(t)
		var trying sync.WaitGroup
		for key, denial := range m.dead {
			for _, a := range slices.Concat(stateAttempts, leaderAttempts, []attempt{takeBackup}) {
				trying.Go(func() {
					switch answer := a.send(m.stale, key); {
					case answer.Status == denial, answer.Status == http.StatusServiceUnavailable:
					case a == takeBackup && answer.Status == http.StatusOK && linksIn(answer) == 0:
						// No leader was found in time, and the backup is from before the revocation.
					default:
						t.Errorf("%v gave %d: %.200q", a, answer.Status, answer.Body)
					}
				})
			}
		}
		time.Sleep(200 * time.Millisecond) // a request that comes later is only easier to deny
		for _, n := range m.Others(m.stale) {
			n.Signal(syscall.SIGCONT)
		}
		trying.Wait()
		check(t, m.Settle())
		m.checkNothingChanged(t)
	})
}

func TestARevokedKeyIsDeadOnANodeWhoseDiskIsFull(t *testing.T) {
	atEachLevel(t, func(t *testing.T, m missedRevocation) {
		m.stale.Flags = append(m.stale.Flags, "--min-free-disk", "1000TiB")
		check(t, m.stale.Start(), m.stale.AwaitLog("its disk is full"))
		eventuallyGives := func(status int, a attempt, key string) {
			t.Helper()
			check(t, testbed.Eventually(func() error {
				answer := a.send(m.stale, key)
				if answer.Status == http.StatusServiceUnavailable {
					return fmt.Errorf("%v gave %s", a, answer.Body)
				}
				if answer.Status != status {
					t.Errorf("%v gave %d, want %d: %.200q", a, answer.Status, status, answer.Body)
				}
				return nil
			}))
		}
		for key, denial := range m.dead {
			for _, a := range slices.Concat(leaderAttempts, []attempt{askStatus, takeBackup}) {
				eventuallyGives(denial, a, key)
			}
			for _, a := range stateAttempts {
				if answer := a.send(m.stale, key); answer.Status != http.StatusServiceUnavailable {
					t.Errorf("%v gave %d: %.200q", a, answer.Status, answer.Body)
				}
			}
		}
		m.checkStillStale(t)
		m.checkNothingChanged(t)

		for _, a := range []attempt{askStatus, takeBackup, takeProfile, {"DELETE", "/v1/cluster/nodes/n3", ""}} {
			eventuallyGives(http.StatusOK, a, testbed.AdminKey)
		}
	})
}

func TestALoneSurvivorStillServesItsOperator(t *testing.T) {
	atEachLevel(t, func(t *testing.T, m missedRevocation) {
		for _, n := range m.Others(m.stale) {
			n.Kill()
		}
		check(t, m.stale.Start())
		signIn := attempt{"POST", "/-/console/session", `{"credential": "` + testbed.AdminKey + `"}`}
		for a, want := range map[attempt]int{
			askStatus: http.StatusOK, takeBackup: http.StatusOK, signIn: http.StatusOK,
			takeProfile: http.StatusOK,
		} {
			answer := must(testbed.Call(a.method, m.stale.URL(), a.path, a.body, "Skiff-Console", "1"))
			if answer.Status != want {
				t.Errorf("%s %s gave %d, want %d", a.method, a.path, answer.Status, want)
			}
		}
	})
}
