// Command bench measures three nodes beside nginx and etcd, on loopback, and
// prints one Markdown table. It needs Linux and two cores.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/skifflinks/skiff/internal/test/load"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/internal/test/testbed/cases"
)

const (
	fewLinks        = 1000
	redirectClients = 64
	createClients   = 256
	batchClients    = 8
	defaultHotTurns = 15
)

type options struct {
	binary, etcd, profiles     string
	previous, nodeFlags        string
	someLinks, manyLinks, rows int
	hugeLinks                  int
	turns, hotTurns, spans     int
	duration, span, crowd      time.Duration
	warmup                     time.Duration
	writers, niceness          int
	verbose                    bool
}

// bench is the state that the stages share.
type bench struct {
	options
	// name stands for the binary in the table, and beside is the bench of the other one, once a stage needs it.
	name   string
	beside *bench
	ctx    context.Context
	dir    string
	cores  cores
	// cluster is nil until a stage needs it, and then only grows. links are all that it holds.
	cluster      *testbed.Cluster
	links        *load.Links
	destinations load.Destinations
	// warmed is the node that has served each of the first someLinks.
	warmed *testbed.Node
	// peak is the most memory that a node had before the kernel's marks were last reset.
	peak int64
	// baseline is nil until the stage "baseline" has run.
	baseline *footprint
	// miscounts fail the stage that finds them, once it has printed its rows.
	miscounts error
}

type stage struct {
	name string
	run  func(*bench) error
}

// stages are in the order of the links that they need. Those from first to previous, and from mixed on, start afresh.
var stages = []stage{
	{"idle", (*bench).measureIdle},
	{"hot", (*bench).measureHot},
	{"first", (*bench).measureFirst},
	{"crowd", (*bench).measureCrowd},
	{"flood", (*bench).measureFlood},
	{"rules", (*bench).measureRules},
	{"events", (*bench).measureEvents},
	{"previous", (*bench).comparePrevious},
	{"creates", (*bench).measureCreates},
	{"batch", (*bench).measureBatch},
	{"baseline", (*bench).measureBaseline},
	{"zipf", (*bench).measureZipf},
	{"unknown", (*bench).measureUnknown},
	{"search", (*bench).measureSearch},
	{"large", (*bench).measureLarge},
	{"large-search", (*bench).measureLargeSearch},
	{"uniform", (*bench).measureUniform},
	{"old-lease", (*bench).measureOldLease},
	{"restart", (*bench).measureRestart},
	{"join", (*bench).measureJoin},
	{"failover", (*bench).measureFailover},
	{"mixed", (*bench).measureMixed},
	{"import", (*bench).measureImport},
	{"stats", (*bench).measureStats},
	{"huge", (*bench).measureHuge},
}

// The main thread stays the main goroutine's, so that reniceThread never changes the process's own niceness.
func init() { runtime.LockOSThread() }

func main() {
	var names []string
	for _, s := range stages {
		names = append(names, s.name)
	}
	var o options
	only := flag.String("only", strings.Join(names, ","), "the stages to run; large compares with baseline")
	flag.StringVar(&o.binary, "binary", "bin/skiff", "the skiff to measure")
	flag.StringVar(&o.previous, "previous", "", "the skiff `binary` that rules, previous, large and uniform compare with, if not the last release")
	flag.StringVar(&o.etcd, "etcd", "bin/tools/etcd", "the etcd to measure")
	flag.StringVar(&o.nodeFlags, "node-flags", "", "more flags for every node; with few links, mixed needs a small --raft-log-size")
	flag.StringVar(&o.profiles, "profile", "", "a `directory` for CPU profiles of the loaded node and the leader")
	flag.IntVar(&o.someLinks, "links", 1_000_000, "links for the stages from batch to search, and for mixed")
	flag.IntVar(&o.manyLinks, "many-links", 10_000_000, "links for the stages from large to join")
	flag.IntVar(&o.hugeLinks, "huge-links", 0, "links for the stage huge, which fills one node; without them it is left out")
	flag.IntVar(&o.rows, "rows", 1_000_000, "rows to import")
	flag.IntVar(&o.turns, "turns", 5, "turns of each measurement, of which the median is shown; unless it is given, hot and rules take 15")
	flag.DurationVar(&o.duration, "duration", 3*time.Second, "length of a turn")
	flag.IntVar(&o.spans, "spans", 3, "turns, at most, that count clicks on many links")
	flag.DurationVar(&o.span, "span", 50*time.Second, "length of those, which should exceed the time between flushes")
	flag.DurationVar(&o.crowd, "crowd", 30*time.Second, "how long a crowd goes on arriving")
	flag.IntVar(&o.writers, "writers", 12_000, "connections that offer creates in mixed; the default fits in 20,000 descriptors")
	flag.DurationVar(&o.warmup, "warmup", 2*time.Second, "how long the redirects of mixed run before they are timed; 0 includes their onset")
	flag.IntVar(&o.niceness, "nice", 19, "how much nicer than the load generator the nodes and commands on its core are")
	flag.BoolVar(&o.verbose, "verbose", false, "describe each turn of hot, first, crowd, flood, previous, search, large and mixed on standard error")
	flag.Parse()
	o.hotTurns = defaultHotTurns
	flag.Visit(func(given *flag.Flag) {
		if given.Name == "turns" {
			o.hotTurns = o.turns
		}
	})

	chosen := strings.Split(*only, ",")
	var err error
	if i := slices.IndexFunc(chosen, func(name string) bool { return !slices.Contains(names, name) }); i >= 0 {
		err = fmt.Errorf("there is no stage %q; choose from %s", chosen[i], strings.Join(names, ", "))
	} else {
		err = run(o, chosen)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(o options, chosen []string) (err error) {
	tooFewLinks := o.someLinks < fewLinks || o.manyLinks < o.someLinks
	tooShort := min(o.duration, o.span, o.crowd) < time.Second
	if tooFewLinks || tooShort || min(o.rows, o.turns, o.spans) < 1 {
		return errors.New("this needs a thousand -links, no fewer -many-links, a row, a turn and a span, " +
			"and a second for each turn, span and crowd")
	}
	for _, program := range []string{"taskset", "prlimit"} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("%s is missing; this needs Linux, with util-linux", program)
		}
	}
	// Two loads at once each block a thread, also when they are pinned to one core.
	runtime.GOMAXPROCS(max(4, runtime.NumCPU()))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	b := &bench{options: o, name: "Skiff", ctx: ctx}
	if b.cores, err = findCores(); err != nil {
		return err
	}
	if b.destinations, err = readDestinations(); err != nil {
		return err
	}
	if b.binary, err = filepath.Abs(b.binary); err != nil {
		return err
	}
	// Not the temporary directory, which may be in memory and would make fsync free.
	if b.dir, err = os.MkdirTemp(filepath.Dir(b.binary), "bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.discardCluster(), b.discardPrevious(), os.RemoveAll(b.dir)) }()

	printHeading()
	var failed []string
	for _, s := range stages {
		if !slices.Contains(chosen, s.name) || ctx.Err() != nil {
			continue
		}
		began := time.Now()
		b.miscounts = nil
		err := s.run(b)
		if err := errors.Join(err, b.miscounts, b.unpin()); err != nil {
			row{work: "The stage " + s.name, skiff: fmt.Sprintf("%.400s", err), verdict: "**failed**"}.print()
			failed = append(failed, s.name)
		}
		fmt.Fprintf(os.Stderr, "bench: %s took %s\n", s.name, time.Since(began).Round(time.Second))
	}
	if failed != nil {
		err = fmt.Errorf("these stages failed: %s", strings.Join(failed, ", "))
	}
	return cmp.Or(context.Cause(ctx), err)
}

func readDestinations() (load.Destinations, error) {
	text, err := os.ReadFile(filepath.Join(cases.Root(), "..", "shared", "cases", "real-urls.txt"))
	if errors.Is(err, fs.ErrNotExist) {
		fmt.Fprintln(os.Stderr, "bench: ../shared/cases/real-urls.txt is absent, so the destinations are made up")
		err = nil
	}
	return load.NewDestinations(strings.Fields(string(text))), err
}

// pause lets time pass that is itself being measured, or that a poll leaves to the servers.
func (b *bench) pause(length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-b.ctx.Done():
		return context.Cause(b.ctx)
	}
}
