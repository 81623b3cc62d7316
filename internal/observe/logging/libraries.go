package logging

import (
	"context"
	"fmt"
	"io"
	"log"
	"log/slog"
	"strings"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/grpc/grpclog"
)

// The libraries report ordinary events, such as an election or a peer that is
// restarting, as warnings and errors. The node reports what matters in its own
// words, so theirs are lowered: errors to warnings, and the rest to debug.

// Raft returns a logger for hashicorp/raft.
func Raft(to *slog.Logger) hclog.Logger {
	logger := hclog.NewInterceptLogger(&hclog.LoggerOptions{Output: io.Discard, Level: hclog.Off})
	logger.RegisterSink(&raftSink{Throttled(to.With("component", "raft"))})
	return logger
}

type raftSink struct{ log *slog.Logger }

func (s *raftSink) Accept(_ string, from hclog.Level, message string, args ...any) {
	level := slog.LevelDebug
	if from == hclog.Error {
		level = slog.LevelWarn
	}
	if !s.log.Enabled(context.Background(), level) {
		return
	}
	attrs := make([]slog.Attr, 0, len(args)/2)
	for i := 0; i+1 < len(args); i += 2 {
		value := fmt.Sprint(args[i+1])
		if format, ok := args[i+1].(hclog.Format); ok && len(format) > 0 {
			value = fmt.Sprintf(fmt.Sprint(format[0]), format[1:]...)
		}
		attrs = append(attrs, slog.String(fmt.Sprint(args[i]), value))
	}
	s.log.LogAttrs(context.Background(), level, message, attrs...)
}

// Debug returns a standard logger whose every line is a debug message.
func Debug(to *slog.Logger, component string) *log.Logger {
	return log.New(debugWriter{to.With("component", component)}, "", 0)
}

type debugWriter struct{ log *slog.Logger }

func (w debugWriter) Write(line []byte) (int, error) {
	w.log.Debug(strings.TrimSpace(string(line)))
	return len(line), nil
}

// CaptureGRPC routes gRPC's warnings and errors to a logger. gRPC has one
// logger for the process, so call this before any node starts.
func CaptureGRPC(to *slog.Logger) {
	grpclog.SetLoggerV2(grpclog.NewLoggerV2(io.Discard, Debug(to, "grpc").Writer(), io.Discard))
}
