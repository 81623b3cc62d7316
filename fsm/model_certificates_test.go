package fsm

import (
	"pgregory.net/rapid"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

func drawCertificate(deletes bool) modelled {
	return func(t *rapid.T, m *model) (*pb.Command, func() string) {
		c := &pb.Certificate{Name: "sk.test", Version: m.certificate + rapid.SampledFrom([]uint64{0, 0, 0, 1}).Draw(t, "staleness")}
		command := &pb.Command{Kind: &pb.Command_PutCertificate{PutCertificate: c}}
		if deletes {
			command.Kind = &pb.Command_DeleteCertificate{DeleteCertificate: c}
		}
		return command, func() string {
			if c.Version != m.certificate {
				return string(link.Conflict)
			}
			m.certificateChanges++
			if m.certificate = m.certificateChanges; deletes {
				m.certificate = 0
			}
			return "ok"
		}
	}
}
