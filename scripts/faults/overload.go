package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/test/fault"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

const (
	floodLength = 12 * time.Second
	// memoryBoundMiB allows each of 10,000 connections its headers and body, and the collector its share.
	memoryBoundMiB = 1536
)

// flood is many connections that each send the same kind of request, as fast as they are answered.
type flood struct {
	name        string
	connections int
	request     func(serial uint64) string
	// stalls is set if the request is left unfinished. The node must then hang up.
	stalls bool
	// allowed are the statuses that may come back.
	allowed []int
}

func post(size int, body string) string {
	return fmt.Sprintf("POST /v1/links HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s", testbed.AdminKey, size, body)
}

func create(path string) string {
	body := `{"long_url":"https://example.com/overload/` + path + `"}`
	return post(len(body), body)
}

func floods() []flood {
	short := func(serial uint64) string { return create(fmt.Sprint(serial)) }
	unfinished := []string{"", "GET /abc HTTP/1.1\r\nCookie: " + strings.Repeat("c", 16<<10), post(link.MaxBodyBytes, strings.Repeat(" ", link.MaxBodyBytes/2))}
	oversized := []string{post(1<<30, ""), "GET /abc HTTP/1.1\r\nCookie: " + strings.Repeat("c", link.MaxHeaderBytes) + "\r\n\r\n"}
	return []flood{
		{name: "creates, sustainable", connections: 256, request: short, allowed: []int{http.StatusCreated}},
		{name: "creates, overload", connections: 10_000, request: short, allowed: []int{http.StatusCreated, http.StatusServiceUnavailable}},
		{name: "unknown codes", connections: 2000, allowed: []int{http.StatusNotFound, http.StatusServiceUnavailable},
			request: func(serial uint64) string { return fmt.Sprintf("GET /unknown-%d HTTP/1.1\r\nHost: x\r\n\r\n", serial) }},
		{name: "idle and slow connections", connections: 10_000, stalls: true, request: func(serial uint64) string { return unfinished[serial%3] }},
		{name: "oversized requests", connections: 16, request: func(serial uint64) string { return oversized[serial%2] },
			allowed: []int{http.StatusRequestEntityTooLarge, http.StatusRequestHeaderFieldsTooLarge}},
	}
}

// overloadTenfold needs the build with faults. One machine cannot send ten
// times what it can store, so slow links and long URLs lower what is sustainable.
func overloadTenfold(cluster *testbed.Cluster) error {
	plan := filepath.Join(cluster.Dir, "plan")
	if err := os.WriteFile(plan, fmt.Appendf(nil, `{"Delay": %d}`, 10*time.Millisecond), 0o600); err != nil {
		return err
	}
	for _, n := range cluster.Nodes() {
		n.Env = []string{fault.PlanVariable + "=" + plan}
		if err := cmp.Or(n.Stop(), n.Start(), cluster.Settle()); err != nil {
			return err
		}
	}
	long := func(serial uint64) string { return create(fmt.Sprint(serial, strings.Repeat("a", 4000))) }
	return overload(cluster,
		flood{name: "long creates over slow links, sustainable", connections: 256, request: long, allowed: []int{http.StatusCreated}},
		flood{name: "long creates over slow links, overload", connections: 3000, request: long, allowed: []int{http.StatusCreated, http.StatusServiceUnavailable}})
}

// overload aims each flood at the leader, whose trouble would be everyone's.
func overload(cluster *testbed.Cluster, floods ...flood) error {
	for _, f := range floods {
		leader, err := cluster.Leader()
		if err != nil {
			return err
		}
		if err := f.run(cluster, leader); err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
	}
	return nil
}

func (f flood) run(cluster *testbed.Cluster, target *testbed.Node) error {
	known, err := testbed.Create(target.URL(), link.Draft{LongURL: "https://example.com/known"})
	if err != nil {
		return err
	}
	elections := strings.Count(target.Log(), "no leader")
	ctx, cancel := context.WithTimeout(context.Background(), floodLength)
	defer cancel()
	var serial atomic.Uint64
	var clients sync.WaitGroup
	tallies, errs := make([]map[int][]time.Duration, f.connections), make([]error, f.connections)
	for i := range f.connections {
		clients.Go(func() {
			// Arriving over a second keeps within the kernel's backlog of connections.
			time.Sleep(time.Duration(i) * time.Second / time.Duration(f.connections))
			tallies[i], errs[i] = f.send(ctx, target.HTTPAddr(), &serial)
		})
	}

	var slowest time.Duration
	var peakMiB int
	for ; ctx.Err() == nil && err == nil; time.Sleep(100 * time.Millisecond) {
		began := time.Now()
		err = testbed.Follow(target.URL(), known.Link().Code, "https://example.com/known")
		slowest, peakMiB = max(slowest, time.Since(began)), max(peakMiB, residentMiB(target))
	}
	clients.Wait()
	elections = strings.Count(target.Log(), "no leader") - elections
	fmt.Printf("%s, %d connections: %speak memory %d MiB, slowest redirect %s, %d elections.\n",
		f.name, f.connections, summarise(tallies), peakMiB, slowest.Round(time.Millisecond), elections)
	if peakMiB > memoryBoundMiB || elections > 0 {
		err = errors.Join(err, fmt.Errorf("a node must stay below %d MiB, and go on leading", memoryBoundMiB))
	}
	return errors.Join(err, cmp.Or(errs...), cluster.Settle())
}

// send returns how long each answer took, by status.
func (f flood) send(ctx context.Context, address string, serial *atomic.Uint64) (map[int][]time.Duration, error) {
	tally := map[int][]time.Duration{}
	for ctx.Err() == nil {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return tally, err
		}
		_ = conn.SetDeadline(time.Now().Add(floodLength + link.ReadTimeout))
		err = f.converse(ctx, conn, serial, tally)
		if _ = conn.Close(); err != nil || f.stalls {
			return tally, err
		}
		time.Sleep(20 * time.Millisecond) // so as not to run out of ports
	}
	return tally, nil
}

func (f flood) converse(ctx context.Context, conn net.Conn, serial *atomic.Uint64, tally map[int][]time.Duration) error {
	var response fasthttp.Response
	for answers := bufio.NewReaderSize(conn, 1024); ctx.Err() == nil && !response.ConnectionClose(); {
		began := time.Now()
		if _, err := io.WriteString(conn, f.request(serial.Add(1))); err != nil {
			return err
		}
		if f.stalls {
			_, err := io.Copy(io.Discard, answers)
			return err
		}
		if err := response.Read(answers); err != nil {
			return err
		}
		if !slices.Contains(f.allowed, response.StatusCode()) {
			return fmt.Errorf("got %d: %s", response.StatusCode(), response.Body())
		}
		tally[response.StatusCode()] = append(tally[response.StatusCode()], time.Since(began))
	}
	return nil
}

func summarise(tallies []map[int][]time.Duration) (summary string) {
	for status := http.StatusOK; status <= http.StatusServiceUnavailable; status++ {
		var waits []time.Duration
		for _, tally := range tallies {
			waits = append(waits, tally[status]...)
		}
		if slices.Sort(waits); len(waits) > 0 {
			summary += fmt.Sprintf("%d at %.0f/s (median %s), ", status, float64(len(waits))/floodLength.Seconds(), waits[len(waits)/2].Round(100*time.Microsecond))
		}
	}
	return summary
}

func residentMiB(n *testbed.Node) (size int) {
	output, _ := exec.Command("ps", "-o", "rss=", "-p", fmt.Sprint(n.PID())).Output()
	if _, err := fmt.Sscan(string(output), &size); err != nil {
		return memoryBoundMiB + 1 // so that a measurement that fails is noticed
	}
	return size >> 10
}
