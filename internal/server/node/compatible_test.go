package node_test

import (
	"fmt"
	"mime/multipart"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/internal/server/node"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

const formType = "application/x-www-form-urlencoded"

// clientCall is a request as some client of Shlink or YOURLS sends it. In its texts, KEY stands for an API key.
type clientCall struct {
	method, path, body string
	headers            []string
	// want is the status, a space and a pattern for the body.
	want string
}

func (c clientCall) check(t *testing.T, server, base, key string) {
	t.Helper()
	withKey := strings.NewReplacer("KEY", key).Replace
	headers := make([]string, len(c.headers))
	for i, text := range c.headers {
		headers[i] = withKey(text)
	}
	answer := must(testbed.Send(c.method, server, base+withKey(c.path), withKey(c.body), headers...))
	if got := fmt.Sprint(answer.Status, " ", answer.Body); !regexp.MustCompile(`(?s)^` + c.want).MatchString(got) {
		t.Errorf("%s %s gave %s\nwant %s", c.method, base+c.path, got, c.want)
	}
}

func multipartCall(want string, pairs ...string) clientCall {
	var body strings.Builder
	form := multipart.NewWriter(&body)
	for pair := range slices.Chunk(pairs, 2) {
		_ = form.WriteField(pair[0], pair[1])
	}
	_ = form.Close()
	return clientCall{"POST", "", body.String(), []string{"Content-Type", form.FormDataContentType()}, want}
}

func shlinkClients() map[string][]clientCall {
	key := []string{"X-Api-Key", "KEY"}
	withJSON := append([]string{"Content-Type", "application/json"}, key...)
	const created = `200 .*"shortUrl":"https://sk.test/\w+"`
	return map[string][]clientCall{
		"the web client": {
			{"OPTIONS", "/rest/v3/health", "", []string{"Origin", "https://app.test", "Access-Control-Request-Headers", "x-api-key"}, `204 $`},
			{"GET", "/rest/v3/health", "", key, `200 \{"status":"pass","version":"\d+\.\d+\.\d+"`},
		},
		"the browser extension": {
			{"POST", "/rest/v3/short-urls", `{"longUrl": "https://a.test/page", "findIfExists": true, "tags": ["web"]}`, withJSON, created},
			{"POST", "/rest/v3/short-urls", `{"longUrl": "https://a.test/page", "findIfExists": true, "tags": ["web"]}`, withJSON, created},
			{"GET", "/rest/v3/short-urls?tags[]=web", "", key, `200 .*"totalItems":1\}`},
		},
		"PrivateBin": {
			{"POST", "/rest/v3/short-urls", `{"longUrl":"https:\/\/bin.test\/?f468#Dj3"}`, withJSON, created + `,"longUrl":"https://bin.test/\?f468#Dj3"`},
		},
		"smol-links": {
			{"GET", "/rest/health", "", key, `200 .*"pass"`},
			{"POST", "/rest/v3/short-urls", `{"longUrl": "https://Blog.test", "customSlug": "post", "domain": "sk.test", "findIfExists": true}`, withJSON, created},
			{"PATCH", "/rest/v3/short-urls/post", `{"longUrl": "https://Blog.test", "title": "Post", "tags": ["wp"]}`, withJSON, `200 .*"title":"Post"`},
			{"PATCH", "/rest/v3/short-urls/post", `{"longUrl": "https://blog.test/moved"}`, withJSON, `400 .*invalid-data.*"invalidElements":\["longUrl"\]`},
			{"GET", "/rest/v3/short-urls?page=1&itemsPerPage=25&tags%5B0%5D=wp&orderBy=dateCreated-DESC", "", key, `200 .*"shortCode":"post".*"totalItems":1\}`},
			{"GET", "/rest/v3/domains", "", key, `200 .*"domain":"sk.test","isDefault":true`},
		},
		"Raycast": {
			{"GET", "/rest/health", "", nil, `200 .*"pass"`},
			{"POST", "/rest/v3/short-urls", `{"longUrl": "https://a.test/raycast", "tags": [], "maxVisits": "5", "crawlable": false}`, key, created + `.*"maxVisits":5`},
		},
		"shlink-manager": {
			{"POST", "/rest/v3/short-urls", `{"longUrl": "a.test/phone", "customSlug": "phone", "tags": ["app"], "maxVisits": null, "validateUrl": false}`, withJSON, created},
			{"GET", "/rest/v3/short-urls?page=1&itemsPerPage=100&orderBy=dateCreated-DESC", "", key, `200 .*"phone"`},
			{"PATCH", "/rest/v3/short-urls/phone", `{"longUrl": "https://a.test/phone", "title": null, "forwardQuery": false}`, withJSON, `200 .*"forwardQuery":false`},
			{"GET", "/rest/v3/visits", "", key, `200 .*"nonOrphanVisits":\{"total":0`},
			{"GET", "/rest/v3/tags", "", key, `200 .*"app"`},
			{"GET", "/rest/v3/tags/stats", "", key, `200 .*\{"tag":"app","shortUrlsCount":1`},
			{"GET", "/rest/v3/short-urls/phone/redirect-rules", "", key, `200 .*"redirectRules":\[\]`},
			{"POST", "/rest/v3/short-urls/phone/redirect-rules", `{"redirectRules": []}`, withJSON, `200 .*"redirectRules":\[\]`},
			{"DELETE", "/rest/v3/short-urls/phone", "", key, `204 $`},
		},
		"a script": {
			{"POST", "/rest/v3/short-urls", `{"longUrl": "a.test", "pathPrefix": "get-", "customSlug": "it"}`, withJSON, `200 \{"shortCode":"get-it"`},
			{"GET", "/rest/v2/short-urls/shorten?apiKey=KEY&longUrl=a.test&format=txt", "", nil, `200 https://sk.test/\w+$`},
		},
		"mistakes": {
			{"GET", "/rest/v3/short-urls", "", nil, `401 .*missing-authentication`},
			{"GET", "/rest/v3/short-urls?apiKey=KEY", "", nil, `401 .*missing-authentication`},
			{"GET", "/rest/v3/short-urls", "", []string{"X-Api-Key", "wrong"}, `401 .*invalid-api-key`},
			{"GET", "/rest/v3/short-urls?page=0", "", key, `400 .*\["page"\]`},
			{"GET", "/rest/v3/short-urls?page=2147483647&itemsPerPage=2147483646", "", key, `200 .*"data":\[\]`},
			{"GET", "/rest/v3/short-urls?orderBy=age-ASC", "", key, `400 .*\["orderBy"\]`},
			{"GET", "/rest/v3/short-urls/secret", "", key, `404 .*short-url-not-found`},
			{"PATCH", "/rest/v3/domains/redirects", `{"domain": "sk.test"}`, withJSON, `403 .*admin`},
			{"POST", "/rest/v3/short-urls", `{"longUrl": 5}`, withJSON, `400 .*invalid-data`},
			{"POST", "/rest/v3/short-urls", `{"longUrl": "a.test", "shortCodeLength": 4}`, withJSON, `400 .*\["shortCodeLength"\]`},
			{"HEAD", "/rest/v3/short-urls/shorten?apiKey=KEY&longUrl=a.test", "", nil, `405 `},
			{"GET", "/rest/v3/nothing", "", key, `404 .*"status":404`},
		},
	}
}

func yourlsClients() map[string][]clientCall {
	form := []string{"Content-Type", formType}
	const shortURL = `200 https://sk.test/\w+$`
	return map[string][]clientCall{
		"ShareX": {
			multipartCall(shortURL, "signature", "KEY", "action", "shorturl", "url", "https://a.test/shot.png", "format", "simple"),
			multipartCall(shortURL, "username", "dana", "password", "KEY", "action", "shorturl", "url", "https://a.test/2.png", "format", "simple"),
		},
		"n8n": {
			{"GET", "?action=shorturl&url=https://a.test/n8n&keyword=flow&title=A+flow&signature=KEY&format=json", "", nil, `200 \{"status":"success".*"shorturl":"https://sk.test/flow"`},
			{"GET", "?action=expand&shorturl=https://sk.test/flow&signature=KEY&format=json", "", nil, `200 .*"longurl":"https://a.test/n8n","title":"A flow"`},
			{"GET", "?action=url-stats&shorturl=flow&signature=KEY&format=json", "", nil, `200 .*"link":\{.*"timestamp":"2031-03-01 00:00:00".*"clicks":0`},
			{"GET", "?action=shorturl&url=https://b.test&keyword=flow&signature=KEY&format=json", "", nil, `400 \{"status":"fail","code":"error:keyword"`},
		},
		"PrivateBin": {
			{"POST", "", "signature=KEY&format=json&action=shorturl&url=https%3A%2F%2Fbin.test%2F%3Ff468%23Dj3", form, `200 .*"statusCode":"200".*"shorturl":"https://sk.test/`},
		},
		"the Firefox extension": {
			{"POST", "", "action=version&signature=KEY", form, `200 <\?xml.*<version>\d+\.\d+`},
			{"POST", "", "action=shorturl&format=simple&url=a.test/tab&keyword=mytab&signature=KEY", form, `200 https://sk.test/mytab$`},
			{"POST", "", "action=shorturl&format=simple&url=a.test/tab&keyword=mytab&signature=KEY", form, `200 https://sk.test/mytab$`},
		},
		// It takes the whole body for the short URL, which is what YOURLS sends for a format that it does not know.
		"better-yourls": {
			{"POST", "", "title=Post&timestamp=1930000000&signature=0cc175b9c0f1b6a831c399e269772661&action=shorturl&url=a.test&format=JSON", form, `403 .*timestamp`},
			{"POST", "", "title=Post&timestamp=1930000000&signature=KEY&action=shorturl&url=a.test&format=JSON", form, shortURL},
		},
		"npm's yourls": {
			{"GET", "?signature=KEY&format=json&action=shorturl&url=a.test/%3Cnpm%3E&title=%3Cb%3E", "", nil, `200 .*"title":"<b>"`},
			{"GET", "?signature=KEY&format=json&action=db-stats", "", nil, `200 .*"db-stats":\{"total_links":[1-9]\d*,"total_clicks":0\}`},
			{"GET", "?signature=KEY&format=json&action=stats&filter=last&limit=1", "", nil, `200 .*"links":\{"link_1":\{[^}]*npm[^}]*\}\},"stats"`},
			{"GET", "?signature=KEY&action=stats&filter=last&limit=1", "", nil, `200 .*<links><link_1>.*<title>&lt;b&gt;</title>.*</link_1></links><stats>`},
		},
		"mistakes": {
			{"GET", "?action=version&format=json", "", nil, `403 .*"errorCode":"403"`},
			{"GET", "?action=version&format=json&signature=wrong", "", nil, `403 .*"errorCode":"403"`},
			{"GET", "?action=delete&signature=KEY", "", nil, `400 .*<errorCode>400</errorCode>`},
			{"GET", "?action=expand&shorturl=secret&signature=KEY&format=json", "", nil, `404 .*"errorCode":"404"`},
			{"GET", "?action=shorturl&url=javascript:x&signature=KEY&format=json", "", nil, `400 .*error:nourl`},
			{"GET", "?action=shorturl&url=a.test/%E9&signature=KEY&format=json", "", nil, `400 .*UTF-8`},
			{"GET", "?action=version&signature=KEY&format=jsonp&callback=alert", "", nil, `400 Skiff answers with no script`},
			{"HEAD", "?action=shorturl&url=a.test&signature=KEY", "", nil, `405 `},
		},
	}
}

func TestTheClientsOfShlinkAndYOURLS(t *testing.T) {
	accessLog := filepath.Join(t.TempDir(), "access.log")
	nodes := startTrio(t, func(c *node.Config) { c.AccessLog = accessLog })
	api, server, ctx := nodes[0].client(t), nodes[0].URL(), t.Context()
	must(api.CreateLink(ctx, link.Draft{LongURL: "a.test/admins", Alias: "secret"}))
	_, _, err := api.CreateAccount(ctx, "red", link.AccountPatch{})
	check(t, err)
	keys := map[link.AccountRole]string{}
	for _, role := range []link.AccountRole{link.RoleViewer, link.RoleEditor} {
		answer := must(testbed.Call("POST", server, "/v1/accounts/red/keys", fmt.Sprintf(`{"role": %q}`, role)))
		keys[role] = decode(answer.Body)["key"].(string)
	}
	for base, clients := range map[string]map[string][]clientCall{"/-/shlink": shlinkClients(), "/-/yourls/yourls-api.php": yourlsClients()} {
		for name, calls := range clients {
			t.Run(path.Base(base)+"/"+name, func(t *testing.T) {
				for _, call := range calls {
					call.check(t, server, base, keys[link.RoleEditor])
				}
			})
		}
	}

	t.Run("a viewer only reads", func(t *testing.T) {
		for _, call := range []clientCall{
			{"GET", "/shlink/rest/v3/short-urls/post", "", []string{"X-Api-Key", "KEY"}, `200 `},
			{"DELETE", "/shlink/rest/v3/short-urls/post", "", []string{"X-Api-Key", "KEY"}, `403 `},
			{"DELETE", "/shlink/rest/v3/tags?tags[]=wp", "", []string{"X-Api-Key", "KEY"}, `403 `},
			{"GET", "/shlink/rest/v3/short-urls/shorten?apiKey=KEY&longUrl=a.test", "", nil, `403 `},
			{"GET", "/yourls/yourls-api.php?action=shorturl&url=a.test&signature=KEY", "", nil, `403 `},
		} {
			call.check(t, server, "/-", keys[link.RoleViewer])
		}
	})

	t.Run("at their usual paths", func(t *testing.T) {
		for _, status := range []string{"404 ", "200 "} {
			clientCall{"GET", "/rest/v3/tags", "", []string{"X-Api-Key", "KEY"}, status}.check(t, server, "", keys[link.RoleEditor])
			clientCall{"GET", "/yourls-api.php?action=version&signature=KEY", "", nil, status}.check(t, server, "", keys[link.RoleEditor])
			_, _, err := api.UpdateSettings(ctx, link.SettingsPatch{CompatiblePaths: link.To(true)})
			check(t, err)
		}
	})

	nodes[0].stop()
	logs := string(must(os.ReadFile(accessLog))) + nodes[0].log.String()
	if !strings.Contains(logs, `"path":"/-/yourls/yourls-api.php"`) || strings.Contains(logs, keys[link.RoleEditor]) {
		t.Error("the logs lack the calls, or have their key")
	}
}
