package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/internal/test/testbed/cases"
	"github.com/skifflinks/skiff/link"
)

func TestTheCommandLine(t *testing.T) {
	cluster := newCluster(t, 3, "--election-timeout", "700ms")
	check(t, os.WriteFile(filepath.Join(cluster.Dir, "hosts"), []byte("0.0.0.0 bad.test\r\nnot a domain\r\n"), 0o600))
	for _, c := range []struct {
		command string
		status  int
		output  string
	}{
		{"link create a.test --alias menu --tag spring --title Menu", 0, "https://sk.test/menu"},
		{"shorten bad.test --alias other", 0, "/other"},
		{"shorten a.test --alias MENU", 1, "such as MENU-2"},
		{"link list --limit 1", 0, "There are more: add --cursor="},
		{"link list --search menu --json", 0, `"title": "Menu"`},
		{"link update menu", 2, "nothing to change"},
		{"link update menu --expires-at 2099-01-01T00:00:00+01:00", 0, "2098-12-31T23:00:00Z"},
		{"link update menu --expires-at never --moderation flagged", 0, "flagged"},
		{"link disable --tag spring", 0, "1 link disabled"},
		{"link resolve https://sk.test/Menu.", 0, "disabled"},
		{"link enable menu", 0, "1 link enabled"},
		{"link qr menu menu.svg", 0, "Saved"},
		{"link qr menu menu.gif", 1, "png or svg"},
		{"blocklist add --file hosts", 1, "hosts:2:"},
		{"link get other", 0, "blocked"},
		{"blocklist list", 0, "bad.test"},
		{"blocklist remove BAD.test", 0, "1 of 1 removed"},
		{"account create team --max-aliases 5", 0, "6000"},
		{"account update team --creates-per-minute none", 0, "no limit"},
		{"account suspend team", 0, "suspended"},
		{"account resume team", 0, "active"},
		{"account get team --json", 0, `"max_aliases": 5`},
		{"account list", 0, "admin"},
		{"key create team --name site --read-only", 0, "skiff_"},
		{"key list team", 0, "read-only"},
		{"settings set --max-lifetime 365d --reserved-words jobs,press", 0, "365d"},
		{"settings get", 0, "jobs, press"},
		{"audit", 0, "account.change"},
		{"completion bash", 0, "__start_skiff"},
	} {
		expect(t, cluster.Command(strings.Fields(c.command)...), c.status, c.output)
	}

	leader := must(cluster.Leader())
	away := cluster.Others(leader)[0]
	away.Signal(syscall.SIGSTOP)
	expect(t, cluster.Command("link", "delete", "menu", "--server", leader.URL()), 0, "not confirmed by "+away.Name+",")
	away.Signal(syscall.SIGCONT)
	check(t, cluster.Settle())
	if got := must(testbed.Visit(away.URL(), "menu")).Status; got != http.StatusGone {
		t.Errorf("the node that was cut off answers %d once it has caught up", got)
	}

	var listed struct{ Keys []link.Key }
	check(t, json.Unmarshal([]byte(expect(t, cluster.Command("key", "list", "admin", "--json"), 0, "")), &listed))
	expect(t, cluster.Command("key", "revoke", "admin", listed.Keys[0].ID), 0, "Revoked")
	expect(t, cluster.Command("status"), 1, "revoked")
	if got := must(testbed.Call("POST", away.URL(), "/v1/recovery", "")).Status; got != http.StatusUnauthorized {
		t.Errorf("recovery without a ticket gave %d", got)
	}
	status := cluster.Command("status")
	status.Env = append(status.Env, "SKIFF_API_KEY="+strings.TrimSpace(expect(t, cluster.Command("key", "recover", "--data-dir", away.Dir), 0, "skiff_")))
	expect(t, status, 0, "voter")
}

// Each shell block of the page is run, and must print what its comments that start with "# →" say.
func TestTheExamplesOfTheAPIPage(t *testing.T) {
	n := newCluster(t, 1).Nodes()[0]
	t.Setenv("PATH", filepath.Join(cases.Root(), "bin", "tools")+":"+os.Getenv("PATH"))
	for _, block := range strings.Split(string(must(os.ReadFile("../../../docs/api.md"))), "```sh\n")[1:] {
		script, _, _ := strings.Cut(block, "```")
		tool := strings.Fields(script)[0]
		t.Run(tool, func(t *testing.T) {
			if _, err := exec.LookPath(tool); err != nil {
				t.Skipf("%s is not installed; make test builds grpcurl", tool)
			}
			command := exec.Command("sh", "-ec", strings.NewReplacer("127.0.0.1:8080", n.HTTPAddr(), "127.0.0.1:7702", n.GRPCAddr()).Replace(script))
			command.Env = append(testbed.Environment(), "KEY="+testbed.AdminKey, "no_proxy=*")
			_, want, found := strings.Cut(script, "# → ")
			if output := expect(t, command, 0, ""); !found || !strings.Contains(output, strings.TrimSpace(want)) {
				t.Errorf("%s\nprinted:\n%s", script, output)
			}
		})
	}
}
