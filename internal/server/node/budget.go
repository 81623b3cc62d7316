package node

import (
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"

	"github.com/skifflinks/skiff/link"
)

// Room is the memory beside the caches.
const (
	defaultRoom = 768 << 20
	leastRoom   = 128 << 20
)

// What one connection holds, in the kernel too.
const (
	idleConnBytes    = 3 << 10
	idleTLSConnBytes = 8 << 10
	activeConnBytes  = 48 << 10
	stalledConnBytes = 64 << 10
)

const (
	leastDescriptors = 256
	// spareDescriptors are for listeners, the Raft log, and files that are open for a moment.
	spareDescriptors = 32
	// mostStoreFiles is Pebble's default, and mostClusterConns fits the cluster port's handshakes and gossip.
	mostStoreFiles   = 1000
	mostClusterConns = 512
)

// budget divides a node's memory and descriptors, so that no kind of load can take what another needs.
type budget struct {
	// memory is what the process is to stay within, and heapBytes the part of it that Go manages.
	memory       uint64
	heapBytes    int64
	requestBytes int64

	storeFiles, grpcConns                int
	httpConns, activeConns, stalledConns int
}

func planBudget(config Config, log *slog.Logger) (budget, error) {
	var limit syscall.Rlimit // Go has raised the soft limit to the hard one
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return budget{}, os.NewSyscallError("getrlimit", err)
	}
	descriptors := int(min(limit.Cur, 1<<30))
	if least := leastDescriptors + runtime.GOMAXPROCS(0); descriptors < least {
		return budget{}, fmt.Errorf("the process may open %d files, and needs %d or more; raise ulimit -n, or LimitNOFILE under systemd",
			descriptors, least)
	}
	cgroupLimit, err := memlimit.FromCgroup()
	if err != nil {
		log.Debug("no cgroup limits the node's memory", "cause", err)
		cgroupLimit = 0
	}
	planned := divide(config, memoryFor(config, cgroupLimit), descriptors, runtime.GOMAXPROCS(0))
	if cgroupLimit != 0 && cgroupLimit < planned.memory {
		log.Warn("the node may need more memory than its cgroup allows; raise that, or lower --cache-size or --memory-limit",
			"needs", humanize.IBytes(planned.memory), "cgroup", humanize.IBytes(cgroupLimit))
	}
	return planned, nil
}

// memoryFor takes zero for no cgroup. One that is too small is not followed, since Go would then do little but collect garbage.
func memoryFor(config Config, cgroupLimit uint64) uint64 {
	switch {
	case config.MemoryLimit != 0:
		return config.MemoryLimit
	case cgroupLimit != 0:
		return max(cgroupLimit, config.CacheSize+leastRoom)
	default:
		return config.CacheSize + defaultRoom
	}
}

// divide gives a sixth of the room to large requests, a sixth to idle connections and a quarter
// to stalled ones. The rest is for clicks, the log, ordinary requests and garbage.
func divide(config Config, memory uint64, descriptors, cores int) budget {
	room := int(memory - config.CacheSize)
	// The store's half of the cache is on the heap. Outside it are the other half, the program, and the mapped Raft log.
	heap := int64(config.CacheSize/2) + int64(room)*3/4
	b := budget{
		memory: memory, heapBytes: heap, requestBytes: int64(room / 6),
		storeFiles:   min(descriptors/4, mostStoreFiles),
		grpcConns:    min(descriptors/8, link.MaxConnections),
		activeConns:  min(room/activeConnBytes, link.MaxConnections),
		stalledConns: room / 4 / stalledConnBytes,
	}
	reserved := b.storeFiles + b.grpcConns + min(descriptors/8, mostClusterConns) + spareDescriptors + cores
	connBytes := idleConnBytes
	if len(config.TLSCertFiles) > 0 {
		connBytes = idleTLSConnBytes
	}
	b.httpConns = min(descriptors-reserved, room/6/connBytes)
	return b
}

// LimitHeap has Go collect garbage in time to stay within the node's memory,
// unless GOMEMLIMIT says otherwise. It is for a process that runs one node.
func (n *Node) LimitHeap() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(n.budget.heapBytes)
	}
}
