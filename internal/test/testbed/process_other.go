//go:build !linux

package testbed

import "syscall"

// DieWithParent does nothing, since only Linux can tie a process to its parent.
func DieWithParent() *syscall.SysProcAttr { return nil }
