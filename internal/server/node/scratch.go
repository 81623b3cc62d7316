package node

import (
	"os"

	"github.com/skifflinks/skiff/internal/storage/datadir"
	"github.com/skifflinks/skiff/link"
)

// openScratchFile returns a file without a name, if the disk has room for so many bytes beside its reserve.
func (n *Node) openScratchFile(size int) (*os.File, error) {
	free, err := datadir.FreeSpace(n.config.DataDir)
	if err != nil {
		return nil, err
	}
	if free < n.config.MinFreeDisk+uint64(size) {
		return nil, link.Errorf(link.TooLarge, "this node's disk has no room for the file; give it to skiff import, which needs none")
	}
	file, err := os.CreateTemp(n.config.DataDir, "upload-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}
