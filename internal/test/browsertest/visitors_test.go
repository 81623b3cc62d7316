package browsertest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

func testPassword(t *testing.T, s *site) {
	b := s.open(t, http.StatusUnauthorized, http.StatusForbidden).signIn(testbed.AdminKey)
	b.fill("Long link", s.destination+"/minutes")
	b.press("Alias, expiry and more")
	b.fill("Alias", "minutes")
	b.fill("Password", "open sesame")
	b.enter()
	b.see("Your link is ready")
	b.navigate(baseURL + "/minutes")
	b.fill("Password", "open barley")
	b.enter()
	b.seeError("Password", "password")
	b.fill("Password", "open sesame")
	b.press("Continue")
	b.see("Arrived at /minutes")
	b.await("(history.back(), true)")
	b.see("This link needs a password")
}

// The destination holds back its first answer, so the second click comes after the link was used and before it has led anywhere.
func testDoubleClick(t *testing.T, s *site) {
	var visits atomic.Int64
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/seen":
			w.Header().Set("Access-Control-Allow-Origin", "*")
			_, _ = fmt.Fprint(w, visits.Load())
		case visits.Add(1) == 1:
			<-r.Context().Done()
		default:
			_, _ = fmt.Fprint(w, "<!doctype html><title>Destination</title><p>Arrived at last")
		}
	}))
	t.Cleanup(slow.Close)
	s.create(t, link.Draft{Alias: "ticket", LongURL: slow.URL + "/ticket", MaxClicks: 1})
	b := s.open(t)
	_, err := chromedp.Call(b.ctx, page.SetBypassCSP, page.SetBypassCSPParams{Enabled: true})
	check(t, err)
	b.navigate(baseURL + "/ticket+")
	b.await(`((async () => {
		const button = document.querySelector("button");
		button.click();
		while (await (await fetch(%s)).text() === "0");
		button.click();
	})(), true)`, slow.URL+"/seen")
	b.see("Arrived at last")
	equal(t, "the clicks used", s.call(t, "GET", "/v1/links/ticket", "").Link().ClicksUsed, 1)
}

// Chromium prefetches only from a secure origin, which loopback is.
func testPrefetch(t *testing.T, s *site) {
	s.create(t, link.Draft{Alias: "ahead"})
	var prefetches atomic.Int64
	follower, err := url.Parse(s.follower.URL())
	check(t, err)
	proxy := httputil.NewSingleHostReverseProxy(follower)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			_, _ = fmt.Fprint(w, `<!doctype html><title>News</title><a href="/ahead">Read on</a>`+
				`<script type="speculationrules">{"prefetch": [{"urls": ["/ahead"]}]}</script>`)
			return
		}
		proxy.ServeHTTP(w, r)
		if r.Header.Get("Sec-Purpose") != "" {
			prefetches.Add(1)
		}
	}))
	t.Cleanup(front.Close)
	b := s.open(t, http.StatusTooEarly)
	b.navigate(front.URL + "/")
	check(t, testbed.Eventually(func() error {
		if prefetches.Load() == 0 {
			return errors.New("the browser has not prefetched")
		}
		return nil
	}))
	b.press("Read on")
	b.see("Arrived at /ahead")
	check(t, testbed.Eventually(func() error {
		var stats link.Stats
		check(t, json.Unmarshal([]byte(s.call(t, "GET", "/v1/links/ahead/stats", "").Body), &stats))
		if stats.Clicks != 1 || stats.BotClicks != 0 {
			return fmt.Errorf("there are %d clicks and %d of bots, want one of a person", stats.Clicks, stats.BotClicks)
		}
		return nil
	}))
}
