package node

import (
	"strings"
	"testing"
)

func TestDescriptorsAndMemoryAreNeverPromisedTwice(t *testing.T) {
	for _, descriptors := range []int{leastDescriptors + 2, 1024, 20_000, 1 << 20} {
		for _, room := range []uint64{leastRoom, defaultRoom, 64 << 30} {
			config := DefaultConfig()
			b := divide(config, config.CacheSize+room, descriptors, 2)
			if spare := descriptors - b.httpConns - b.grpcConns - b.storeFiles; spare < spareDescriptors+descriptors/10 && spare < mostClusterConns {
				t.Errorf("of %d descriptors, %d are left for the cluster: %+v", descriptors, spare, b)
			}
			if b.httpConns < min(descriptors/3, 5000) {
				t.Errorf("of %d descriptors, visitors get %d", descriptors, b.httpConns)
			}
			if offHeap := config.CacheSize / 2; uint64(b.heapBytes)+offHeap >= b.memory {
				t.Errorf("the heap may take %d of %d bytes", b.heapBytes, b.memory)
			}
		}
	}
}

func TestTheFlagBeatsTheCgroupAndThatTheDefault(t *testing.T) {
	for _, test := range []struct{ flag, cgroup, want uint64 }{
		{0, 0, 1 << 30}, {0, 4 << 30, 4 << 30}, {2 << 30, 4 << 30, 2 << 30}, {0, 100 << 20, 256<<20 + leastRoom},
	} {
		config := DefaultConfig()
		config.MemoryLimit = test.flag
		if got := memoryFor(config, test.cgroup); got != test.want {
			t.Errorf("%+v gave %d", test, got)
		}
	}
}

func TestLimitsThatCannotWorkNameTheirFlag(t *testing.T) {
	for flag, spoil := range map[string]func(*Config){
		"--memory-limit": func(c *Config) { c.MemoryLimit = c.CacheSize },
		"--idle-timeout": func(c *Config) { c.IdleTimeout = 0 },
	} {
		config := DefaultConfig()
		spoil(&config)
		if err := config.Check(); err == nil || !strings.HasPrefix(err.Error(), flag) {
			t.Errorf("%s gave %v", flag, err)
		}
	}
}
