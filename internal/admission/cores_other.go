//go:build !linux

package admission

import "runtime"

// availableCores returns how much CPU the process can get.
func availableCores() float64 { return float64(runtime.GOMAXPROCS(0)) }
