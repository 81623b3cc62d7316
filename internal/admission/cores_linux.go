package admission

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// availableCores returns how much CPU the process can get. GOMAXPROCS alone would overstate that: Go
// rounds a container's quota up, and to two at least, and the kernel then stops the whole process in bursts.
func availableCores() float64 {
	cores := float64(runtime.GOMAXPROCS(0))
	var allowed unix.CPUSet
	if unix.SchedGetaffinity(0, &allowed) == nil {
		cores = min(cores, float64(allowed.Count()))
	}
	if text, err := os.ReadFile(quotaFile()); err == nil {
		cores = min(cores, parseQuota(string(text), cores))
	}
	return cores
}

// quotaFile is that of the process's cgroup, in version 2.
var quotaFile = sync.OnceValue(func() string {
	groups, _ := os.ReadFile("/proc/self/cgroup") // without it there is no quota to find
	_, path, _ := strings.Cut(string(groups), "0::")
	return filepath.Join("/sys/fs/cgroup", strings.TrimSpace(path), "cpu.max")
})

// parseQuota reads microseconds for each period and the period, such as "150000 100000". No limit is "max 100000".
func parseQuota(text string, unlimited float64) float64 {
	var quota, period float64
	if _, err := fmt.Sscan(text, &quota, &period); err != nil || period <= 0 {
		return unlimited
	}
	return quota / period
}
