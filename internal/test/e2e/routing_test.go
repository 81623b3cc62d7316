package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/internal/test/testbed"
)

func TestALinkIsRescuedAndRoutedFromTheCommandLine(t *testing.T) {
	nodes := newCluster(t, 1)
	n := nodes.Nodes()[0]
	run := func(status int, text, line string, more ...string) string {
		t.Helper()
		return expect(t, nodes.Command(append(strings.Fields(line), more...)...), status, text)
	}
	write := func(name, content string) string {
		path := filepath.Join(nodes.Dir, name)
		check(t, os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	leadsTo := func(path, want string) {
		t.Helper()
		answer := must(testbed.Send("GET", n.URL(), path, "", "Host", "go", "User-Agent", testbed.Browser, "Accept-Language", "de"))
		if got := answer.Location(); got != want {
			t.Errorf("%s gave %d to %q, want %q", path, answer.Status, got, want)
		}
	}

	run(0, "allowed", "domain add https://go.test/s --hosts go --editable allowed --min-alias-length 2 --alias-characters slashes")
	run(0, "https://go.test/s/hr", "shorten hr.test/tpyo --domain go --alias hr --editable --forward-path --expires-in 90d")
	run(0, "https://go.test/s/app", "shorten app.test --domain go --alias app --rule", "os=ios,android store.test", "--rule", "language=de app.test/de")
	run(2, "is not a condition", "shorten app.test --rule", "system=ios store.test")
	run(1, "--editable allowed", "link update https://go/app --long-url other.test")
	run(0, "https://store.test/  (rule 1)", "link resolve https://go.test/s/app --os android")
	leadsTo("/app", "https://app.test/de")

	run(0, "https://hr.test/typo", "link update https://go.test/s/hr --long-url hr.test/typo")
	rules := write("rules.json", "\ufeff"+`{"when": {"query": "old"}, "long_url": "old.test"}`+"\r\n")
	run(0, "query old → https://old.test/", "link update hr --domain go.test --rules-file", rules)
	run(1, "unknown field", "link update hr --domain go.test --rules-file", write("wrong.json", `[{"if": {}}]`))
	leadsTo("/s/hr/leave?old", "https://old.test/leave")
	run(0, "long_url: https://hr.test/tpyo → https://hr.test/typo", "link history https://go/hr")

	run(1, "a path beneath", "link delete https://go.test/s/hr/leave")
	run(0, "Deleted", "link delete https://go.test/s/hr")
	run(0, "https://go.test/s/hr", "link bin")
	run(0, "forwards path", "link restore https://go.test/s/hr")

	sheet := write("sheet.csv", "short url;url\nhttps://go.test/s/hr;hr.test/new\nhttps://go.test/s/app;app.test/new\n")
	run(1, "0 created, 0 already there, 2 failed", "import", sheet)
	run(1, "0 created, 1 updated, 0 already there, 1 failed", "import --update", sheet)
	leadsTo("/hr/leave", "https://hr.test/new/leave")
	leadsTo("/hr?old", "https://old.test/")

	run(0, "robots.txt", "domain file put go.test robots.txt", write("robots.txt", "Disallow: /\n"))
	run(0, "Disallow: /\n", "domain file get go.test robots.txt")
	run(0, `width="300"`, "link qr https://go/hr - --format svg --size 300 --margin 0 --color 036")

	// Both formats carry the kind, the rules and the paths to another cluster.
	exported := run(0, "", "export --domain go.test")
	for _, format := range []string{"jsonl", "csv"} {
		other := newCluster(t, 1)
		operate(t, other, "domain", "add", "https://go.test/s", "--editable", "allowed")
		operate(t, other, "import", write("links."+format, run(0, "", "export --domain go.test --format "+format)))
		withoutClicks := regexp.MustCompile(`"clicks_total":\d+,`)
		got, want := withoutClicks.ReplaceAllString(expect(t, other.Command("export"), 0, ""), ""), withoutClicks.ReplaceAllString(exported, "")
		if got != want {
			t.Errorf("through %s the links are\n%s\nwant\n%s", format, got, want)
		}
	}
}

// The release would send every visitor to the link's own destination.
func TestTheReleaseFollowsNoLinkThatHasRules(t *testing.T) {
	released := releasedBinary(t)
	nodes := newCluster(t, 1)
	n := nodes.Nodes()[0]
	operate(t, nodes, "shorten", "app.test", "--alias", "get-app", "--rule", "os=ios store.test")
	for _, format := range []string{"jsonl", "csv"} {
		command := nodes.Command("import", "-", "--dry-run")
		command.Path = released
		command.Stdin = strings.NewReader(strings.ReplaceAll(expect(t, nodes.Command("export", "--format", format), 0, ""), "get-app", "new-app"))
		expect(t, command, 0, "1 of them disabled")
	}
	check(t, n.Stop())
	n.Binary = released
	if err := n.Start(); !errors.Is(err, testbed.ErrExited) {
		t.Fatalf("the release started, with %v", err)
	}
}
