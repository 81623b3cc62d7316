package e2e

import (
	"os"
	"slices"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/skifflinks/skiff/link"
)

// podSpec is what the manifest says about stopping a pod.
type podSpec struct {
	GraceSeconds int `yaml:"terminationGracePeriodSeconds"`
	Containers   []struct {
		Lifecycle struct {
			PreStop struct{ Exec struct{ Command []string } } `yaml:"preStop"`
		}
	}
}

func readPodSpec(t *testing.T) podSpec {
	t.Helper()
	file := must(os.Open("../../../deploy/kubernetes.yaml"))
	defer func() { check(t, file.Close()) }()
	for decoder := yaml.NewDecoder(file); ; {
		var object struct {
			Kind string
			Spec struct{ Template struct{ Spec podSpec } }
		}
		check(t, decoder.Decode(&object))
		if object.Kind == "StatefulSet" {
			return object.Spec.Template.Spec
		}
	}
}

func TestAPodWaitsForTheLastOneBeforeItStops(t *testing.T) {
	pod := readPodSpec(t)
	hook := pod.Containers[0].Lifecycle.PreStop.Exec.Command
	timeoutAt := slices.Index(hook, "--timeout")
	if timeoutAt < 0 {
		t.Fatalf("the hook %q has no timeout", hook)
	}
	const stopping = 30 * time.Second
	if left := time.Duration(pod.GraceSeconds)*time.Second - must(time.ParseDuration(hook[timeoutAt+1])); left < stopping {
		t.Errorf("the hook leaves %s for the node to drain and stop", left)
	}

	cluster := newCluster(t, 3)
	last, next := cluster.Nodes()[2], cluster.Nodes()[1]
	runHook := func(status int, text string, flags ...string) {
		t.Helper()
		command := cluster.Command(slices.Concat(hook[1:], flags)...)
		command.Env = append(command.Env, "SKIFF_SERVER=", "SKIFF_DATA_DIR="+next.Dir)
		expect(t, command, status, text)
	}
	check(t, last.Stop())
	created := must(shorten(next, link.Draft{LongURL: "https://example.com/"}))
	runHook(1, "not safe to stop", "--timeout", "2s")
	check(t, last.Start())
	runHook(0, "Every node is healthy")

	// The last pod has caught up, and is ready and redirects even with no quorum.
	for _, n := range cluster.Nodes() {
		n.Kill()
	}
	check(t, last.Start(), last.Ready())
	followAll(t, []link.Link{created}, last)
}
