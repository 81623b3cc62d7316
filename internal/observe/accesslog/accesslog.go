// Package accesslog writes a line of JSON for each request. A line says nothing
// of who asked: it has no address, query string, referrer, user agent or key.
package accesslog

import (
	"bytes"
	"strconv"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/observe/linelog"
)

const maxTextBytes = 512

// Log is safe for concurrent use.
type Log struct{ *linelog.File }

// Open checks that the file can be written. Lines reach it while Run runs.
func Open(path string) (*Log, error) {
	file, err := linelog.Open("access log", path)
	return &Log{file}, err
}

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
	l.Append(line)
}
