package fsm

import (
	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

// changeCertificate is the lock around an order: a leader that has been replaced without knowing it has an old version.
func (a *applier) changeCertificate(command *pb.Certificate, deletes bool) *pb.Result {
	if a.tx.Certificate(command.Name).GetVersion() != command.Version {
		return refuse(link.Conflict, "the certificate of %s was changed meanwhile", command.Name)
	}
	a.changeSettings(func(settings *pb.Settings) { settings.CertificatesVersion++ })
	if deletes {
		a.tx.DeleteCertificate(command.Name)
		return &pb.Result{}
	}
	certificate := proto.CloneOf(command)
	certificate.Version = a.settings.CertificatesVersion
	a.tx.PutCertificate(certificate)
	return &pb.Result{Changed: certificate.Version}
}
