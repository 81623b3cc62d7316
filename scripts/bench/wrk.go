package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skifflinks/skiff/internal/testbed"
	"github.com/skifflinks/skiff/link"
)

// result is one turn of load.
type result struct {
	rate     float64
	p50, p99 time.Duration
	// cpu is the time of all the server's processes, for each request.
	cpu time.Duration
}

func median(turns []result) result {
	return slices.SortedFunc(slices.Values(turns), func(a, b result) int { return cmp.Compare(a.rate, b.rate) })[len(turns)/2]
}

// cycleScript sends the requests that makeRequest builds from each item, in
// turn. They are built beforehand, so that wrk is not what is measured.
func cycleScript(items []string, makeRequest string) string {
	return fmt.Sprintf(`local requests, at = {}, 0
function init()
  for item in ([[%s]]):gmatch("[^\n]+") do requests[#requests + 1] = %s end
end
function request()
  at = at %% #requests + 1
  return requests[at]
end
`, strings.Join(items, "\n"), makeRequest)
}

func visitScript(links []link.Link) string {
	codes := make([]string, len(links))
	for i, l := range links {
		codes[i] = l.Code
	}
	if len(codes) == 1 {
		return fmt.Sprintf("wrk.path = '/%s'\n", codes[0])
	}
	// In the order in which they were cached, they would be read faster than real traffic is.
	rand.Shuffle(len(codes), func(i, j int) { codes[i], codes[j] = codes[j], codes[i] })
	return cycleScript(codes, `wrk.format("GET", "/" .. item)`)
}

func createScript() string {
	bodies := make([]string, 10_000)
	for i := range bodies {
		bodies[i] = fmt.Sprintf(`{"long_url":%q}`, destination(i))
	}
	return cycleScript(bodies, fmt.Sprintf(`wrk.format("POST", "/v1/links", {Authorization = "Bearer %s"}, item)`, testbed.AdminKey))
}

const summaryScript = `
function done(summary, latency)
  local e = summary.errors
  io.write(string.format("summary %d %d %d %d %d\n", summary.requests, summary.duration,
    e.connect + e.read + e.write + e.status + e.timeout, latency:percentile(50), latency:percentile(99)))
end
`

// load runs wrk for one turn. Any failed request is an error.
func (b *bench) load(url, script string, clients int, pinned bool, servers []int) (result, error) {
	path := filepath.Join(b.dir, "load.lua")
	if err := os.WriteFile(path, []byte(script+summaryScript), 0o600); err != nil {
		return result{}, err
	}
	args := []string{"wrk", "-t1", fmt.Sprint("-c", clients), fmt.Sprintf("-d%ds", int(b.duration.Seconds())), "--timeout", "5s", "-s", path, url}
	if pinned {
		args = append([]string{"taskset", "-c", loadCore}, args...)
	}
	before, beforeErr := cpuTime(servers)
	output, err := exec.Command(args[0], args[1:]...).CombinedOutput()
	after, afterErr := cpuTime(servers)
	if err := cmp.Or(beforeErr, err, afterErr); err != nil {
		return result{}, fmt.Errorf("wrk: %w\n%s", err, output)
	}
	var requests, micros, failures, p50, p99 int64
	_, summary, _ := strings.Cut(string(output), "summary ")
	if _, err := fmt.Sscan(summary, &requests, &micros, &failures, &p50, &p99); err != nil || failures > 0 || requests == 0 {
		return result{}, fmt.Errorf("requests to %s failed:\n%s", url, output)
	}
	return result{
		rate: float64(requests) / float64(micros) * 1e6, cpu: (after - before) / time.Duration(requests),
		p50: time.Duration(p50) * time.Microsecond, p99: time.Duration(p99) * time.Microsecond,
	}, nil
}

// cpuTime adds up the user and system time of processes.
func cpuTime(pids []int) (total time.Duration, err error) {
	const tick = 10 * time.Millisecond
	for _, pid := range pids {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		if err != nil {
			return 0, err
		}
		_, afterName, _ := strings.Cut(string(stat), ") ")
		for _, field := range strings.Fields(afterName)[11:13] {
			ticks, err := strconv.Atoi(field)
			if err != nil {
				return 0, err
			}
			total += time.Duration(ticks) * tick
		}
	}
	return total, nil
}
