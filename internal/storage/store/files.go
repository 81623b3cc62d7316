package store

import (
	"encoding/binary"

	"github.com/skifflinks/skiff/internal/pb"
)

func fileKey(domain uint32, name string) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{kindFile}, domain), name...)
}

// File returns a file of a domain, or nil.
func (v *View) File(domain uint32, name string) *pb.File {
	return get[pb.File](v, fileKey(domain, name))
}

// PutFile stores a file of a domain.
func (t *Tx) PutFile(domain uint32, name string, file *pb.File) { t.put(fileKey(domain, name), file) }

// DeleteFile removes a file of a domain.
func (t *Tx) DeleteFile(domain uint32, name string) { t.delete(fileKey(domain, name)) }
