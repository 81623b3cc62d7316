//go:build !linux

package load

import (
	"context"
	"errors"
	"syscall"
)

var errNeedsLinux = errors.New("new visitors need Linux, for epoll and for source addresses beyond 127.0.0.1")

// Crowd needs Linux.
func Crowd(context.Context, string, Work, CrowdPlan) (CrowdResult, error) {
	return CrowdResult{}, errNeedsLinux
}

// FirstVisits needs Linux.
func FirstVisits(context.Context, string, Work, Plan) (Result, error) { return Result{}, errNeedsLinux }

func deferPortChoice(_, _ string, _ syscall.RawConn) error { return errNeedsLinux }
