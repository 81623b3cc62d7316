package node_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/skifflinks/skiff/internal/server/node"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

// figures is a page of metrics.
type figures string

func (m *member) scrape() figures {
	return figures(must(testbed.Call("GET", m.URL(), "/-/metrics", "")).Body)
}

// sum adds up the series that begin with a pattern.
func (f figures) sum(pattern string) (total float64) {
	for _, match := range regexp.MustCompile(`(?m)^skiff_`+pattern+`(?:[{,}].*)? (\S+)$`).FindAllStringSubmatch(string(f), -1) {
		total += must(strconv.ParseFloat(match[1], 64))
	}
	return total
}

func (m *member) awaitFigures(t *testing.T, wanted map[string]float64) {
	t.Helper()
	check(t, testbed.Eventually(func() error {
		page := m.scrape()
		for pattern, want := range wanted {
			if got := page.sum(pattern); got != want {
				return fmt.Errorf("%s is %v on %s, want %v", pattern, got, m.config.Name, want)
			}
		}
		return nil
	}))
}

func TestMetricsFollowTheCluster(t *testing.T) {
	nodes := startTrio(t)
	first, leader := nodes[0], nodes[2]
	code := must(first.client(t).CreateLink(t.Context(), link.Draft{LongURL: "a.test"})).Code
	for _, path := range []string{code, code, code, "unknown"} {
		must(testbed.Visit(first.URL(), path))
	}
	conn := must(grpc.NewClient(first.GRPCAddr(), grpc.WithTransportCredentials(insecure.NewCredentials())))
	defer func() { _ = conn.Close() }()
	if _, err := skiffv1.NewLinkServiceClient(conn).GetLink(t.Context(), &skiffv1.GetLinkRequest{Code: code}); err == nil {
		t.Error("a call without a key succeeded")
	}
	first.awaitFigures(t, map[string]float64{
		`grpc_requests_total{code="Unauthenticated"`: 1, `request_duration_seconds_count{handler="grpc"`: 1,
		`http_requests_total{code="302",handler="redirect"`: 3, `http_requests_total{code="404",handler="redirect"`: 1, `http_requests_total{code="201",handler="api"`: 1,
		"clicks_flushed_total": 3, "clicks_buffered": 0, "clicks_shed_total": 0,
		"links_created_total": 1, "codes_leased_total": 1000, "code_length": 7, "ready": 1, "raft_has_leader": 1,
		"cluster_members": 3,
	})
	if page := first.scrape(); strings.Contains(string(page), code) || page.sum("cache_misses_total") < 2 || page.sum("leader_lookups_total") < 1 ||
		page.sum("codes_held") < 990 || page.sum("disk_free_bytes") == 0 || page.sum("raft_log_bytes") == 0 {
		t.Error(page)
	}
	leader.awaitFigures(t, map[string]float64{"raft_is_leader": 1, "failure_tolerance": 1, "member_healthy": 3})

	changes := first.scrape().sum("raft_leader_changes_total")
	check(t, testbed.Eventually(func() error {
		_, err := first.client(t).TransferLeader(t.Context(), "n1")
		return err
	}))
	leader.stop()
	first.awaitFigures(t, map[string]float64{"raft_is_leader": 1, "failure_tolerance": 0, "member_healthy": 2, `member_healthy{member="n3"`: 0})
	if first.scrape().sum("raft_leader_changes_total") <= changes {
		t.Error("the change of leader was not counted")
	}
	nodes[1].stop()
	first.awaitFigures(t, map[string]float64{"raft_has_leader": 0, "ready": 1})
}

func TestWhoMaySeeInsideANode(t *testing.T) {
	public := startAlone(t, func(*node.Config) {})
	split := startAlone(t, func(c *node.Config) { c.APIAddr = "127.0.0.1:0" })
	must(testbed.Call("POST", public.URL(), "/v1/accounts", `{"name": "watch"}`))
	issued := must(testbed.Call("POST", public.URL(), "/v1/accounts/watch/keys", `{"read_only": true}`)).Body
	ordinary := regexp.MustCompile(`"key":"(.*?)"`).FindStringSubmatch(issued)[1]

	for _, c := range []struct {
		server, path, key string
		want              int
	}{
		{public.URL(), "/-/metrics", "", 401},
		{public.URL(), "/-/metrics", "unknown", 401},
		{public.URL(), "/-/metrics", ordinary, 200},
		{public.URL(), "/-/debug/pprof/", "", 401},
		{public.URL(), "/-/debug/pprof/heap", ordinary, 403},
		{public.URL(), "/-/debug/pprof/heap", testbed.AdminKey, 200},
		{public.URL(), "/-/debug/pprof/profile?seconds=301", testbed.AdminKey, 400},
		{public.URL(), "/-/console/", "", 200},
		{split.APIURL(), "/-/metrics", "", 200},
		{split.APIURL(), "/-/debug/pprof/heap", "", 401},
		{split.APIURL(), "/-/console/", "", 200},
		{split.URL(), "/-/metrics", testbed.AdminKey, 404},
		{split.URL(), "/-/debug/pprof/heap", testbed.AdminKey, 404},
		{split.URL(), "/-/console/", "", 404},
	} {
		if got := must(testbed.Send("GET", c.server, c.path, "", "Authorization", "Bearer "+c.key)).Status; got != c.want {
			t.Errorf("%+v gave %d", c, got)
		}
	}
}

func TestTheAccessLogSaysNothingOfWhoAsked(t *testing.T) {
	path := filepath.Join(t.TempDir(), "access.log")
	m := startAlone(t, func(c *node.Config) { c.AccessLog = path })
	must(m.client(t).CreateLink(t.Context(), link.Draft{LongURL: "a.test", Alias: "menu"}))
	must(testbed.Call("DELETE", m.URL(), "/v1/accounts/admin/keys/"+testbed.AdminKey, ""))
	must(testbed.Call("GET", m.URL(), "/menu?private", "", "Referer", "https://b.test/private", "X-Forwarded-For", "203.0.113.9", "User-Agent", "private", "Cookie", "a=private"))

	var log string
	check(t, testbed.Eventually(func() error {
		if log = string(must(os.ReadFile(path))); !strings.Contains(log, `"path":"/menu","status":302,`) {
			return fmt.Errorf("the visit is not in %s", log)
		}
		return nil
	}))
	log = strings.ReplaceAll(log, m.config.HTTPAddr, "")
	if regexp.MustCompile(`private|203\.0|127\.0|`+testbed.AdminKey).MatchString(log) || !strings.Contains(log, `"handler":"api","method":"DELETE"`) {
		t.Error(log)
	}
}

func TestMetricsShowAPurgeWebhookThatFallsBehind(t *testing.T) {
	var failing atomic.Bool
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if failing.Load() {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	defer hook.Close()
	nodes := startTrio(t)
	follower, api := nodes[0], nodes[0].client(t)
	_, _, err := api.UpdateSettings(t.Context(), link.SettingsPatch{
		EdgeTTLSeconds: link.To(int32(60)), PurgeURL: link.To(hook.URL), PurgeSecret: link.To("the-purge-secret"),
	})
	check(t, err)
	follower.awaitFigures(t, map[string]float64{"purge_backlog_events": 0})

	failing.Store(true)
	for _, alias := range []string{"first", "second"} {
		must(api.CreateLink(t.Context(), link.Draft{LongURL: "a.test", Alias: alias}))
		must(api.DeleteLink(t.Context(), alias))
		nodes.advance(10 * time.Second)
	}
	follower.awaitFigures(t, map[string]float64{"purge_backlog_events": 2, "purge_lag_seconds": 20})

	failing.Store(false)
	follower.awaitFigures(t, map[string]float64{"purge_backlog_events": 0, "purge_lag_seconds": 0})
}

func TestMetricsShowSweepsThatArePaused(t *testing.T) {
	nodes := startTrio(t)
	leader := nodes[2]
	must(testbed.Create(leader.URL(), link.Draft{LongURL: "a.test"}, "Idempotency-Key", "once"))
	leader.awaitFigures(t, map[string]float64{"sweep_overdue": 0})

	// The receipt is due after a day, but the other clocks do not agree that it has passed.
	later := leader.config.Now().Add(26 * time.Hour)
	leader.millis.Store(later.UnixMilli())
	leader.awaitFigures(t, map[string]float64{"sweep_overdue": 1})

	nodes.setClock(later)
	leader.awaitFigures(t, map[string]float64{"sweep_overdue": 0})
}
