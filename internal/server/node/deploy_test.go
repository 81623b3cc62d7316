package node_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/internal/server/node"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

const (
	alertsFile    = "../../../deploy/prometheus/alerts.yaml"
	dashboardFile = "../../../deploy/grafana/dashboard.json"
	guideFile     = "../../../docs/monitoring.md"
)

func TestWhatIsWatchedIsReported(t *testing.T) {
	certificate := t.TempDir() + "/cert.pem"
	trusting := issue(t, certificate, "127.0.0.1")
	// A host that waits for a certificate has metrics too. The node does not trust this authority.
	authority := httptest.NewUnstartedServer(http.NotFoundHandler())
	authority.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	authority.StartTLS()
	defer authority.Close()
	m := startAlone(t, func(c *node.Config) {
		c.BaseURL, c.HTTPSAddr = testbed.BaseURL, "127.0.0.1:0"
		c.ACMEEmail, c.ACMEDirectory = "ops@example.com", authority.URL
		c.TLSCertFiles, c.AccessLog, c.APIAddr = []string{certificate}, os.DevNull, "127.0.0.1:0"
		c.ClickLog = os.DevNull
	})
	// A webhook has metrics of its own. No link is clicked, so it is sent nothing.
	transport := &http.Transport{TLSClientConfig: trusting.Clone(), DisableKeepAlives: true}
	api := must(client.NewWithOptions([]string{m.APIURL()}, testbed.AdminKey, client.Options{Transport: transport}))
	defer api.Close()
	_, _, err := api.CreateWebhook(t.Context(), "", link.NewWebhook{URL: "https://receiver.test/"})
	check(t, err)
	page := must(fetch(t, trusting, m.APIURL()+"/-/metrics"))

	for _, file := range []string{alertsFile, dashboardFile, guideFile} {
		names := regexp.MustCompile(`\b(?:skiff|process)_[a-z_]+`).FindAllString(string(must(os.ReadFile(file))), -1)
		if len(names) < 10 {
			t.Errorf("%s has only %v", file, names)
		}
		for _, name := range names {
			if !regexp.MustCompile(`(?m)^` + name + `(_count)?[ {]`).MatchString(page) {
				t.Errorf("%s has %s, which a node does not report", file, name)
			}
		}
	}
	guide := string(must(os.ReadFile(guideFile)))
	for _, match := range regexp.MustCompile(`# TYPE (skiff_\w+)`).FindAllStringSubmatch(page, -1) {
		if !strings.Contains(guide, "`"+match[1]+"`") {
			t.Errorf("%s does not describe %s", guideFile, match[1])
		}
	}
	promtool(t, page, "check", "metrics")
}

func TestEachAlertHasARunbookAndFiresWhenItShould(t *testing.T) {
	var rules struct {
		Groups []struct {
			Rules []struct {
				Alert       string
				Annotations map[string]string
			}
		}
	}
	check(t, yaml.Unmarshal(must(os.ReadFile(alertsFile)), &rules))
	casesFile := strings.Replace(alertsFile, ".yaml", "_test.yaml", 1)
	guide, cases := string(must(os.ReadFile(guideFile))), string(must(os.ReadFile(casesFile)))
	for _, rule := range rules.Groups[0].Rules {
		if !strings.HasSuffix(rule.Annotations["runbook_url"], "/docs/monitoring.md#"+strings.ToLower(rule.Alert)) || !strings.Contains(guide, "### "+rule.Alert+"\n") {
			t.Errorf("%s has no runbook", rule.Alert)
		}
		if !strings.Contains(cases, "alertname: "+rule.Alert+"\n") {
			t.Errorf("%s has no test", rule.Alert)
		}
	}
	promtool(t, "", "test", "rules", casesFile)
}

func TestTheDashboardsQueriesParse(t *testing.T) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	check(t, json.Unmarshal(must(os.ReadFile(dashboardFile)), &dashboard))
	rules := []byte("groups:\n- name: dashboard\n  rules:\n")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			rules = fmt.Appendf(rules, "  - record: query\n    expr: '%s'\n", strings.ReplaceAll(target.Expr, "$__rate_interval", "1m"))
		}
	}
	file := t.TempDir() + "/rules.yaml"
	check(t, os.WriteFile(file, rules, 0o600))
	promtool(t, "", "check", "rules", "--lint=none", file)
}

func promtool(t *testing.T, input string, args ...string) {
	t.Helper()
	if _, err := exec.LookPath("promtool"); err != nil {
		t.Skip("promtool is not installed")
	}
	command := exec.CommandContext(t.Context(), "promtool", args...)
	command.Stdin = strings.NewReader(input)
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("promtool: %v\n%s", err, output)
	}
}
