package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
)

// streamBackup verifies a backup as it passes, so that it needs no room on this host's disk.
func streamBackup(output io.Writer, download func(io.Writer) error) error {
	checksum := &trailingChecksum{digest: sha256.New()}
	err := download(io.MultiWriter(output, checksum))
	if err == nil && !checksum.matches() {
		err = errors.New("its checksum does not match")
	}
	if err != nil {
		return fmt.Errorf("standard output got no usable backup: %w", err)
	}
	return nil
}

// trailingChecksum checks a stream that ends with the digest of all before it, as a backup does.
type trailingChecksum struct {
	digest hash.Hash
	// tail is the last bytes so far, which are hashed only when more follow.
	tail []byte
}

func (c *trailingChecksum) Write(data []byte) (int, error) {
	c.tail = append(c.tail, data...)
	if settled := len(c.tail) - c.digest.Size(); settled > 0 {
		c.digest.Write(c.tail[:settled])
		c.tail = append(c.tail[:0], c.tail[settled:]...)
	}
	return len(data), nil
}

func (c *trailingChecksum) matches() bool { return bytes.Equal(c.digest.Sum(nil), c.tail) }
