package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/skifflinks/skiff/internal/test/testbed"
)

// cores are lists for taskset.
type cores struct{ server, load, all string }

// findCores takes the first and the last core that this process may use.
func findCores() (cores, error) {
	all, err := statusField(os.Getpid(), "Cpus_allowed_list")
	if err != nil {
		return cores{}, err
	}
	ends := strings.FieldsFunc(all, func(r rune) bool { return r == ',' || r == '-' })
	if len(ends) < 2 {
		return cores{}, errors.New("this needs two cores")
	}
	return cores{server: ends[0], load: ends[len(ends)-1], all: all}, nil
}

// pin moves every thread of some processes.
func pin(cores string, pids ...int) error {
	for _, pid := range pids {
		if output, err := exec.Command("taskset", "-a", "-p", "-c", cores, strconv.Itoa(pid)).CombinedOutput(); err != nil {
			return fmt.Errorf("taskset: %w: %s", err, output)
		}
	}
	return nil
}

// renice makes every thread of some processes nicer than this one. Later threads inherit it.
func renice(by int, pids ...int) error {
	own, err := statFields(os.Getpid())
	if err != nil {
		return err
	}
	for _, pid := range pids {
		threads, err := threadsOf(pid)
		if err != nil {
			return err
		}
		for _, thread := range threads {
			err := unix.Setpriority(unix.PRIO_PROCESS, thread, int(own[statNice])+by)
			if err != nil && !errors.Is(err, unix.ESRCH) {
				return fmt.Errorf("renice process %d: %w", pid, err)
			}
		}
	}
	return nil
}

// reniceThread does the same for the calling thread alone.
func reniceThread(by int) error {
	const self = "/proc/thread-self"
	target, err := os.Readlink(self)
	if err != nil {
		return err
	}
	own, err := statFields(os.Getpid())
	if err != nil {
		return err
	}
	thread := int(numbers(filepath.Base(target))[0])
	return os.NewSyscallError("setpriority", unix.Setpriority(unix.PRIO_PROCESS, thread, int(own[statNice])+by))
}

func threadsOf(pid int) (threads []int, err error) {
	entries, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	for _, entry := range entries {
		thread, _ := strconv.Atoi(entry.Name()) // they are digits
		threads = append(threads, thread)
	}
	return threads, err
}

// Places in the result of statFields, which are the numbers in proc_pid_stat(5) less three.
const statUser, statSystem, statNice = 11, 12, 16

// statFields returns what follows a process's name in its stat file.
func statFields(pid int) ([]int64, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return nil, err
	}
	return numbers(string(text[bytes.LastIndexByte(text, ')')+1:])), nil
}

// numbers reads each word as a number, or else as zero.
func numbers(line string) (values []int64) {
	for word := range strings.FieldsSeq(line) {
		value, _ := strconv.ParseInt(word, 10, 64)
		values = append(values, value)
	}
	return values
}

func statusField(pid int, name string) (string, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return "", err
	}
	_, rest, found := strings.Cut(string(status), "\n"+name+":")
	if !found {
		return "", fmt.Errorf("process %d has no %s, so it has ended", pid, name)
	}
	return strings.Fields(rest)[0], nil
}

// The kinds of resident memory. Only memoryOwn leaves out mapped files, such as the program and the Raft log.
const memoryNow, memoryPeak, memoryOwn = "VmRSS", "VmHWM", "RssAnon"

// mostMemory returns the bytes of the process that has the most.
func mostMemory(kind string, pids ...int) (most int64, err error) {
	for _, pid := range pids {
		field, err := statusField(pid, kind)
		if err != nil {
			return 0, err
		}
		kibibytes, err := strconv.ParseInt(field, 10, 64)
		if err != nil {
			return 0, err
		}
		most = max(most, kibibytes<<10)
	}
	return most, nil
}

func resetMemoryPeak(pids ...int) (err error) {
	for _, pid := range pids {
		err = errors.Join(err, os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", pid), []byte("5"), 0))
	}
	return err
}

// cpuTime adds up the user and system time of processes, from the clocks that clock_getcpuclockid(3) names.
func cpuTime(pids ...int) (total time.Duration, err error) {
	for _, pid := range pids {
		var used unix.Timespec
		if err := unix.ClockGettime(int32(^pid<<3|2), &used); err != nil {
			return 0, fmt.Errorf("process %d has ended: %w", pid, err)
		}
		total += time.Duration(used.Nano())
	}
	return total, nil
}

// diskUse is what du would say.
func diskUse(dir string) (total int64, err error) {
	err = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		var stat syscall.Stat_t
		if err == nil {
			err = syscall.Lstat(path, &stat)
		}
		if total += stat.Blocks * 512; errors.Is(err, fs.ErrNotExist) {
			return nil // compacted away meanwhile
		}
		return err
	})
	return total, err
}

// peer is a server that Skiff is compared with.
type peer struct {
	ports     *testbed.Ports
	processes []*exec.Cmd
}

func (p *peer) start(args ...string) error {
	command := exec.Command(args[0], args[1:]...)
	command.Stderr, command.SysProcAttr = os.Stderr, testbed.DieWithParent()
	if err := command.Start(); err != nil {
		return err
	}
	p.processes = append(p.processes, command)
	return nil
}

func (p *peer) pids() (pids []int) {
	for _, command := range p.processes {
		pids = append(pids, command.Process.Pid)
	}
	return pids
}

func (p *peer) stop() {
	for _, command := range p.processes {
		_ = command.Process.Kill()
	}
	for _, command := range p.processes {
		_ = command.Wait() // it was killed
	}
	p.ports.Release()
}
