package accesslog

import (
	"bytes"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/observe/linelog"
)

func TestLinesAreBoundedAndFollowRotation(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "logs")
	if _, err := Open(filepath.Join(dir, "access.log")); err == nil {
		t.Fatal("a log was opened in a directory that does not exist")
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, "access.log")
	log, err := Open(path)
	if err != nil || os.Rename(path, path+".1") != nil {
		t.Fatal(err)
	}
	var request fasthttp.RequestCtx
	request.Request.SetRequestURI("http://sk.test/a\"\\\u009bé?secret")
	const want = `{"time":"1970-01-01T00:00:00.000Z","handler":"redirect","method":"GET","host":"sk.test","path":"/a%22%5C%C2%9B%C3%A9","status":302,"seconds":0.000020}` + "\n"
	const fitting = linelog.MaxWaiting / len(want)
	for range fitting + 5 {
		log.Finish(Begin(&request, "redirect", time.Unix(0, 0)), 302, 20*time.Microsecond)
	}
	ended, end := context.WithCancel(t.Context())
	end()
	log.Run(ended, slog.New(slog.DiscardHandler))
	if got, err := os.ReadFile(path); !bytes.Equal(got, bytes.Repeat([]byte(want), fitting)) || log.Dropped() != 5 {
		t.Errorf("got %d bytes that begin %.200s, %d dropped, %v", len(got), got, log.Dropped(), err)
	}

	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	log.Finish(Begin(&request, "redirect", time.Now()), 302, 0)
	if log.Run(ended, slog.New(slog.DiscardHandler)); log.Dropped() != 6 {
		t.Errorf("%d were dropped after a failed write", log.Dropped())
	}
}
