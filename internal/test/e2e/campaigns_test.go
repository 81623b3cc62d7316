package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/internal/storage/datadir"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

func TestEventsOutliveAKillAndARotationOfTheSecret(t *testing.T) {
	nodes := newCluster(t, 1, "--webhook-networks", "127.0.0.0/8", "--spool-size", "1MiB")
	n := nodes.Nodes()[0]
	api := testbed.Client(n)
	defer api.Close()
	receiver := testbed.NewReceiver(func(link.WebhookEvent) {})
	defer receiver.Close()
	receiver.SetDown(true)
	webhook := must(receiver.Subscribe(t.Context(), api, ""))
	must(api.CreateLink(t.Context(), link.Draft{Alias: "menu", LongURL: "https://a.test/"}))
	awaitWebhook := func(holds func(link.Webhook) bool) {
		t.Helper()
		check(t, testbed.Eventually(func() error {
			got, err := api.GetWebhook(t.Context(), "", webhook.ID)
			if err == nil && !holds(got) {
				err = fmt.Errorf("the webhook is %+v", got)
			}
			return err
		}))
	}

	// More than the spool holds: what is not dropped waits.
	const clicks = 6000
	for range clicks {
		must(testbed.Send("GET", n.URL(), "/menu", "", "User-Agent", testbed.Browser))
	}
	var waiting int64
	awaitWebhook(func(w link.Webhook) bool {
		waiting = w.Backlog
		return w.Dropped > 0 && w.Backlog > 0 && w.Backlog+w.Dropped == clicks && w.LastDelivery != nil && w.LastDelivery.Problem != ""
	})
	// The newest batch may still be in memory. A file's name says how many events it has.
	check(t, testbed.Eventually(func() error {
		var written int64
		for _, file := range must(filepath.Glob(filepath.Join(n.Dir, datadir.SpoolDir, webhook.ID, "*"))) {
			if info, err := os.Stat(file); err == nil && info.Size() > 0 {
				written += must(strconv.ParseInt(strings.Split(info.Name(), "-")[1], 10, 64))
			}
		}
		if written != waiting {
			return fmt.Errorf("%d of %d events are on disk", written, waiting)
		}
		return nil
	}))
	expect(t, nodes.Command("webhook", "test", webhook.ID), 1, "was not delivered")

	const newSecret = "a new secret, for the whole cluster"
	restartWith := func(secrets string) {
		n.Kill()
		n.Env = []string{"SKIFF_CLUSTER_SECRET=" + secrets}
		check(t, n.Start(), nodes.Settle())
	}
	restartWith(newSecret)
	awaitWebhook(func(w link.Webhook) bool {
		return w.LastDelivery != nil && strings.Contains(w.LastDelivery.Problem, "secret that this node lacks")
	})
	restartWith(newSecret + "\n" + testbed.Secret)
	check(t, testbed.Eventually(func() error {
		if !strings.Contains(n.Log(), "sealed the webhooks with the first secret") {
			return errors.New("the webhook has not been sealed anew")
		}
		return nil
	}))
	restartWith(newSecret)
	receiver.SetDown(false)
	awaitWebhook(func(w link.Webhook) bool {
		return w.Backlog == 0 && w.LastDelivery != nil && w.LastDelivery.Status == 204
	})
	if distinct, _, err := receiver.Events(); int64(distinct) != waiting || err != nil {
		t.Errorf("%d of %d events arrived, %v", distinct, waiting, err)
	}

	expect(t, nodes.Command("webhook", "list"), 0, receiver.URL)
	expect(t, nodes.Command("webhook", "test", webhook.ID), 0, "status 204")
	expect(t, nodes.Command("webhook", "delete", webhook.ID), 0, "Deleted")
	check(t, testbed.Eventually(func() error {
		if left := must(os.ReadDir(filepath.Join(n.Dir, datadir.SpoolDir))); len(left) > 0 {
			return fmt.Errorf("the spool still has %v", left)
		}
		return nil
	}))
}

func TestACampaignFromTheCommandLine(t *testing.T) {
	nodes := newCluster(t, 1)
	run := func(status int, text, line string, more ...string) {
		t.Helper()
		expect(t, nodes.Command(append(strings.Fields(line), more...)...), status, text)
	}
	run(0, "counted", "account update admin --count-visitors")
	run(0, "menu", "shorten a.test --alias menu --tag Spring --title", "=1+1")
	must(testbed.Send("GET", nodes.Nodes()[0].URL(), "/menu", "", "User-Agent", testbed.Browser, "Referer", "https://news.test/"))
	check(t, testbed.Eventually(func() error {
		if output, _ := nodes.Command("stats", "--tag", "spring", "--csv").Output(); !bytes.Contains(output, []byte("referrer,news.test,1\n")) {
			return fmt.Errorf("the statistics are %s", output)
		}
		return nil
	}))
	run(0, "VISITORS", "stats")
	run(0, "Last click", "link get menu")
	run(0, "\nvisitors,", "link stats menu --csv --breakdowns")
	run(0, ",'=1+1,Spring,admin", "link top --tag spring --from 2020-01-01 --csv")
	run(2, "--tag is empty", "stats --tag", "")
	run(1, "--webhook-networks", "webhook create http://127.0.0.1:9/")

	list := filepath.Join(nodes.Dir, "list.txt")
	var lines []byte
	for i := range 5500 {
		lines = fmt.Appendf(lines, "https://a.test/%d\n", i)
	}
	check(t, os.WriteFile(list, lines, 0o600))
	run(0, "created", "import --tag sprng", list)
	run(0, "5,120 changed, 380 to go", "tag merge sprng Spring")
	run(0, "5,501", "tag list")
	run(0, "changed", "tag remove spring")
	run(0, "No link has a tag", "tag list")
}
