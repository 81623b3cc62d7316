// Package accesslog writes a line of JSON for each request. A line says nothing
// of who asked: it has no address, query string, referrer, user agent or key.
package accesslog

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/observe/logging"
)

const (
	// standardOutput is the path that names no file.
	standardOutput = "-"
	flushInterval  = 100 * time.Millisecond
	// maxWaiting is how many bytes may wait for the disk. Past it, lines are dropped and no request waits.
	maxWaiting   = 8 << 20
	maxTextBytes = 512
)

// Log is safe for concurrent use.
type Log struct {
	path    string
	dropped atomic.Uint64

	mu      sync.Mutex
	waiting []byte
}

// Open checks that the file can be written. Lines reach it while Run runs.
func Open(path string) (*Log, error) {
	l := &Log{path: path}
	return l, l.Reopen()
}

// Reopen makes the file if it was renamed or removed, and checks that it can be written.
func (l *Log) Reopen() error { return l.write(nil) }

// Begin returns the start of a request's line, which is taken before a handler can rewrite the request.
func Begin(ctx *fasthttp.RequestCtx, handler string, at time.Time) []byte {
	line := at.UTC().AppendFormat(append(make([]byte, 0, 256), `{"time":"`...), "2006-01-02T15:04:05.000Z")
	line = append(append(line, `","handler":"`...), handler...)
	line = appendText(append(line, `","method":"`...), ctx.Method())
	line = appendText(append(line, `","host":"`...), ctx.Host())
	path := ctx.URI().PathOriginal()
	// A key's id belongs here, and people paste the key itself.
	if i := bytes.Index(path, []byte("/keys/")); i >= 0 && bytes.Contains(path[:i], []byte("/v1/")) {
		path = path[:i+len("/keys/")]
	}
	return appendText(append(line, `","path":"`...), path)
}

// appendText escapes as a URL does, which leaves nothing for JSON or a terminal to act on.
func appendText(line, text []byte) []byte {
	const digits = "0123456789ABCDEF"
	for _, b := range text[:min(len(text), maxTextBytes)] {
		if b <= ' ' || b > '~' || b == '"' || b == '\\' {
			line = append(line, '%', digits[b>>4], digits[b&15])
		} else {
			line = append(line, b)
		}
	}
	return line
}

// Finish completes a line from Begin. It never waits for the disk.
func (l *Log) Finish(line []byte, status int, took time.Duration) {
	line = strconv.AppendInt(append(line, `","status":`...), int64(status), 10)
	line = append(strconv.AppendFloat(append(line, `,"seconds":`...), took.Seconds(), 'f', 6, 64), "}\n"...)
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting)+len(line) > maxWaiting {
		l.dropped.Add(1)
	} else {
		l.waiting = append(l.waiting, line...)
	}
}

// Dropped returns how many lines were lost to a slow or failing disk.
func (l *Log) Dropped() uint64 { return l.dropped.Load() }

// Run writes lines until ctx ends, and then those that are left.
func (l *Log) Run(ctx context.Context, log *slog.Logger) {
	log = logging.Throttled(log)
	var lines []byte
	for running := true; running; {
		select {
		case <-time.After(flushInterval):
		case <-ctx.Done():
			running = false
		}
		l.mu.Lock()
		lines, l.waiting = l.waiting, lines[:0]
		l.mu.Unlock()
		if len(lines) == 0 {
			continue
		}
		if err := l.write(lines); err != nil {
			l.dropped.Add(uint64(bytes.Count(lines, []byte("\n"))))
			log.Warn("cannot write the access log, so its lines are dropped", "error", err)
		}
	}
}

// write opens the file each time, so that rotating it needs no signal.
func (l *Log) write(lines []byte) error {
	if l.path == standardOutput {
		_, err := os.Stdout.Write(lines)
		return err
	}
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(lines)
	return errors.Join(err, file.Close())
}
