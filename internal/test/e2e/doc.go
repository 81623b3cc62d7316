// Package e2e tests the skiff binary as its users run it: real processes, disks and sockets.
package e2e
