package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/skifflinks/skiff/internal/transfer/textfile"
	"github.com/skifflinks/skiff/link"
)

const passwordFlag = "password-file"

func addPasswordFlag(command *cobra.Command) {
	command.Flags().String(passwordFlag, "", "file with the password to ask of visitors; - is standard input, or a prompt at a terminal")
}

// readPassword returns "" only if the flag was not given: an empty file or variable must not make a link public.
func readPassword(command *cobra.Command) (string, error) {
	path, err := command.Flags().GetString(passwordFlag)
	if err != nil || !command.Flags().Changed(passwordFlag) {
		return "", err
	}
	var text string
	switch {
	case path == "":
		err = errors.New("it names no file; give one, or - for standard input")
	case path != "-":
		text, err = textfile.Read(path)
	case term.IsTerminal(int(os.Stdin.Fd())):
		text, err = promptForPassword()
	default:
		var piped []byte
		piped, err = io.ReadAll(io.LimitReader(textfile.Decode(command.InOrStdin()), link.MaxBodyBytes))
		text = string(piped)
	}
	// Spaces may be part of a password, but a form cannot take a line end.
	if text = strings.TrimRight(text, "\r\n"); err == nil && (text == "" || strings.ContainsAny(text, "\r\n")) {
		err = errors.New("the password must be one line that is not empty")
	}
	if err != nil {
		return "", fmt.Errorf("--%s: %w", passwordFlag, err)
	}
	return text, nil
}

// promptForPassword reads in raw mode, where Ctrl-C is a key and cannot leave the terminal without its echo.
func promptForPassword() (password string, err error) {
	input := int(os.Stdin.Fd())
	before, err := term.MakeRaw(input)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, term.Restore(input, before)) }()
	password, err = term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stderr}, "").ReadPassword("Password for the link: ")
	if errors.Is(err, io.EOF) {
		_, _ = io.WriteString(os.Stderr, "\r\n")
		err = errors.New("no password was typed")
	}
	return password, err
}
