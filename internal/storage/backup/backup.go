// Package backup writes and reads backup files. A backup lists the state's
// keys and values, so it does not depend on the storage engine, and taking one
// needs no room on the node's disk.
//
//	file = "SKIFFBAK", format (4 bytes, big-endian), body, SHA-256 of all before it
//	body = zstd of: header, then key and value for each entry, then an empty key
//
// Header, key and value each follow their size, which is a varint. The header is a pb.BackupHeader.
package backup

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"
	"time"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
)

const (
	magic        = "SKIFFBAK"
	format       = 1
	preambleSize = len(magic) + 4
	windowSize   = 1 << 20
)

// Write writes the state as it is now. A non-zero confirmedAt is a time at
// which it had every write; otherwise the time of its last entry stands in.
func Write(w io.Writer, state *store.Store, confirmedAt time.Time) error {
	snapshot, err := state.Snapshot()
	if err != nil {
		return err
	}
	defer snapshot.Close()
	digest := sha256.New()
	hashed := io.MultiWriter(w, digest)
	if _, err := hashed.Write(binary.BigEndian.AppendUint32([]byte(magic), format)); err != nil {
		return err
	}
	compressed, err := zstd.NewWriter(hashed, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(windowSize))
	if err != nil {
		return err
	}
	var writeErr error
	readErr := snapshot.Read(func(view *store.View) { writeErr = writeBody(compressed, view, confirmedAt) })
	// Without its checksum, a file that was cut short by an error cannot pass for a whole one.
	if err := errors.Join(readErr, writeErr, compressed.Close()); err != nil {
		return err
	}
	_, err = w.Write(digest.Sum(nil))
	return err
}

func writeBody(w io.Writer, view *store.View, confirmedAt time.Time) error {
	progress, settings := view.Progress(), view.Settings()
	header := &pb.BackupHeader{ClusterId: settings.GetClusterId(), FormatLevel: settings.GetFormatLevel(), Links: progress.LastPosition, CurrentAt: progress.Time}
	if !confirmedAt.IsZero() {
		header.CurrentAt = confirmedAt.UnixMilli()
	}
	encoded, err := proto.Marshal(header)
	if err != nil {
		return err
	}
	body := bufio.NewWriterSize(w, 64<<10)
	// A bufio.Writer repeats its first error from then on.
	writeField := func(field []byte) error {
		_, _ = body.Write(binary.AppendUvarint(body.AvailableBuffer(), uint64(len(field))))
		_, err := body.Write(field)
		return err
	}
	_ = writeField(encoded)
	for key, value := range view.Entries() {
		if _ = writeField(key); writeField(value) != nil {
			break
		}
	}
	_ = writeField(nil)
	return body.Flush()
}
