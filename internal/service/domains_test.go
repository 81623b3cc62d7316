package service

import (
	"testing"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
	"github.com/skifflinks/skiff/redirect"
)

// domainRecorder is a redirect.Resolver that notes which domain it was asked about.
type domainRecorder struct{ domain *uint32 }

func (r *domainRecorder) Cached(path *link.Path, target *link.Target) bool {
	r.domain = new(path.Domain)
	*target = link.Target{Location: []byte("https://example.com/"), RedirectStatus: fasthttp.StatusFound}
	return true
}

func (r *domainRecorder) Resolve(path *link.Path, target *link.Target) (bool, error) {
	return r.Cached(path, target), nil
}

func TestResolveChoosesTheDomainThatAVisitorGets(t *testing.T) {
	hosts := []string{"sk.test:8443", "sk.test", "go.test", "go.test:8080", "[::1]"}
	const formerHost = "go.test:9000"

	settings := &pb.Settings{BaseUrl: "https://" + hosts[0], FormerHosts: []string{formerHost}}
	for _, host := range hosts[1:] {
		settings.Domains = append(settings.Domains, &pb.Domain{BaseUrl: "https://" + host})
	}
	cat := &catalog{settings: settings, hostNumbers: settings.HostNumbers()}
	site := &redirect.Site{Domains: make([]redirect.Domain, len(hosts)), Hosts: settings.HostNumbers()}

	for _, name := range []string{"sk.test", "go.test", "go.test.", "GO.test", "www.go.test", "other.test", "[::1]", "[::2]"} {
		for _, port := range []string{"", ":443", ":8080", ":8443", ":9000"} {
			host := name + port
			shortURL, err := link.ParseDestination("https://" + host + "/menu")
			if err != nil {
				t.Fatal(err)
			}
			got := cat.domainOfHost(shortURL.Host)
			if want := visitorsDomain(t, site, host); got != want {
				t.Errorf("%s resolves in domain %d, and a visitor gets domain %d", host, got, want)
			}
		}
	}
}

func visitorsDomain(t *testing.T, site *redirect.Site, host string) uint32 {
	t.Helper()
	var recorder domainRecorder
	handler := redirect.New(redirect.Config{
		Resolver: &recorder, Now: time.Now,
		EdgeTTL: func() int64 { return 0 },
		Site:    func() *redirect.Site { return site },
	})
	var ctx fasthttp.RequestCtx
	ctx.Request.Header.SetHost(host)
	ctx.Request.SetRequestURI("/menu")
	handler.Serve(&ctx)
	if recorder.domain == nil {
		t.Fatalf("a visit to %s looked up no link: %s", host, ctx.Response.String())
	}
	return *recorder.domain
}
