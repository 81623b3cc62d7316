package main

import (
	"bytes"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"time"

	"github.com/skifflinks/skiff/internal/test/testbed/cases"
)

var benchmarkLine = regexp.MustCompile(`(?m)^Benchmark(\S+)\s+\d+\s+(\d+)\S* ns/op`)

// measureStats uses Go benchmarks, since no running node can be given a year of clicks.
func (b *bench) measureStats() error {
	command := exec.CommandContext(b.ctx, "go", "test", "./internal/analytics/stats", "-run", "^$", "-bench", ".")
	command.Dir = cases.Root()
	output, err := command.CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, lastOf(output))
	}
	for _, wanted := range []struct {
		benchmark, work string
		target          time.Duration
	}{
		{"StatsOfAYear", "Statistics of a link with a year of traffic", 50 * time.Millisecond},
		{"AMillionLinks/account", "Statistics of a year of an account with 1,000,000 links", 100 * time.Millisecond},
		{"AMillionLinks/tag", "Statistics of a week of a tag with 200,000 of them", time.Second},
	} {
		var slowest time.Duration
		for _, match := range benchmarkLine.FindAllSubmatch(output, -1) {
			if nanos, _ := strconv.Atoi(string(match[2])); bytes.HasPrefix(match[1], []byte(wanted.benchmark)) {
				slowest = max(slowest, time.Duration(nanos))
			}
		}
		if slowest == 0 {
			return fmt.Errorf("the benchmark %s did not run: %s", wanted.benchmark, lastOf(output))
		}
		timeRow(wanted.work, slowest, wanted.target).print()
	}
	return nil
}
