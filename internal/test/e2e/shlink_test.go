package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/internal/test/testbed/cases"
)

// shlinkExchange is a call of Shlink's SDK, with its answer.
type shlinkExchange struct {
	Method, Path, ContentType, Body string
	Status                          int
}

func runShlinkSDK(t *testing.T, server string) (exchanges []shlinkExchange) {
	tools := filepath.Join(cases.Root(), "tools", "web")
	if _, err := os.Stat(filepath.Join(tools, "node_modules", "@shlinkio")); err != nil {
		if os.Getenv("SKIFF_TEST_BROWSER") != "" {
			t.Fatalf("run make lint-web, which installs Shlink's SDK: %v", err)
		}
		t.Skip("skipped Shlink's SDK: run make lint-web, which installs it")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*testbed.Patience)
	defer cancel()
	command := exec.CommandContext(ctx, "node", filepath.Join(tools, "shlink", "main.js"), server, testbed.AdminKey)
	var complaints strings.Builder
	command.Stderr = &complaints
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, &complaints)
	}
	check(t, json.Unmarshal(output, &exchanges))
	return exchanges
}

// shlinkOperation is a method of a path in Shlink's OpenAPI description.
type shlinkOperation struct {
	file, method string
	path         *regexp.Regexp
	responses    map[string]struct{ Content map[string]json.RawMessage }
}

// shlinkOperations has those with a fixed path first.
func shlinkOperations(t *testing.T) (operations []shlinkOperation) {
	var document struct {
		Paths map[string]struct {
			File string `json:"$ref"`
		}
	}
	check(t, json.Unmarshal(cases.Read(t, "shlink-api/swagger.json"), &document))
	parameter := regexp.MustCompile(`v\{version\}/|\{\w+\}`)
	for _, path := range slices.Sorted(maps.Keys(document.Paths)) {
		if !strings.HasPrefix(path, "/rest/") {
			continue
		}
		file := "shlink-api/" + document.Paths[path].File
		var methods map[string]struct {
			Responses map[string]struct{ Content map[string]json.RawMessage }
		}
		check(t, json.Unmarshal(cases.Read(t, file), &methods))
		pattern := parameter.ReplaceAllString(strings.Replace(strings.TrimPrefix(path, "/rest/"), "v{version}/", "", 1), "[^/]+")
		for method, described := range methods {
			operations = append(operations, shlinkOperation{file, method, regexp.MustCompile("/rest/v3/" + pattern + "$"), described.Responses})
		}
	}
	return operations
}

func (o shlinkOperation) check(t *testing.T, exchange shlinkExchange) {
	status := strconv.Itoa(exchange.Status)
	if _, isDescribed := o.responses[status]; !isDescribed && exchange.Status >= http.StatusBadRequest {
		status = "default"
	}
	response, isDescribed := o.responses[status]
	contentType, _, _ := strings.Cut(exchange.ContentType, ";")
	if !isDescribed || exchange.Body != "" && response.Content[contentType] == nil {
		t.Errorf("Shlink's description has no such answer as %+v", exchange)
		return
	}
	if !strings.HasSuffix(contentType, "json") {
		return
	}
	pointer := fmt.Sprintf("#/%s/responses/%s/content/%s/schema", o.method, status, strings.ReplaceAll(contentType, "/", "~1"))
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema := must(compiler.Compile((&url.URL{Scheme: "file", Path: cases.Path(o.file)}).String() + pointer))
	err := schema.Validate(must(jsonschema.UnmarshalJSON(strings.NewReader(exchange.Body))))
	// Shlink names longUrl too when a create has a bad one. Its description forgets to list that.
	isForgotten := o.method == "post" && strings.Contains(exchange.Body, `"invalidElements":["longUrl"]`)
	if err != nil && !isForgotten {
		t.Errorf("%+v: %v", exchange, err)
	}
}

func TestShlinksOwnSDK(t *testing.T) {
	cluster := newCluster(t, 3, "--base-url", "https://sk.test")
	expect(t, cluster.Command("domain", "update", "sk.test", "--editable", "default"), 0, "")
	expect(t, cluster.Command("domain", "add", "https://brand.test"), 0, "")
	exchanges := runShlinkSDK(t, cluster.Others(must(cluster.Leader()))[0].URL())

	t.Run("its answers are as Shlink describes them", func(t *testing.T) {
		for _, operation := range shlinkOperations(t) {
			isCalled := false
			exchanges = slices.DeleteFunc(exchanges, func(exchange shlinkExchange) bool {
				matches := strings.EqualFold(exchange.Method, operation.method) && operation.path.MatchString(exchange.Path)
				if matches {
					isCalled = true
					operation.check(t, exchange)
				}
				return matches
			})
			if !isCalled {
				t.Errorf("%s of %s was not called", operation.method, operation.file)
			}
		}
		if len(exchanges) > 0 {
			t.Errorf("Shlink does not describe %+v", exchanges)
		}
	})

	t.Run("an import pages through the same API", func(t *testing.T) {
		target := newCluster(t, 1, "--base-url", "https://sk.test")
		expect(t, target.Command("domain", "add", "https://brand.test"), 0, "")
		source := cluster.Nodes()[0].URL() + "/-/shlink/rest/v3"
		expect(t, target.Command("import", "--from", "shlink", source), 2, "SKIFF_FROM_KEY")
		expect(t, target.Command("import", "--from", "shlink", source, "--from-key-file", saveFile(t, "wrong")), 1, "check the key")
		expect(t, target.Command("import", "--from", "shlink", source, "--from-key-file", saveFile(t, testbed.AdminKey)), 0, "(shlink): 3 created,")
		check(t, testbed.Follow(target.Nodes()[0].URL(), "get-app?any=1", "https://m.test/any?any=1"))
	})
}
