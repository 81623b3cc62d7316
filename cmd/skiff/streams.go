package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

// standardStream is the file name that means standard input or standard output.
const standardStream = "-"

// isStandardOutput knows the device's name too, since a file that is renamed into place would replace the device.
func isStandardOutput(path string) bool { return path == standardStream || path == "/dev/stdout" }

// outputName is how a message names a file that was written.
func outputName(path string) string {
	if isStandardOutput(path) {
		return "standard output"
	}
	return path
}

// checkStandardOutput returns an error unless a command may write a file there.
func checkStandardOutput(command *cobra.Command) error {
	if wantsJSON(command) {
		return errors.New("the file and --json would both go to standard output; name a file, or leave out --json")
	}
	return nil
}

// checkRawOutput is checkStandardOutput for bytes that could garble a terminal.
func checkRawOutput(command *cobra.Command, what string) error {
	if isTerminal(os.Stdout) {
		return fmt.Errorf("standard output is a terminal, which cannot show %s; redirect it, or name a file", what)
	}
	return checkStandardOutput(command)
}
