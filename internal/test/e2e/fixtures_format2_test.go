package e2e

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/internal/test/testbed/identity"
	"github.com/skifflinks/skiff/link"
)

// What format 2 adds to the fixtures belongs to one account and one domain.
const brand, brandDomain = "brand", "brand.test"

func createBrand(t *testing.T, api *client.Client) {
	check(t,
		confirmed(api.CreateDomain(t.Context(), link.DomainPatch{
			BaseURL: link.To("https://" + brandDomain + "/s"), Hosts: link.To(link.ListOf("also.test")),
			Editable: link.To(link.EditableAllowed), BrandName: link.To("Brand"), Networks: link.To(link.ListOf("127.0.0.0/8")),
		})),
		confirmed(api.CreateAccount(t.Context(), brand, link.AccountPatch{DefaultDomain: link.To(brandDomain), CountVisitors: link.To(true)})))
}

func storeBrandRecords(t *testing.T, n *testbed.Node, admin *client.Client, provider *identity.Provider) {
	ctx := t.Context()
	feed := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		must(io.WriteString(w, "bad.example\nfeed.example\n"))
	}))
	defer feed.Close()
	check(t,
		confirmed(admin.CreateFeed(ctx, "malware", link.FeedPatch{URL: link.To(feed.URL), IntervalSeconds: link.To[int32](86_400)})),
		confirmed(admin.CreateWebhook(ctx, brand, link.NewWebhook{URL: feed.URL, Tag: "silent"})),
		confirmed(admin.PutDomainFile(ctx, brandDomain, "robots.txt", []byte("User-agent: *\n"))),
		confirmed(admin.UpdateSettings(ctx, link.SettingsPatch{CompatiblePaths: link.To(true), AuditRetentionDays: link.To[int32](400)})),
		confirmed(admin.IssueKey(ctx, brand, link.KeyDraft{Name: "agency", Role: link.RoleContributor, ExpiresAt: "2040-01-01T00:00:00Z"})),
		confirmed(admin.AddMember(ctx, brand, "invited@example.com", link.RoleViewer)),
		confirmed(admin.MapGroup(ctx, brand, "staff", link.RoleEditor)))

	provider.Enrol("subject", "editor@example.com", "staff")
	api := must(client.New([]string{n.URL()}, provider.SignOn(n, n, "subject")))
	defer api.Close()
	rules := []link.Rule{{When: link.When{Language: link.Values{"de"}}, LongURL: "https://example.com/de"}}
	for _, draft := range []link.Draft{
		{Alias: "edited", Editable: new(true)}, {Alias: "ruled", Rules: rules}, {Alias: "docs", ForwardPath: true}, {Alias: "binned"},
	} {
		draft.LongURL = "https://example.com/" + draft.Alias
		must(api.CreateLink(ctx, draft))
	}
	must(api.CreateLink(ctx, link.Draft{LongURL: "https://example.com/reused", Reuse: true}))
	must(api.DeleteLink(ctx, "binned"))
	check(t,
		confirmed(api.IssuePersonalKey(ctx, link.KeyDraft{Name: "laptop"})),
		confirmed(api.UpdateLink(ctx, "edited", link.Patch{LongURL: link.To("https://example.com/second")})),
		browse(n, http.MethodGet, "s/ruled", http.StatusFound, "Host", brandDomain, "Accept-Language", "de"))

	check(t, testbed.Eventually(func() error {
		isWaiting := func(c link.Certificate) bool { return c.Status != link.CertificateCurrent }
		feeds, certificates := must(admin.ListFeeds(ctx)), must(admin.ListCertificates(ctx))
		if feeds[0].Status != link.FeedCurrent || slices.ContainsFunc(certificates, isWaiting) {
			return fmt.Errorf("the leader has not finished: %+v, %+v", feeds, certificates)
		}
		return nil
	}))
}

func checkBrandLinks(t *testing.T, n *testbed.Node) {
	t.Helper()
	visit := func(host, path string, headers ...string) string {
		answer := must(testbed.Send(http.MethodGet, n.URL(), path, "", append(headers, "Host", host)...))
		return fmt.Sprint(answer.Status, " ", strings.TrimPrefix(answer.Location(), "https://example.com/"))
	}
	expectEach(t, [][2]string{
		{visit(brandDomain, "/s/edited"), "302 second"},
		{visit("also.test", "/s/ruled"), "302 ruled"},
		{visit(brandDomain, "/s/ruled", "Accept-Language", "de"), "302 de"},
		{visit(brandDomain, "/s/docs/a/b"), "302 docs/a/b"},
		{visit(brandDomain, "/s/binned"), "410 "},
	})
}

func checkBrandState(t *testing.T, n *testbed.Node, admin *client.Client) {
	t.Helper()
	ctx, api := t.Context(), admin.In(brandDomain)
	span := link.StatsQuery{From: "2026-01-10", To: "2026-01-11"}
	stats, sum := must(api.Stats(ctx, "ruled", span)), must(admin.GroupStats(ctx, link.Scope{Account: brand}, span))
	settings, feed, group := must(admin.Settings(ctx)), must(admin.ListFeeds(ctx))[0], must(admin.ListGroups(ctx, brand))[0]
	edit := must(api.History(ctx, "edited", link.Paging{})).Revisions[0]
	webhook := must(admin.ListWebhooks(ctx, brand))[0]
	found := must(admin.ListLinks(ctx, link.Query{Account: brand, Text: "second"})).Links
	var members, keys []string
	for _, member := range must(admin.ListMembers(ctx, brand, link.Paging{})).Members {
		members = append(members, fmt.Sprint(member.Email, " ", member.Role, " ", member.Status))
	}
	for _, key := range must(admin.ListKeys(ctx, brand)) {
		keys = append(keys, fmt.Sprint(key.Name, " ", key.Role, " ", key.ExpiresAt.Year()))
	}
	expectEach(t, [][2]string{
		{fmt.Sprint(settings.CompatiblePaths, settings.AuditRetentionDays), "true 400"},
		{fmt.Sprint(feed.Name, " ", feed.Status, " ", feed.Entries), "malware current 2"},
		{fmt.Sprint(group), "{staff brand editor}"},
		{fmt.Sprint(slices.Sorted(slices.Values(members))), "[editor@example.com editor confirmed invited@example.com viewer added]"},
		{fmt.Sprint(slices.Sorted(slices.Values(keys))), "[agency contributor 2040 laptop editor 1]"},
		{fmt.Sprint(edit.By, " ", edit.Changes[0].Field), "editor@example.com long_url"},
		{fmt.Sprint(len(found), " ", found[0].Code), "1 edited"},
		{fmt.Sprint(len(must(admin.ListBin(ctx, brand, link.Paging{})).Deleted)), "1"},
		{fmt.Sprint(stats.Rules, stats.Visitors[0].Visitors, stats.OS, sum.Clicks), "[{1 1}] 1 [{linux 1}] 1"},
		{string(must(admin.DomainFile(ctx, brandDomain, "robots.txt"))), "User-agent: *\n"},
		{fmt.Sprint(servedHosts(n, "also.test")), "[also.test]"},
		// This node may not call loopback, and can say so only if it has opened the sealed URL.
		{fmt.Sprint(strings.Contains(must(admin.TestWebhook(ctx, brand, webhook.ID)).Problem, "not a public")), "true"},
	})
}

// servedHosts returns the names in the certificate that a node serves for a host, and so has the key of.
func servedHosts(n *testbed.Node, host string) []string {
	// The authority that signed it has long been gone.
	connection := must(tls.Dial("tcp", n.HTTPSAddr(), &tls.Config{ServerName: host, InsecureSkipVerify: true}))
	defer func() { _ = connection.Close() }()
	return connection.ConnectionState().PeerCertificates[0].DNSNames
}
