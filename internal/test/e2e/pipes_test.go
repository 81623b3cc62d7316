package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/term"

	"github.com/skifflinks/skiff/link"
)

// standardOutput runs a command that must succeed.
func standardOutput(t *testing.T, command *exec.Cmd) []byte {
	t.Helper()
	var messages bytes.Buffer
	command.Stderr = &messages
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", command.Args[1:], err, &messages)
	}
	return output
}

// asInTheImage pipes input to a command that has a data directory and no temporary one.
func asInTheImage(command *exec.Cmd, dataDir string, input []byte) *exec.Cmd {
	command.Env = append(command.Env, "TMPDIR="+filepath.Join(command.Dir, "missing"), "SKIFF_DATA_DIR="+dataDir)
	command.Stdin = bytes.NewReader(input)
	return command
}

func expectNoFile(t *testing.T, dir, pattern string) {
	t.Helper()
	if left := must(filepath.Glob(filepath.Join(dir, pattern))); len(left) > 0 {
		t.Errorf("%v was left behind", left)
	}
}

func TestABackupGoesThroughPipes(t *testing.T) {
	cluster := newCluster(t, 1)
	created := must(shorten(cluster.Nodes()[0], link.Draft{LongURL: "https://example.com/"}))
	saved := standardOutput(t, cluster.Command("backup", "-"))
	expectNoFile(t, cluster.Dir, "-")
	expect(t, cluster.Command("backup", "-", "--json"), 2, "both go to standard output")

	restored := newCluster(t, 0)
	n := must(restored.Add())
	expect(t, asInTheImage(restored.Command("restore", "-"), n.Dir, saved[:len(saved)-1]), 1, "the input: it is damaged")
	expect(t, asInTheImage(restored.Command("restore", "-"), n.Dir, saved), 0, "holds 1 link")
	expectNoFile(t, n.Dir, "skiff-input-*")
	check(t, n.Start())
	followAll(t, []link.Link{created}, n)
}

func TestAnImportGoesThroughPipes(t *testing.T) {
	cluster := newCluster(t, 1)
	n := cluster.Nodes()[0]
	rows := []byte("long_url,alias\nhttps://example.com/,menu\n")
	expect(t, asInTheImage(cluster.Command("import", "-"), n.Dir, rows), 0, "1 created")
	expectNoFile(t, n.Dir, "skiff-input-*")
	expect(t, asInTheImage(cluster.Command("import", "-"), "", rows), 1, "set TMPDIR")

	for flag, want := range map[string]string{
		"--output": "long_url,alias,short_url,import_problem\nhttps://example.com/,menu,https://sk.test/menu,\n",
		"--report": "line,code,error,message\n",
	} {
		got := standardOutput(t, asInTheImage(cluster.Command("import", "-", flag, "-"), n.Dir, rows))
		if string(got) != "\ufeff"+want {
			t.Errorf("%s - printed %q", flag, got)
		}
	}
	expect(t, cluster.Command("import", "-", "--output", "-", "--report", "-"), 2, "the same file")
}

func TestAQRCodeGoesToStandardOutput(t *testing.T) {
	cluster := newCluster(t, 1)
	code := must(shorten(cluster.Nodes()[0], link.Draft{LongURL: "https://example.com/"})).Code
	for file, flags := range map[string][]string{"code.png": nil, "code.svg": {"--format", "svg"}} {
		expect(t, cluster.Command("link", "qr", code, file), 0, "Saved "+file)
		printed := standardOutput(t, cluster.Command(append([]string{"link", "qr", code, "-"}, flags...)...))
		if !bytes.Equal(printed, must(os.ReadFile(filepath.Join(cluster.Dir, file)))) {
			t.Errorf("what was printed differs from %s", file)
		}
	}
	expectNoFile(t, cluster.Dir, "-")
}

func TestATerminalIsNoFile(t *testing.T) {
	s := newShell(t)
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil || !term.IsTerminal(int(terminal.Fd())) {
		t.Skip("this host gives no terminal at /dev/ptmx")
	}
	defer func() { check(t, terminal.Close()) }()
	for _, line := range []string{"backup -", "restore -", "link qr menu -", "import rows.csv --output -"} {
		var messages strings.Builder
		command := s.command(strings.Fields(line)...)
		command.Stdin, command.Stdout, command.Stderr = terminal, terminal, &messages
		err := command.Run()
		if command.ProcessState.ExitCode() != 2 || !strings.Contains(messages.String(), "is a terminal") {
			t.Errorf("skiff %s ended with %v: %s", line, err, &messages)
		}
	}
}
