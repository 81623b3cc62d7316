package testbed

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// Node is one skiff process, through its restarts. Its fields take effect at the next Start.
type Node struct {
	Name, Binary, Dir string
	Flags, Env        []string
	// Wrapper is a command that runs the node, such as taskset.
	Wrapper []string
	// Host, if set, takes the place of loopback. It is for a Wrapper that enters a network namespace.
	Host netip.Addr
	// ServesHTTPS gives it --https-addr.
	ServesHTTPS bool

	cluster *Cluster
	ports   atomic.Pointer[Ports]
	process atomic.Pointer[process]
}

type process struct {
	*os.Process
	exited chan struct{}
	err    error
}

// Move gives the node new addresses.
func (n *Node) Move() error {
	ports, err := ReservePorts()
	if err != nil {
		return err
	}
	if old := n.ports.Swap(ports); old != nil {
		old.Release()
	}
	return nil
}

func (n *Node) addr(i int) string {
	ports := n.ports.Load()
	if !n.Host.IsValid() {
		return ports.Addr(i)
	}
	return netip.AddrPortFrom(n.Host, uint16(ports.Port(i))).String()
}

// HTTPAddr is where the node serves links and REST.
func (n *Node) HTTPAddr() string { return n.addr(0) }

// HTTPSAddr is where the node serves the same with TLS, if it ServesHTTPS.
func (n *Node) HTTPSAddr() string { return n.addr(4) }

// GossipAddr is where the node gossips.
func (n *Node) GossipAddr() string { return n.addr(2) }

// GRPCAddr is where the node serves gRPC.
func (n *Node) GRPCAddr() string { return n.addr(3) }

// URL is HTTPAddr as a URL.
func (n *Node) URL() string { return "http://" + n.HTTPAddr() }

// Command prepares the node's command. Unless the node is alone, it joins all the others.
func (n *Node) Command() *exec.Cmd {
	args := slices.Concat(n.Wrapper, []string{
		n.Binary, "serve", "--data-dir", n.Dir, "--node-name", n.Name, "--base-url", BaseURL,
		"--http-addr", n.HTTPAddr(), "--cluster-addr", n.addr(1),
		"--gossip-addr", n.GossipAddr(), "--grpc-addr", n.GRPCAddr(),
	})
	if n.ServesHTTPS {
		args = append(args, "--https-addr", n.HTTPSAddr())
	}
	for _, other := range n.cluster.Others(n) {
		args = append(args, "--join", other.GossipAddr())
	}
	command := exec.Command(args[0], slices.Concat(args[1:], n.Flags)...)
	command.Env = slices.Concat(Environment(), []string{"SKIFF_CLUSTER_SECRET=" + Secret, "SKIFF_ADMIN_KEY=" + AdminKey}, n.Env)
	command.SysProcAttr = DieWithParent()
	return command
}

// ErrExited says that a node's process ended before it served.
var ErrExited = errors.New("the node exited")

// Start returns when the node answers requests, ready or not.
func (n *Node) Start() error {
	log, err := os.OpenFile(n.logPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	command := n.Command()
	command.Stdout, command.Stderr = log, log
	if err := command.Start(); err != nil {
		return err
	}
	p := &process{Process: command.Process, exited: make(chan struct{})}
	n.process.Store(p)
	go func() {
		p.err = command.Wait()
		close(p.exited)
	}()
	err = Eventually(func() error {
		if !n.Running() {
			return nil
		}
		_, err := Visit(n.URL(), "-/healthy")
		return err
	})
	if !n.Running() {
		text := strings.TrimSpace(n.Log())
		return fmt.Errorf("%s: %w: %s", n.Name, ErrExited, text[strings.LastIndex(text, "\n")+1:])
	}
	return err
}

// Running reports whether the node's process exists, paused or not.
func (n *Node) Running() bool { return !n.AwaitExit(0) }

// AwaitExit reports whether the process is gone within the timeout.
func (n *Node) AwaitExit(timeout time.Duration) bool {
	p := n.process.Load()
	if p == nil {
		return true
	}
	select {
	case <-p.exited:
	case <-time.After(timeout):
	}
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// PID returns the id of the node's latest process.
func (n *Node) PID() int { return n.process.Load().Pid }

// Signal sends a signal, if the node is running.
func (n *Node) Signal(signal syscall.Signal) {
	if p := n.process.Load(); p != nil {
		_ = p.Signal(signal) // fails only if it has exited
	}
}

// Kill is kill -9.
func (n *Node) Kill() {
	n.Signal(syscall.SIGKILL)
	n.AwaitExit(Patience)
}

// Stop sends SIGTERM, and returns an error unless the node then exits with status 0.
func (n *Node) Stop() error {
	n.Signal(syscall.SIGTERM)
	if !n.AwaitExit(Patience) {
		n.Signal(syscall.SIGQUIT) // puts its stacks into the log
		return fmt.Errorf("%s did not stop", n.Name)
	}
	if err := n.process.Load().err; err != nil {
		return fmt.Errorf("%s stopped with %w", n.Name, err)
	}
	return nil
}

// Ready returns an error unless /-/ready is 200.
func (n *Node) Ready() error {
	answer, err := Visit(n.URL(), "-/ready")
	if err == nil && answer.Status != http.StatusOK {
		err = fmt.Errorf("%s is %s", n.Name, strings.TrimSpace(answer.Body))
	}
	return err
}

func (n *Node) logPath() string { return n.cluster.Dir + "/" + n.Name + ".log" }

// Log returns all that the node has printed.
func (n *Node) Log() string {
	text, _ := os.ReadFile(n.logPath()) // a node that never ran has none
	return string(text)
}

// AwaitLog waits until the node has printed text.
func (n *Node) AwaitLog(text string) error {
	return Eventually(func() error {
		if !strings.Contains(n.Log(), text) {
			return fmt.Errorf("%s has not logged %q", n.Name, text)
		}
		return nil
	})
}
