package main

import (
	"bytes"
	"crypto/sha256"
	"io"
	"slices"
	"testing"
)

func TestAStreamedBackupIsVerified(t *testing.T) {
	body := bytes.Repeat([]byte("backup"), 20)
	sum := sha256.Sum256(body)
	whole := slices.Concat(body, sum[:])
	for name, sent := range map[string][]byte{
		"whole": whole, "empty": nil, "cut short": whole[:len(whole)-1], "changed": slices.Concat([]byte("B"), whole[1:]),
	} {
		for _, size := range []int{1, sha256.Size, 50, 1000} {
			var output bytes.Buffer
			err := streamBackup(&output, func(w io.Writer) error {
				for piece := range slices.Chunk(sent, size) {
					if _, err := w.Write(piece); err != nil {
						return err
					}
				}
				return nil
			})
			if (err == nil) != (name == "whole") {
				t.Errorf("%s, in pieces of %d: got the error %v", name, size, err)
			}
			if !bytes.Equal(output.Bytes(), sent) {
				t.Errorf("%s, in pieces of %d: the output differs", name, size)
			}
		}
	}
}
