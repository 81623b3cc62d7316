package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"

	"github.com/skifflinks/skiff/internal/test/testbed"
)

// shortenAsOthers makes a link as a client of Shlink does and one as a client of YOURLS does, and follows both on every node.
func (w *workload) shortenAsOthers(random *rand.Rand) {
	for feature, shorten := range map[string]func(server, code string) (testbed.Answer, error){
		featureShlink: shortenByShlink, featureYOURLS: shortenByYOURLS,
	} {
		code := fmt.Sprint("offer-", w.serial.Add(1))
		op := operation{Kind: kindOffer, Code: code, URL: destinations + code, Feature: feature}
		op, _ = w.exchange(w.anyMember(random), op, func(server string) (testbed.Answer, error) { return shorten(server, code) })
		if op.Status == http.StatusOK {
			op.Status = http.StatusCreated // which neither API says
		}
		w.history.record(op)
		if op.Status == http.StatusCreated {
			w.spread(5, func(_ int, target *member) { w.follow(target, operation{Code: code}) })
		}
	}
}

func shortenByShlink(server, code string) (testbed.Answer, error) {
	body := fmt.Sprintf(`{"longUrl": %q, "customSlug": %q}`, destinations+code, code)
	return testbed.Send(http.MethodPost, server, "/-/shlink/rest/v3/short-urls", body, "X-Api-Key", testbed.AdminKey)
}

func shortenByYOURLS(server, code string) (testbed.Answer, error) {
	form := url.Values{"signature": {testbed.AdminKey}, "action": {"shorturl"}, "url": {destinations + code}, "keyword": {code}}
	return testbed.Send(http.MethodPost, server, "/-/yourls/yourls-api.php", form.Encode(), "Content-Type", formType)
}
