package pull_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/internal/transfer/pull"
)

// pulled returns the links that a server gives, and the warnings.
func pulled(t *testing.T, product string, handler http.HandlerFunc) (links []map[string]json.RawMessage, warnings []string, err error) {
	t.Helper()
	server := httptest.NewServer(handler)
	defer server.Close()
	var file bytes.Buffer
	err = pull.Server{
		Product: product, URL: server.URL + "/", Key: "key", Progress: func(int, int) {},
		Warn: func(warning string) { warnings = append(warnings, warning) },
	}.Write(t.Context(), &file)
	if err == nil {
		err = json.Unmarshal(file.Bytes(), &links)
	}
	return links, warnings, err
}

// kutt lists its links newest first, as Kutt does.
type kutt struct {
	isAdmin bool
	links   int
	// onPage may change the links before each page.
	onPage func(*kutt)
}

func (k *kutt) serve(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("X-Api-Key") != "key" || r.URL.Path == "/api/v2/links/admin" && !k.isAdmin {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	k.onPage(k)
	skip, _ := strconv.Atoi(r.FormValue("skip"))
	var page []string
	for id := k.links - skip; id > max(k.links-skip-50, 0); id-- {
		page = append(page, fmt.Sprintf(`{"id": "%d", "domain": "k.example", "domain_id": null}`, id))
	}
	_, _ = fmt.Fprintf(w, `{"total": %d, "data": [%s]}`, k.links, strings.Join(page, ","))
}

func TestKuttsPagesShiftWhileTheyAreRead(t *testing.T) {
	pages := 0
	server := &kutt{isAdmin: true, links: 120, onPage: func(k *kutt) {
		if pages++; pages == 3 {
			k.links += 2
		}
	}}
	links, warnings, err := pulled(t, "kutt", server.serve)
	if err != nil || len(links) != 122 || warnings != nil {
		t.Fatalf("got %d links, %q and %v", len(links), warnings, err)
	}
	if oldest := links[0]; string(oldest["id"]) != `"1"` || string(oldest["domain"]) != "null" {
		t.Errorf("the first link is %s", oldest)
	}
}

func TestAKeyThatSeesOnlyItsOwnLinksIsToldSo(t *testing.T) {
	links, warnings, err := pulled(t, "kutt", (&kutt{onPage: func(*kutt) {}}).serve)
	if err != nil || len(links) != 0 || len(warnings) != 1 || !strings.Contains(warnings[0], "other users") {
		t.Errorf("got %d links, %q and %v", len(links), warnings, err)
	}
}

// Shlink 4.0 to 4.2 have rules, and do not say which links do. This one also counts a link that it never lists.
func TestShlinkIsAskedForTheRulesOfEachLink(t *testing.T) {
	isBusy := true
	links, warnings, err := pulled(t, "shlink", func(w http.ResponseWriter, r *http.Request) {
		switch {
		case isBusy:
			isBusy = false
			w.WriteHeader(http.StatusTooManyRequests)
		case r.URL.Path == "/rest/v3/short-urls":
			_, _ = io.WriteString(w, `{"shortUrls": {"data": [{"shortCode": "a/b 5%", "domain": "b.example"}], "pagination": {"totalItems": 2}}}`)
		case r.URL.Path == "/rest/v3/short-urls/a/b 5%/redirect-rules" && r.FormValue("domain") == "b.example":
			_, _ = io.WriteString(w, `{"redirectRules": [{"priority":1}]}`)
		default:
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	if err != nil || len(links) != 1 || string(links[0]["redirectRules"]) != `[{"priority":1}]` {
		t.Fatalf("got %s and %v", links, err)
	}
	if len(warnings) != 1 || !strings.Contains(warnings[0], "counts 2 links, and its pages had 1") {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestAnotherKindOfServerIsRefused(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"where the key is not sent": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) },
		"JSON of that API":          func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") },
		"no list of links":          func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "{}") },
		"answered 404":              http.NotFound,
	} {
		for _, product := range pull.Products {
			if _, _, err := pulled(t, product, handler); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s gave %v, want %q", product, err, want)
			}
		}
	}
}
