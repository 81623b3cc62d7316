// Package logging brings the libraries' logs into the node's structured log,
// and keeps a lasting condition from flooding it.
package logging

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

const (
	quietPeriod = 30 * time.Second
	maxMessages = 1024
)

// Throttled returns a logger that drops a message which it has let through in
// the last half minute. Debug messages always pass.
func Throttled(log *slog.Logger) *slog.Logger {
	return slog.New(throttle{Handler: log.Handler(), recent: &recentMessages{at: map[string]time.Time{}}})
}

type throttle struct {
	slog.Handler
	recent *recentMessages
}

func (t throttle) Handle(ctx context.Context, record slog.Record) error {
	if record.Level > slog.LevelDebug && !t.recent.admit(record.Message, record.Time) {
		return nil
	}
	return t.Handler.Handle(ctx, record)
}

func (t throttle) WithAttrs(attrs []slog.Attr) slog.Handler {
	return throttle{t.Handler.WithAttrs(attrs), t.recent}
}

func (t throttle) WithGroup(name string) slog.Handler {
	return throttle{t.Handler.WithGroup(name), t.recent}
}

type recentMessages struct {
	mu sync.Mutex
	at map[string]time.Time
}

func (r *recentMessages) admit(message string, now time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if now.Sub(r.at[message]) < quietPeriod {
		return false
	}
	if len(r.at) >= maxMessages {
		clear(r.at)
	}
	r.at[message] = now
	return true
}
