package rest

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/skifflinks/skiff/internal/server/httpserver"
	"github.com/skifflinks/skiff/internal/transfer/importer"
	"github.com/skifflinks/skiff/link"
)

const (
	maxUploadBytes = 256 << 20
	// These bound the disk and the memory that uploads take of a node, and keep one account from having it all.
	maxUploads, maxUploadsOfAccount = 4, 2
	// progressPause also keeps a proxy from giving up on an import that waits.
	progressPause = 250 * time.Millisecond
)

// ScratchFiles opens a file for so many bytes, which is gone once it is closed.
type ScratchFiles func(size int) (*os.File, error)

// uploads counts the files that are being imported.
type uploads struct {
	mu        sync.Mutex
	all       int
	ofAccount map[string]int
}

// enter waits a moment for a place, since an import whose client has gone ends only at its next line.
func (u *uploads) enter(account string) (leave func(), err error) {
	for range 8 {
		if leave, err = u.tryToEnter(account); err == nil {
			break
		}
		time.Sleep(progressPause)
	}
	return leave, err
}

func (u *uploads) tryToEnter(account string) (leave func(), err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.all == maxUploads || u.ofAccount[account] == maxUploadsOfAccount {
		refusal := link.Errorf(link.RateLimited, "this node is busy with other imports, of which it runs %d, and %d for one account; "+
			"try again when one has finished", maxUploads, maxUploadsOfAccount)
		refusal.RetryAfter = time.Second
		return nil, refusal
	}
	if u.ofAccount == nil {
		u.ofAccount = map[string]int{}
	}
	u.all++
	u.ofAccount[account]++
	return func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.all--
		if u.ofAccount[account]--; u.ofAccount[account] == 0 {
			delete(u.ofAccount, account)
		}
	}, nil
}

// importLine is one line of an import's answer, and has one field. The last has the report or an error.
type importLine struct {
	Progress *importProgress   `json:"progress,omitempty"`
	Problem  *importer.Problem `json:"problem,omitempty"`
	Report   *importer.Report  `json:"report,omitempty"`
	Error    *link.Error       `json:"error,omitempty"`
}

type importProgress struct {
	Done int `json:"done"`
	// Rows is 0 until the file has been read through.
	Rows int `json:"rows"`
	// Waiting is the refusal of a rate limit that the import waits out.
	Waiting string `json:"waiting,omitempty"`
}

// importStream takes a file onto the disk, and answers with lines for as long as its import takes.
func (a *API) importStream(c call) error {
	options, err := c.importOptions()
	if err != nil {
		return err
	}
	size, err := announcedSize(c.http, maxUploadBytes)
	if err != nil {
		return uploadTooLarge()
	}
	leave, err := a.uploads.enter(c.caller.Identity().Account)
	if err != nil {
		return err
	}
	file, err := a.receive(c, size)
	if err != nil {
		leave()
		return err
	}
	c.http.SetContentType("application/jsonl")
	// This has nginx pass each line on at once.
	c.http.Response.Header.Set("X-Accel-Buffering", "no")
	cluster := mover{a.service, c.caller, a.admission}
	a.sendStream(c, "an import", func(ctx context.Context, to io.Writer) error {
		defer leave()
		defer func() { _ = file.Close() }() // it was only scratch
		return (&importFeed{lines: json.NewEncoder(to)}).run(ctx, cluster, file, options)
	})
	return nil
}

func uploadTooLarge() error {
	return link.Errorf(link.TooLarge, "the file is larger than %d MiB; split it, or give it to skiff import", maxUploadBytes>>20)
}

func (a *API) receive(c call, size int) (*os.File, error) {
	file, err := a.scratch(size)
	if err != nil {
		return nil, err
	}
	if err = httpserver.CopyBody(c.http, file, maxUploadBytes); err == nil {
		return file, nil
	}
	_ = file.Close() // it was only scratch
	if _, isOfDisk := errors.AsType[*fs.PathError](err); isOfDisk {
		return nil, err
	}
	if errors.Is(err, httpserver.ErrBodyTooLarge) {
		return nil, uploadTooLarge()
	}
	return nil, Unreadable(err)
}

// importFeed tells a client how its import goes.
type importFeed struct {
	mu       sync.Mutex
	lines    *json.Encoder
	progress importProgress
}

func (f *importFeed) run(ctx context.Context, cluster mover, file *os.File, options importer.Options) error {
	ctx, cancel := context.WithCancel(ctx)
	var telling sync.WaitGroup
	telling.Go(func() {
		defer cancel()
		f.tellProgress(ctx)
	})
	report, err := f.importFile(ctx, cluster, file, options)
	cancel()
	telling.Wait()
	if err != nil {
		return f.send(importLine{Error: link.Public(err)})
	}
	return f.send(importLine{Report: &report})
}

func (f *importFeed) importFile(ctx context.Context, cluster mover, file *os.File, options importer.Options) (importer.Report, error) {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return importer.Report{}, err
	}
	options.Progress = func() {
		f.note(func(progress *importProgress) {
			*progress = importProgress{Done: progress.Done + 1, Rows: progress.Rows}
		})
	}
	options.RateLimited = func(refusal *link.Error) {
		f.note(func(progress *importProgress) { progress.Waiting = refusal.Message })
	}
	planned, err := importer.Plan(ctx, cluster, io.NewSectionReader(file, 0, size), options)
	if err != nil {
		return importer.Report{}, err
	}
	f.note(func(progress *importProgress) { progress.Rows = planned.Rows() })
	return planned.Run(ctx, func(outcome importer.Outcome) error {
		for _, problem := range outcome.Problems {
			if err := f.send(importLine{Problem: &problem}); err != nil {
				return err
			}
		}
		return nil
	})
}

func (f *importFeed) note(change func(*importProgress)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change(&f.progress)
}

func (f *importFeed) send(line importLine) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.lines.Encode(line)
}

// tellProgress returns when ctx ends or the client has gone.
func (f *importFeed) tellProgress(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(progressPause):
		}
		if f.send(importLine{Progress: &f.progress}) != nil {
			return
		}
	}
}
