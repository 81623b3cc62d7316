package e2e

import (
	"errors"
	"net/http"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/skifflinks/skiff/internal/test/testbed"
)

func TestATeamIsRunFromTheCommandLine(t *testing.T) {
	nodes := newCluster(t, 3)
	as := func(key, line string) *exec.Cmd {
		command := nodes.Command(strings.Fields(line)...)
		command.Env = append(command.Env, "SKIFF_API_KEY="+key)
		return command
	}
	admin := func(line, text string) string {
		t.Helper()
		return strings.TrimSpace(expect(t, as(testbed.AdminKey, line), 0, text))
	}
	admin("account create red", "red")
	admin("domain add https://red.test --accounts red --default-lifetime 30d", "30d")
	admin("account update red --default-domain red.test", "red.test")
	admin("group map red staff --role viewer", "viewer")
	admin("group list red", "staff")
	admin("group unmap red staff", "Unmapped")
	manager := admin("key create red --role manager --expires-at 2099-01-01T00:00:00Z", "skiff_")
	expect(t, as(manager, "member add red dana@example.com --role viewer"), 0, "viewer")
	expect(t, as(manager, "member update red dana@example.com --role contributor"), 0, "contributor")
	_, token, _ := strings.Cut(expect(t, as(manager, "member invite red dana@example.com"), 0, "works once"), "#sign-in=")
	signIn := `{"credential": "` + strings.TrimSpace(token) + `"}`
	session := must(testbed.Send("POST", nodes.Nodes()[0].URL(), "/-/console/session", signIn, "Skiff-Console", "1")).Cookie("skiff_session")
	own := strings.TrimSpace(expect(t, as(session, "key create --personal --name laptop"), 0, "skiff_"))
	expect(t, as(own, "key list --personal"), 0, "laptop")
	expect(t, as(own, "shorten example.com --alias hers"), 0, "https://red.test/hers")
	expect(t, as(manager, "link list --created-by dana@example.com"), 0, "hers")
	admin("link move --from red --all --to admin", "1 link moved")
	admin("link move hers --domain red.test --to red", "1 link moved")
	expect(t, as(testbed.AdminKey, "link move --from red --to admin"), 2, "--all")
	expect(t, as(testbed.AdminKey, "domain remove red.test"), 1, "has had links")
	check(t, nodes.Settle())
	admin("status --check", "1 more node may fail")

	// The removal holds on a node that has missed it.
	stale := nodes.Others(must(nodes.Leader()))[0]
	check(t, nodes.Settle(), stale.Stop())
	admin("member remove red dana@example.com", "not confirmed by "+stale.Name)
	expect(t, as(testbed.AdminKey, "status --check"), 1, "degraded: "+stale.Name+" is unreachable")
	for _, n := range nodes.Others(stale) {
		n.Signal(syscall.SIGSTOP)
	}
	check(t, stale.Start())
	for _, secret := range []string{session, own} {
		if got := askWhoAmI.send(stale, secret).Status; got != http.StatusOK {
			t.Fatalf("the node was to have missed the removal, but answers %d", got)
		}
	}
	answers := make(chan testbed.Answer)
	attempts := []attempt{{"GET", "/v1/links/hers", ""}, {"DELETE", "/v1/links/hers", ""}, {"POST", "/v1/me/keys", ""}}
	for _, a := range attempts {
		for _, secret := range []string{session, own} {
			go func() { answers <- a.send(stale, secret) }()
		}
	}
	for _, n := range nodes.Others(stale) {
		n.Signal(syscall.SIGCONT)
	}
	for range 2 * len(attempts) {
		if answer := <-answers; answer.Status != http.StatusUnauthorized && answer.Status != http.StatusServiceUnavailable {
			t.Errorf("the removed member got %d: %s", answer.Status, answer.Body)
		}
	}
	check(t, nodes.Settle())
	if trail := expect(t, as(manager, "audit"), 0, "member.remove"); strings.Contains(trail, "link.delete") {
		t.Errorf("the removed member deleted a link:\n%s", trail)
	}
}

// The release knows no networks, so it must not get to redirect from a state that has some.
func TestTheReleaseRefusesAStateThatRestrictsVisitors(t *testing.T) {
	released := releasedBinary(t)
	nodes := newCluster(t, 1)
	n := nodes.Nodes()[0]
	operate(t, nodes, "shorten", "wiki.test", "--alias", "wiki")
	operate(t, nodes, "domain", "update", "sk.test", "--networks", "10.0.0.0/8")
	check(t, n.Stop())

	current := n.Binary
	n.Binary = released
	if err := n.Start(); !errors.Is(err, testbed.ErrExited) {
		t.Fatalf("the release started, with %v", err)
	}
	n.Binary = current
	check(t, n.Start(), nodes.Settle())
	for address, want := range map[string]int{"10.1.1.1": http.StatusFound, "192.0.2.1": http.StatusNotFound} {
		if got := must(testbed.Send("GET", n.URL(), "/wiki", "", "X-Forwarded-For", address)).Status; got != want {
			t.Errorf("a visitor at %s gets %d, want %d", address, got, want)
		}
	}
}
