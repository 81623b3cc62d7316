package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"

	"github.com/skifflinks/skiff/internal/test/testbed"
)

// visitVariable makes this program a visitor. It holds a node's URL and a code, with a space between.
const visitVariable = "SKIFF_FAULTS_VISIT"

// visitor follows a link from a process of its own. Among a flood's thousands of goroutines, it would time their queue.
type visitor struct {
	process *exec.Cmd
	// stay ends the visits when it is closed.
	stay    io.Closer
	reports *json.Decoder
}

// visitReport is sent after the first visit, and after the last.
type visitReport struct {
	Slowest time.Duration
	Failure string
}

// startVisitor returns after the first visit, so that a flood's onset is seen.
func startVisitor(target *testbed.Node, code string) (*visitor, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	process := exec.Command(self)
	process.Env = append(os.Environ(), visitVariable+"="+target.URL()+" "+code)
	process.Stderr = os.Stderr
	stay, inputErr := process.StdinPipe()
	output, outputErr := process.StdoutPipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return nil, err
	}
	if err := process.Start(); err != nil {
		return nil, err
	}
	v := &visitor{process: process, stay: stay, reports: json.NewDecoder(output)}
	if err := v.reports.Decode(new(visitReport)); err != nil {
		return nil, errors.Join(fmt.Errorf("start a visitor: %w", err), process.Wait())
	}
	return v, nil
}

// stop returns the longest wait for a redirect, and the failure that ended the visits early, if one did.
func (v *visitor) stop() (slowest time.Duration, err error) {
	var report visitReport
	err = errors.Join(v.stay.Close(), v.reports.Decode(&report), v.process.Wait())
	if report.Failure != "" {
		err = errors.Join(errors.New(report.Failure), err)
	}
	return report.Slowest, err
}

// actAsVisitor returns at once unless startVisitor started this process.
// It comes as a new visitor and on that visitor's connection, in turn.
func actAsVisitor() {
	server, code, isVisitor := strings.Cut(os.Getenv(visitVariable), " ")
	if !isVisitor {
		return
	}
	var dismissed atomic.Bool
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // any end will do
		dismissed.Store(true)
	}()
	var report visitReport
	for visit := 0; !dismissed.Load() && report.Failure == ""; visit++ {
		if visit%2 == 0 {
			testbed.CloseConnections()
		}
		began := time.Now()
		if err := testbed.Follow(server, code, knownURL); err != nil {
			report.Failure = err.Error()
		}
		report.Slowest = max(report.Slowest, time.Since(began))
		if visit == 0 {
			report.send()
		}
		time.Sleep(100 * time.Millisecond)
	}
	report.send()
	os.Exit(0)
}

func (r visitReport) send() {
	if err := json.NewEncoder(os.Stdout).Encode(r); err != nil {
		log.Fatal(err)
	}
}
