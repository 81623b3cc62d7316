package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

// unitSetting returns the values that the Debian unit gives a setting.
func unitSetting(name string) (values []string) {
	unit := string(must(os.ReadFile("../../../deploy/debian/skiff.service")))
	for _, match := range regexp.MustCompile(`(?m)^`+name+`=(.*)$`).FindAllStringSubmatch(unit, -1) {
		values = append(values, match[1])
	}
	return values
}

// startUntil starts a command, and returns when it has printed text.
func startUntil(t *testing.T, command *exec.Cmd, text string) {
	t.Helper()
	output := must(os.Create(filepath.Join(t.TempDir(), "output")))
	defer func() { check(t, output.Close()) }()
	command.Stdout, command.Stderr = output, output
	check(t, command.Start())
	t.Cleanup(func() { _ = command.Process.Kill() })
	check(t, testbed.Eventually(func() error {
		if printed := string(must(os.ReadFile(output.Name()))); !strings.Contains(printed, text) {
			return fmt.Errorf("%v has not printed %q:\n%s", command.Args, text, printed)
		}
		return nil
	}))
}

// throughShell runs a line of shell in the command's process before the command.
func throughShell(command *exec.Cmd, line string) *exec.Cmd {
	command.Path, command.Args = "/bin/sh", append([]string{"sh", "-c", line + `; exec "$@"`, "sh"}, command.Args...)
	return command
}

func TestTheUnitRestartsACrashAndNotAWrongSetting(t *testing.T) {
	s, ports := newShell(t), reservePorts(t)
	asUnit := func(args ...string) *exec.Cmd {
		command := throughShell(s.serve(ports, args...), "ulimit -c 0")
		command.Env = append(command.Env, unitSetting("Environment")...)
		return command
	}
	restarts := func(ended *exec.Cmd) bool {
		status := ended.ProcessState.ExitCode()
		return status != 0 && !slices.Contains(unitSetting("RestartPreventExitStatus"), fmt.Sprint(status))
	}

	wrong := asUnit("--log-level", "loud")
	expect(t, wrong, 2, "is not known")
	if restarts(wrong) {
		t.Error("a wrong setting would be tried again for ever")
	}

	crashing := asUnit()
	startUntil(t, crashing, "msg=ready")
	// The runtime takes this for a fatal error, and ends as after a panic.
	check(t, crashing.Process.Signal(syscall.SIGSEGV))
	if err := crashing.Wait(); !restarts(crashing) {
		t.Errorf("a crash ends with %v, after which the node stays down", err)
	}
}

func TestAReloadReopensTheAccessLogAndGoesOn(t *testing.T) {
	cluster := newCluster(t, 1)
	n := cluster.Nodes()[0]
	created := must(shorten(n, link.Draft{LongURL: "https://example.com/"}))
	reload := func(logged string) {
		t.Helper()
		command := exec.CommandContext(t.Context(), "sh", "-c", unitSetting("ExecReload")[0])
		command.Env = []string{fmt.Sprint("MAINPID=", n.PID())}
		check(t, command.Run())
		check(t, n.AwaitLog(logged))
	}
	reload("no access log to reopen")
	followAll(t, []link.Link{created}, n)
	check(t, n.Stop())

	dir := filepath.Join(t.TempDir(), "logs")
	path := filepath.Join(dir, "access.log")
	n.Flags = append(n.Flags, "--access-log", path)
	check(t, os.Mkdir(dir, 0o700), n.Start(), os.Rename(dir, dir+".1"))
	reload("cannot reopen the access log")
	check(t, os.Mkdir(dir, 0o700))
	reload("reopened the access log")
	must(os.Stat(path))
	followAll(t, []link.Link{created}, n)
	check(t, n.Stop())
	if logged := string(must(os.ReadFile(path))); !strings.Contains(logged, created.Code) {
		t.Errorf("the new log lacks the visit:\n%s", logged)
	}
}

func TestDevStopsCleanlyWithItsTerminal(t *testing.T) {
	ports := reservePorts(t)
	dev := newShell(t).command("dev", "--http-port", fmt.Sprint(ports.Port(0)), "--cluster-port", fmt.Sprint(ports.Port(3)))
	if signal.Ignored(syscall.SIGHUP) {
		t.Skip("the tests run under nohup, which the command would inherit")
	}
	startUntil(t, dev, "Admin key")
	check(t, dev.Process.Signal(syscall.SIGHUP))
	check(t, dev.Wait())
}
