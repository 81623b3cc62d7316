package main

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/skifflinks/skiff/internal/test/load"
	"github.com/skifflinks/skiff/internal/test/testbed"
)

// importedRow has a code that Skiff could not have generated.
func (b *bench) importedRow(i int) (code, destination string) {
	return "i-" + foreignCode(i), string(b.destinations.Append(nil, i))
}

func (b *bench) writeRows(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	rows, start := csv.NewWriter(file), time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC)
	err = rows.Write([]string{"code", "long_url", "title", "created_at"})
	for i := 0; i < b.rows && err == nil; i++ {
		code, destination := b.importedRow(i)
		err = rows.Write([]string{code, destination, fmt.Sprint("Article ", i), start.Add(time.Duration(i) * time.Second).Format(time.RFC3339)})
	}
	rows.Flush()
	return cmp.Or(err, rows.Error(), file.Close())
}

func (b *bench) measureImport() error {
	const visitRate = 1000
	path := filepath.Join(b.dir, "links.csv")
	if err := cmp.Or(b.discardCluster(), b.writeRows(path)); err != nil {
		return err
	}
	follower, err := b.prepare(fewLinks)
	if err != nil {
		return err
	}
	finish := b.pressAside("import", follower, b.links.Visits(load.Uniform(fewLinks)), load.Plan{Clients: redirectClients, Rate: visitRate})
	began := time.Now()
	memory, err := b.runWatched(b.cluster.Command("import", "--server", follower.URL(), path))
	took := time.Since(began)
	visits, visitsErr := finish()
	nodeMemory, memoryErr := mostMemory(memoryPeak, pidsOf(b.cluster.Nodes()...)...)
	if err := cmp.Or(err, visitsErr, memoryErr); err != nil {
		return err
	}
	for i := b.rows - 1; i >= 0; i -= max(b.rows/sampleSize, 1) {
		code, destination := b.importedRow(i)
		if err := testbed.Follow(follower.URL(), code, destination); err != nil {
			return err
		}
	}
	r := timeRow("Import of "+grouped(b.rows)+" rows", took, time.Minute)
	r.cpu = short(visits.serverCPU / time.Duration(b.rows))
	r.print()
	row{work: "Import, most memory", skiff: mebibytes(memory) + " in the command, " + mebibytes(nodeMemory) + " in a node"}.print()
	row{work: "Import, redirect p99 meanwhile", skiff: short(visits.P99) + " at " + perSecond(visits.rate())}.print()
	return nil
}

// runWatched returns a command's peak memory. The figure from wait4 would include this process's own.
func (b *bench) runWatched(command *exec.Cmd) (peak int64, err error) {
	var output bytes.Buffer
	command.Stdout, command.Stderr, command.SysProcAttr = &output, &output, testbed.DieWithParent()
	if err := command.Start(); err != nil {
		return 0, err
	}
	// Until it is waited for, a process that has ended is there without memory.
	for {
		memory, err := mostMemory(memoryPeak, command.Process.Pid)
		if err != nil {
			break
		}
		if peak = memory; b.pause(20*time.Millisecond) != nil {
			_ = command.Process.Kill()
			break
		}
	}
	if err := command.Wait(); err != nil {
		return 0, errors.Join(err, errors.New(lastOf(output.Bytes())))
	}
	return peak, nil
}

// lastOf returns as much of the end of a program's output as fits a row.
func lastOf(output []byte) string { return string(output[max(len(output)-300, 0):]) }
