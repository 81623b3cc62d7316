package node_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/internal/server/node"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

func TestADomainTakesNoLinkUntilEveryNodeKnowsIt(t *testing.T) {
	t.Parallel()
	nodes := startTrio(t)
	api, draft := nodes[2].client(t), link.Draft{LongURL: "https://example.com/second", Alias: "menu", Domain: "go.test"}
	nodes[0].stop()
	_, unconfirmed, err := api.CreateDomain(t.Context(), link.DomainPatch{BaseURL: link.To("https://go.test")})
	check(t, err)
	if refusal := must(testbed.Create(nodes[2].URL(), draft)).Refusal(); len(unconfirmed) != 1 || refusal.Reason != link.Unavailable || !strings.Contains(refusal.Message, "n1") {
		t.Errorf("with %v unconfirmed, a create gave %+v", unconfirmed, refusal)
	}
	returned := must(node.Start(nodes[0].config))
	t.Cleanup(func() { check(t, returned.Stop()) })
	check(t, testbed.Eventually(func() error {
		_, err := api.CreateLinkOnce(t.Context(), draft, "once")
		return err
	}))
}

func TestAPasswordNeedsNoQuorumAndAClickLimitDoes(t *testing.T) {
	t.Parallel()
	nodes := startTrio(t)
	api, server := nodes[2].client(t), nodes[2].URL()
	for _, draft := range []link.Draft{{Alias: "locked", Password: "sesame"}, {Alias: "once", MaxClicks: 1}} {
		draft.LongURL = "https://example.com/hidden"
		must(api.CreateLink(t.Context(), draft))
	}
	nodes[0].stop()
	nodes[1].stop()
	try := func(client, password string) int {
		return must(testbed.Send(http.MethodPost, server, "/locked", "password="+password, "Content-Type", "application/x-www-form-urlencoded", "X-Forwarded-For", client)).Status
	}
	// Tries are forgiven while they are made, so a slow machine gets more of them.
	wrong := 0
	for wrong < 10*link.PasswordTries && try("203.0.113.1", "guess") == http.StatusForbidden {
		wrong++
	}
	if wrong < link.PasswordTries || wrong == 10*link.PasswordTries {
		t.Errorf("a visitor got %d wrong tries", wrong)
	}
	for range link.PasswordTries + 1 {
		if got := try("203.0.113.2", "sesame"); got != http.StatusSeeOther {
			t.Fatalf("another visitor's right password gave %d", got)
		}
	}
	if answer := must(testbed.Visit(server, "once")); answer.Status != http.StatusServiceUnavailable || answer.Location() != "" {
		t.Errorf("without a quorum a limited link gave %d to %q", answer.Status, answer.Location())
	}
}
