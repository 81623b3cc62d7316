package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"

	"github.com/skifflinks/skiff/internal/server/node"
)

func configure(t *testing.T, file string, args ...string) (*serveOptions, error) {
	path := filepath.Join(t.TempDir(), "skiff.yaml")
	if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	options, command := &serveOptions{Config: node.DefaultConfig()}, &cobra.Command{}
	options.addFlags(command)
	if err := command.ParseFlags(append(args, "--config", path)); err != nil {
		return nil, err
	}
	return options, options.complete(command)
}

func TestAFlagBeatsAVariableAndThatBeatsTheFile(t *testing.T) {
	t.Setenv("SKIFF_NODE_NAME", "variable")
	t.Setenv("SKIFF_DATA_DIR", "variable")
	const file = "---\n# a comment\nnode-name: file\ndata-dir: file\ncache_size: 1.5GiB\njoin:\n  - a\n  - b:7000\nread-replica: yes\napi-addr:\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)
	for _, saved := range []string{file, "\ufeff" + strings.ReplaceAll(file, "\n", "\r\n"), utf16, file + "---\n"} {
		options, err := configure(t, saved, "--node-name", "flag")
		if err != nil {
			t.Fatal(err)
		}
		if got, want := fmt.Sprintln(options.Name, options.DataDir, options.CacheSize, options.Join, options.ReadReplica), "flag variable 1610612736 [a b:7000] true\n"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestBadSettingsNameTheirCause(t *testing.T) {
	for file, want := range map[string]string{
		"data-dir: a\ndatadir: b":         `line 2: there is no setting "datadir"`,
		"data-dir: a\ndata_dir: b":        "set twice",
		"data-dir: [a, b]":                "single value",
		"data-dir=a":                      "name: value",
		"data-dir: a\n---\nnode-name: b":  "more than one",
		"cluster-secret: abc":             "cluster-secret-file",
		"cache-size: 1,5GiB":              "such as 256MiB",
		"cache-size: 256":                 "with a unit",
		"election-timeout: 300":           "missing unit",
		"bootstrap-expect: 3":             "needs --join",
		"join: http://a:7701":             "not a gossip address",
		"read-replica: true":              "needs --join",
		"code-length: 5":                  "use 6 to 20",
		"base-url: https://sk.example/?s": "remove the query",
		`node-name: "a\e[31m"`:            "--node-name",
		"cluster-secret-file: /no/such":   "--cluster-secret-file",
	} {
		if _, err := configure(t, file); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gave %v, want %q", file, err, want)
		}
	}
}
