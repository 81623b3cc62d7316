package service

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"testing"

	"github.com/skifflinks/skiff/internal/admission"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/search"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

func TestAScanThatIsOutOfTimeStillGetsOn(t *testing.T) {
	const links = 2*link.MaxSearchedLinks + 1
	state, err := store.Open(t.TempDir(), store.Options{CacheBytes: 8 << 20, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	fillErr := state.Update(func(tx *store.Tx) error {
		for i := range uint64(links) {
			tx.PutLink(&pb.Link{Code: fmt.Sprint("c", i), Position: i + 1, Account: "red"})
		}
		return nil
	})
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	s := &Service{config: Config{Admission: admission.New(0)}}
	readErr := state.Read(func(view *store.View) {
		for ctx, want := range map[context.Context]int{t.Context(): links, ended: link.MaxSearchedLinks} {
			scan, stop := s.newScan(ctx, search.NewSieve(view, search.Criteria{}))
			read := 0
			for range scan.links(view, []store.List{{Account: "red"}}, 0) {
				if scan.isOver {
					break
				}
				read++
			}
			stop()
			if read != want {
				t.Errorf("with %v, the scan read %d links, want %d", ctx.Err(), read, want)
			}
		}
	})
	if err := errors.Join(fillErr, readErr, state.Close()); err != nil {
		t.Fatal(err)
	}
}
