package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func readProjectFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile("../../" + path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEveryFlagIsDocumented(t *testing.T) {
	guide := readProjectFile(t, "docs/configuration.md")
	newServeCommand().Flags().VisitAll(func(flag *pflag.Flag) {
		if !strings.Contains(guide, "`--"+flag.Name+"`") {
			t.Errorf("docs/configuration.md lacks --%s", flag.Name)
		}
	})
}

// A variable that names no setting would be ignored in silence.
func TestDeploymentsUseSettingsThatExist(t *testing.T) {
	flags := newServeCommand().Flags()
	for _, file := range []string{"deploy/Dockerfile", "deploy/compose.yaml", "deploy/kubernetes.yaml"} {
		for _, match := range regexp.MustCompile(`SKIFF_([A-Z_]+)`).FindAllStringSubmatch(readProjectFile(t, file), -1) {
			name := strings.ReplaceAll(strings.ToLower(match[1]), "_", "-")
			if flags.Lookup(name) == nil && name != "cluster-secret" && name != "admin-key" && name != "api-key" {
				t.Errorf("%s sets %s", file, match[0])
			}
		}
	}
	uncommented := regexp.MustCompile(`(?m)^# ([a-z-]+: )`).ReplaceAllString(readProjectFile(t, "deploy/debian/skiff.yaml"), "$1")
	if err := applyConfig(flags, uncommented); err != nil || !flags.Changed("join") {
		t.Errorf("the package's example settings were not taken: %v", err)
	}
}

func TestPathsMayHoldSpaces(t *testing.T) {
	flags := newServeCommand().Flags()
	err := applyConfig(flags, "tls-cert-file: [my certs/a.pem, b.pem]")
	if got := flags.Lookup("tls-cert-file").Value.String(); err != nil || got != "my certs/a.pem,b.pem" {
		t.Errorf("got %q, %v", got, err)
	}
}
