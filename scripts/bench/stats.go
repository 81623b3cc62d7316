package main

import (
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"time"

	"github.com/skifflinks/skiff/internal/test/testbed/cases"
)

var benchmarkLine = regexp.MustCompile(`(?m)^Benchmark\S+\s+\d+\s+(\d+)\S* ns/op`)

// measureStats uses a Go benchmark, since no running node can be given a year of clicks.
func (b *bench) measureStats() error {
	command := exec.CommandContext(b.ctx, "go", "test", "./internal/analytics/stats", "-run", "^$", "-bench", "BenchmarkStatsOfAYear")
	command.Dir = cases.Root()
	output, err := command.CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, lastOf(output))
	}
	var slowest time.Duration
	for _, match := range benchmarkLine.FindAllSubmatch(output, -1) {
		nanos, _ := strconv.Atoi(string(match[1])) // they are digits
		slowest = max(slowest, time.Duration(nanos))
	}
	if slowest == 0 {
		return fmt.Errorf("no benchmark ran: %s", lastOf(output))
	}
	timeRow("Statistics of a link with a year of traffic", slowest, 50*time.Millisecond).print()
	return nil
}
