package e2e

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/internal/transfer/importer"
	"github.com/skifflinks/skiff/link"
)

func sample(name string) string {
	return must(filepath.Abs("../../transfer/importer/testdata/" + name))
}

func saveFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "links")
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func exported(cluster *testbed.Cluster, flags ...string) string {
	return string(must(cluster.Command(append([]string{"export"}, flags...)...).Output()))
}

func readSheet(text string) [][]string {
	return must(csv.NewReader(strings.NewReader(strings.TrimPrefix(text, "\ufeff"))).ReadAll())
}

func TestMovingInAndOut(t *testing.T) {
	// Without counting, the visits below cannot change an export.
	newEmpty := func() *testbed.Cluster {
		cluster := newCluster(t, 1, "--base-url", "https://sk.example")
		api := testbed.Client(cluster.Nodes()...)
		defer api.Close()
		_, _, err := api.UpdateSettings(context.Background(), link.SettingsPatch{CountClicks: link.To(false)})
		check(t, err)
		expect(t, cluster.Command("domain", "add", "https://brand.example"), 0, "")
		return cluster
	}
	cluster := newEmpty()
	server := cluster.Nodes()[0].URL()
	for name, text := range map[string]string{
		"bitly.csv": "bit.ly cannot be moved", "bitly.json": "(bitly): 4 created", "shlink.csv": "(shlink): 3 created", "shlink.json": "line 10 (app): disabled",
		"yourls.csv": "(yourls): 3 created", "yourls.json": "(yourls): 2 created", "kutt.json": "(2 of them disabled)", "dub.csv": "leaves out passwords",
		"sink.json": "(sink)", "chhoto.json": "(chhoto)", "golink.jsonl": "(golink)", "skiff.jsonl": "kitchen", "sheet.csv": "(csv): 3 created", "list.txt": "(list): 4 created",
	} {
		expect(t, cluster.Command("import", sample(name), "--dry-run"), 0, "nothing was changed")
		expect(t, cluster.Command("import", sample(name)), 0, text)
		expect(t, cluster.Command("import", sample(name)), 0, ": 0 created")
	}
	expect(t, cluster.Command("import", sample("dub.csv"), "--map-domain", "d.acme.example=brand.example"), 0, "2 created")
	if answer := must(testbed.Create(server, link.Draft{LongURL: "https://example.com/private", Alias: "private", Password: "open sesame"})); answer.Status != http.StatusCreated {
		t.Fatal(answer.Body)
	}

	for path, want := range map[string]string{
		"Spring": "302 /sale?utm_source=flyer&week=1", "spring": "404 ", "3xyz9ab": "302 /menu", "Report-2020": "302 /report.pdf",
		"aB3dE?Sales%20Area=north": "302 /r?a=1&Sales%20Area=north#t", "caf%C3%A9": "302 /coffee", "docs/v1.2": "302 /at/1.5,2.5", "app": "410 ",
		"1": "302 /first", "a": "302 /lower", "A": "302 /upper", "go/2b": "302 /two",
		"Xy12ab?x=1": "302 /plain", "payroll": "410 ", "prize": "410 ",
		"LAUNCH?x=1": "302 /launch?x=1", "%C3%BCber/uns": "302 /about", "My-Talk": "302 /talk", "brave-otter": "302 /otter", "bug": "410 ",
		"gone": "410 ", "SPOT": "302 /at/1.5,2.5",
	} {
		answer := must(testbed.Visit(server, path))
		if got := fmt.Sprint(answer.Status, " ", strings.TrimPrefix(answer.Location(), "https://example.com")); got != want {
			t.Errorf("/%s gave %q, want %q", path, got, want)
		}
	}

	lines, copied := exported(cluster), newEmpty()
	piped := copied.Command("import", "-")
	piped.Stdin = strings.NewReader(lines)
	expect(t, piped, 0, "0 already there, 0 failed")
	if again := exported(copied); again != lines || !strings.Contains(lines, `"password_hash"`) || !strings.Contains(lines, `"deleted":true`) {
		t.Errorf("exported:\n%s\nand after an import:\n%s", lines, again)
	}

	table, copied := exported(cluster, "--format", "csv"), newEmpty()
	expect(t, copied.Command("import", saveFile(t, table)), 0, "(private): disabled")
	if again := exported(copied, "--format", "csv"); again != strings.Replace(table, ",false,,true,,,", ",true,,false,,,", 1) {
		t.Errorf("exported:\n%s\nand after an import:\n%s", table, again)
	}
	if answer := must(testbed.Call(http.MethodGet, server, "/v1/export/file?format=csv&account=*", "")); answer.Body != table ||
		!strings.HasPrefix(answer.Header.Get("Content-Disposition"), "attachment") {
		t.Errorf("over REST: %+v", answer)
	}
}

func TestImportingASpreadsheet(t *testing.T) {
	cluster := newCluster(t, 1)
	server := cluster.Nodes()[0].URL()
	const text = "Guest,URL,Balance\n=Ada,https://example.com/party,-5\nBo,ftp://example.com/,0\nCy,https://example.com/party,1\n"
	file, output, report := saveFile(t, text), filepath.Join(t.TempDir(), "out.csv"), filepath.Join(t.TempDir(), "report.csv")

	expect(t, cluster.Command("import", file, "--output", file), 2, "write to another name")
	expect(t, cluster.Command("import", file, "--date-order", "ymd"), 2, "dmy or mdy")
	expect(t, cluster.Command("import", file+".missing"), 1, "cannot read")
	expect(t, cluster.Command("import", saveFile(t, "url,created\nhttps://example.com/,03/04/2027\n")), 1, "--date-order dmy")
	expect(t, cluster.Command("export", "--format", "xlsx"), 2, "jsonl or csv")

	var dry importer.Report
	check(t, json.Unmarshal([]byte(must(testbed.Call(http.MethodPost, server, "/v1/import/file?dry_run=true&tag=party", text)).Body), &dry))
	if !dry.DryRun || dry.Created != 2 || dry.Failed != 1 || dry.Problems[0].Line != 3 || exported(cluster) != "" {
		t.Fatalf("a dry run gave %+v, and left %q", dry, exported(cluster))
	}
	if answer := must(testbed.Call(http.MethodPost, server, "/v1/import/file?dry_run=perhaps", text)); answer.Status != http.StatusBadRequest {
		t.Errorf("an unclear dry_run gave %+v", answer)
	}

	expect(t, cluster.Command("import", file, "--tag", "party", "--output", output, "--report", report), 1, "line 3: the scheme")
	rows, campaign := readSheet(string(must(os.ReadFile(output)))), readSheet(exported(cluster, "--tag", "party", "--format", "csv"))
	if len(campaign) != 3 || fmt.Sprint(rows[0], rows[1], rows[3]) != fmt.Sprintf(
		"[Guest URL Balance short_url import_problem] ['=Ada https://example.com/party -5 %s ] [Cy https://example.com/party 1 %s ]", campaign[1][1], campaign[2][1]) {
		t.Fatalf("the output is %q, and the campaign %q", rows, campaign)
	}
	if problems := readSheet(string(must(os.ReadFile(report)))); len(problems) != 2 || problems[1][0] != "3" || problems[1][2] != "invalid_url" || problems[1][3] != rows[2][4] {
		t.Errorf("the report is %q", problems)
	}
	check(t, testbed.Follow(server, campaign[1][0], "https://example.com/party"))

	// Either file can be the one that is repaired.
	for i, from := range []string{text, string(must(os.ReadFile(output)))} {
		repaired := saveFile(t, strings.Replace(from, "ftp://", "https://", 1))
		expect(t, cluster.Command("import", repaired, "--tag", "party"), 0, fmt.Sprintf("%d created, %d already there", 1-i, 2+i))
	}
}

func TestAnInterruptedImportMakesNothingTwice(t *testing.T) {
	const rows = 8000
	cluster := newCluster(t, 3)
	var text strings.Builder
	for i := range rows {
		fmt.Fprintf(&text, "https://example.com/%d\n", i/2)
	}
	file := saveFile(t, text.String())
	api := testbed.Client(cluster.Nodes()...)
	defer api.Close()

	first := cluster.Command("import", file)
	check(t, first.Start())
	begun := testbed.Eventually(func() error {
		page, err := api.ListLinks(context.Background(), link.Query{Paging: link.Paging{Limit: 1}})
		if err == nil && len(page.Links) == 0 {
			err = errors.New("the import has made no link")
		}
		return err
	})
	_, _ = first.Process.Kill(), first.Wait() // wherever it has got to
	check(t, begun)

	var report importer.Report
	check(t, json.Unmarshal(must(cluster.Command("import", file, "--json").Output()), &report))
	if links := strings.Count(exported(cluster), "\n"); links != rows || report.Existing == 0 || report.Created+report.Existing != rows {
		t.Errorf("there are %d links after %+v", links, report)
	}
}

// What the last release made of a file, this one finds already there. Sink's sample is left out, since its link for iPhones
// was imported disabled and now has a rule.
func TestFilesImportAsTheyDidWithTheLastRelease(t *testing.T) {
	released := releasedBinary(t)
	cluster := newCluster(t, 1, "--base-url", "https://sk.example")
	for _, path := range must(filepath.Glob(sample("*.*"))) {
		if name := filepath.Base(path); name == "want.txt" || name == "sink.json" {
			continue
		}
		old := cluster.Command("import", path, "--json")
		old.Path = released
		var before, after importer.Report
		check(t, json.Unmarshal(must(old.Output()), &before))
		check(t, json.Unmarshal(must(cluster.Command("import", path, "--json").Output()), &after))
		if before.Created == 0 || after.Existing != before.Created || after.Created != 0 {
			t.Errorf("%s gave %+v, and now %+v", path, before, after)
		}
	}
}

func TestADryRunKeepsToTheQuota(t *testing.T) {
	cluster := newCluster(t, 1)
	expect(t, cluster.Command("account", "create", "red"), 0, "")
	var key link.Key
	check(t, json.Unmarshal([]byte(must(testbed.Call("POST", cluster.Nodes()[0].URL(), "/v1/accounts/red/keys", "")).Body), &key))
	var file strings.Builder
	// Beside the rows over the quota, some are refused, some want a code that is taken, and the last is there already.
	file.WriteString("url,alias\njavascript:x,late\nhttps://a.test/,no\n")
	for i := range 1500 {
		fmt.Fprintf(&file, "https://a.test/%d,code-%d\n", i, i%1400)
	}
	file.WriteString("https://a.test/,late\nhttps://a.test/0,code-0\n")
	for _, flags := range [][]string{{"--dry-run"}, nil} {
		command := cluster.Command(append([]string{"import", saveFile(t, file.String())}, flags...)...)
		command.Env = append(command.Env, "SKIFF_API_KEY="+key.Secret)
		expect(t, command, 1, "1000 created, 1 already there, 503 failed")
	}
	again := saveFile(t, "url,alias\nhttps://a.test/0,code-0\n")
	expect(t, cluster.Command("import", again), 1, "already leads to this destination, but its owner is the account red, and not admin")
}

func TestABlocklistIsTriedBeforeItIsLoaded(t *testing.T) {
	cluster := newCluster(t, 1, "--base-url", "https://sk.example")
	links := "url,code,clicks\nhttps://bad.example/a,quiet,1\nhttps://www.bad.example/b,busy,900\nhttps://news.example/,news,5\n"
	expect(t, cluster.Command("import", saveFile(t, links)), 0, "3 created")
	list := saveFile(t, "[Adblock Plus 2.0]\n||bad.example^\nnews.example##.banner\n")
	output := expect(t, cluster.Command("blocklist", "add", "--file", list, "--dry-run"), 0, "would stop 2 working links")
	if !regexp.MustCompile(`(?s)900 +https://sk.example/busy.*quiet.*Skipped 1 rule`).MatchString(output) {
		t.Errorf("the dry run says:\n%s", output)
	}
	server := cluster.Nodes()[0].URL()
	check(t, testbed.Follow(server, "busy", "https://www.bad.example/b"))
	expect(t, cluster.Command("blocklist", "add", "--file", list), 0, "1 of 1 added")
	check(t, testbed.Follow(server, "news", "https://news.example/"))
	if testbed.Follow(server, "busy", "https://www.bad.example/b") == nil {
		t.Error("the blocked link still redirects")
	}
}
