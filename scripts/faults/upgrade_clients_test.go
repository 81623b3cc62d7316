package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/skifflinks/skiff/internal/test/testbed"
)

// releasedDraft has every field that the release knows, but for the alias and the destination.
const releasedDraft = `"title": "Retried", "tags": ["a", "b"], "redirect_status": 307, "domain": "` + secondDomain + `",
	"starts_at": "2020-01-01T00:00:00Z", "expires_at": "2099-01-01T00:00:00Z", "forward_query": true,
	"password": "open sesame", "max_clicks": 5`

// sendRetries sends every node the same create and the same batch, each with its idempotency key. The release stores
// their hashes in the first step, so a later one fails if this code computes them differently.
func (u *upgrade) sendRetries() error {
	draft := func(alias string) string {
		return fmt.Sprintf(`{"long_url": %q, "alias": %q, %s}`, destinations+alias, alias, releasedDraft)
	}
	for _, c := range []struct{ path, body string }{
		{"/v1/links", draft("retried")},
		{"/v1/links/batch", `{"links": [` + draft("retried-in-batch") + `]}`},
	} {
		for _, m := range u.members {
			var answer testbed.Answer
			err := testbed.Eventually(func() (err error) {
				answer, err = testbed.Call(http.MethodPost, m.URL(), c.path, c.body, "Idempotency-Key", c.path)
				if answer.Status == http.StatusServiceUnavailable || answer.Status == http.StatusRequestTimeout {
					return fmt.Errorf("%s did not take the call: %s", m.Name, answer.Body)
				}
				return err
			})
			if err != nil {
				return err
			}
			// A batch answers 200 even if it refuses its link, so the status would not tell.
			if !strings.Contains(answer.Body, `"short_url"`) {
				return fmt.Errorf("%s answered a retry of %s with %d: %s", m.Name, c.path, answer.Status, answer.Body)
			}
		}
	}
	return nil
}

// useReleasedCommands runs the release's command line against upgraded nodes.
func (u *upgrade) useReleasedCommands() error {
	table := "url,alias\n" + destinations + "imported,cli-imported\n"
	if err := os.WriteFile(filepath.Join(u.cluster.Dir, "links.csv"), []byte(table), 0o600); err != nil {
		return err
	}
	for _, c := range []struct{ line, output string }{
		{"status", "voter"},
		{"shorten " + destinations + "cli --alias cli-made", testbed.BaseURL + "/cli-made"},
		{"link update cli-made --title Menu --tag cli", "Menu"},
		{"link get cli-made", destinations + "cli"},
		{"link list --tag cli", "cli-made"},
		{"link disable --tag cli", "disabled"},
		{"link resolve cli-made", "disabled"},
		{"link stats cli-made --json", `"bot_clicks"`},
		{"import links.csv", ""},
		{"link get cli-imported", destinations + "imported"},
		{"export --tag cli", `"title":"Menu"`},
		{"account create cli-team", "cli-team"},
		{"key create cli-team --name site", "skiff_"},
		{"key list cli-team", "site"},
		{"domain list", secondDomain},
		{"blocklist add bad.test", "added"},
		{"settings set --reserved-words jobs", "jobs"},
		{"audit --limit 1000", "cli-team"},
		{"backup cli.backup", "Saved"},
		{"cluster verify", "Every node holds the same state"},
	} {
		if err := u.expect(u.released, c.line, 0, c.output); err != nil {
			return err
		}
	}
	return nil
}
