package backup

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/internal/version"
)

const (
	// maxFieldSize is far above any record, and keeps a forged size from exhausting memory.
	maxFieldSize  = 16 << 20
	loadBatchSize = 256 << 10
)

var errDamaged = errors.New("it is damaged or incomplete")

// File is a backup whose checksum has been verified.
type File struct {
	Header *pb.BackupHeader
	body   *io.SectionReader
}

// Open reads a whole backup once, to verify it.
func Open(r io.ReaderAt, size int64) (*File, error) {
	preamble := make([]byte, preambleSize)
	if _, err := r.ReadAt(preamble, 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if !bytes.HasPrefix(preamble, []byte(magic)) {
		return nil, errors.New("it is not a Skiff backup")
	}
	hashedSize := size - sha256.Size
	if hashedSize < int64(preambleSize) {
		return nil, errDamaged
	}
	digest, want := sha256.New(), make([]byte, sha256.Size)
	if _, err := io.Copy(digest, io.NewSectionReader(r, 0, hashedSize)); err != nil {
		return nil, err
	}
	if _, err := io.ReadFull(io.NewSectionReader(r, hashedSize, sha256.Size), want); err != nil {
		return nil, err
	}
	if !bytes.Equal(digest.Sum(nil), want) {
		return nil, fmt.Errorf("%w: its checksum does not match", errDamaged)
	}
	if found := binary.BigEndian.Uint32(preamble[len(magic):]); found != format {
		return nil, fmt.Errorf("it has backup format %d, and this release reads %d; use a newer release", found, format)
	}

	f := &File{body: io.NewSectionReader(r, int64(preambleSize), hashedSize-int64(preambleSize))}
	err := f.readBody(func(header *pb.BackupHeader, _ *bufio.Reader) error {
		f.Header = header
		return nil
	})
	return f, err
}

func (f *File) readBody(read func(*pb.BackupHeader, *bufio.Reader) error) error {
	decompressed, err := zstd.NewReader(io.NewSectionReader(f.body, 0, f.body.Size()), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(8*windowSize))
	if err != nil {
		return err
	}
	defer decompressed.Close()
	body := bufio.NewReaderSize(decompressed, 64<<10)
	encoded, err := readField(body, nil)
	if err != nil {
		return err
	}
	var header pb.BackupHeader
	if proto.Unmarshal(encoded, &header) != nil {
		return errDamaged
	}
	return read(&header, body)
}

// Load puts the backup's entries into an empty store.
func (f *File) Load(into *store.Store) error {
	if level := f.Header.FormatLevel; level > version.FormatLevel {
		return fmt.Errorf("it has format level %d, and this release stops at %d; use a newer release", level, version.FormatLevel)
	}
	return f.readBody(func(_ *pb.BackupHeader, body *bufio.Reader) (err error) {
		var key, value []byte
		for ended := false; !ended && err == nil; {
			err = into.Update(func(tx *store.Tx) (err error) {
				for size := 0; size < loadBatchSize; size += len(key) + len(value) {
					if key, err = readField(body, key); err != nil || len(key) == 0 {
						ended = true
						return err
					}
					if value, err = readField(body, value); err != nil {
						return err
					}
					tx.PutEntry(key, value)
				}
				return into.DiskError()
			})
		}
		return err
	})
}

func readField(r *bufio.Reader, buffer []byte) ([]byte, error) {
	size, err := binary.ReadUvarint(r)
	if err != nil || size > maxFieldSize {
		return nil, errDamaged
	}
	buffer = slices.Grow(buffer[:0], int(size))[:size]
	if _, err := io.ReadFull(r, buffer); err != nil {
		return nil, errDamaged
	}
	return buffer, nil
}

// MayReplace reports whether writing a backup to path would destroy nothing but another backup.
func MayReplace(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return err != nil || info.Mode().IsRegular()
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	start := make([]byte, len(magic))
	_, err = io.ReadFull(file, start)
	return err == nil && string(start) == magic
}
