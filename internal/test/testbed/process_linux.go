package testbed

import "syscall"

// DieWithParent keeps a process from outliving a run that is itself killed.
func DieWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
