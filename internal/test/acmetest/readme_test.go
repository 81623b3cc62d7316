package acmetest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/internal/storage/datadir"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/internal/test/testbed/authority"
)

func TestTheREADMEsPathToProduction(t *testing.T) {
	t.Parallel()
	_, guide, _ := strings.Cut(string(must(os.ReadFile("../../../README.md"))), "## In production")
	a, dir := startAuthority(t, authority.UsualLifetime), t.TempDir()
	// Each machine becomes a loopback address and a directory, with ports that need no privilege.
	network := fmt.Sprintf("127.%d.%d.", 129+os.Getpid()>>8&63, os.Getpid()&255)
	a.RouteTo(func(string) string { return network + "2:8080" })
	script := func(block, machine int) *exec.Cmd {
		text, _, _ := strings.Cut(strings.Split(guide, "```sh\n")[block], "```")
		own := fmt.Sprint(network, machine)
		command := exec.Command("sh", "-ec", strings.NewReplacer(
			"10.0.0.", network, " :80", " "+own+":8080", " :443", " "+own+":8443", " :770", " "+own+":770",
			"/var/lib/skiff", fmt.Sprint("data", machine), "skiff serve", "exec skiff serve",
		).Replace(text))
		command.Dir, command.SysProcAttr = dir, testbed.DieWithParent()
		command.Env = append(testbed.Environment(), "PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH"), a.TrustVariable(),
			"SKIFF_ACME_DIRECTORY="+a.Directory, "SKIFF_GRPC_ADDR="+own+":7702", fmt.Sprint("SKIFF_NODE_NAME=machine", machine))
		return command
	}
	run := func(block int) string {
		output, err := script(block, 1).CombinedOutput()
		if err != nil {
			t.Fatalf("block %d: %v: %s", block, err, output)
		}
		return string(output)
	}
	run(1)
	for machine := 1; machine <= 3; machine++ {
		node := script(2, machine)
		check(t, node.Start())
		t.Cleanup(func() {
			check(t, node.Process.Kill())
			_ = node.Wait() // it was killed
		})
		check(t, testbed.Eventually(func() error {
			_, err := os.Stat(filepath.Join(dir, fmt.Sprint("data", machine), datadir.ServerFile))
			return err
		}))
	}
	output := run(3)
	equal(t, "whether "+output+" has the link", strings.Contains(output, "https://sk.example/hello"), true)
	equal(t, "whether it has a sign-in link", strings.Contains(output, "https://sk.example/-/console/#sign-in="), true)
	b := browser{roots: a.Roots}
	for machine := 1; machine <= 3; machine++ {
		address := fmt.Sprint(network, machine, ":8443")
		b.awaitCertificate(t, address, "sk.example", nil)
		equal(t, "where the link leads", must(b.get(address, "https://sk.example/hello")).Header.Get("Location"), destination)
	}
}
