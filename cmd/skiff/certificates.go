package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/link"
)

type certificateList struct {
	Certificates []link.Certificate `json:"certificates"`
}

func newCertificatesCommand() *cobra.Command {
	command := &cobra.Command{Use: "certificates", Short: "Show each host's automatic certificate, or why it has none", Args: cobra.NoArgs}
	return reading(command, printCertificates, func(in invocation) (list certificateList, err error) {
		list.Certificates, err = in.ListCertificates(in.ctx)
		return list, err
	})
}

func printCertificates(p *printer, list certificateList) {
	if len(list.Certificates) == 0 {
		p.row("No host gets an automatic certificate. That takes --acme-email, and a domain whose base URL is https.")
		return
	}
	when := func(at *time.Time) string {
		if at == nil {
			return "-"
		}
		return at.Format(time.RFC3339)
	}
	p.row("HOST", "STATUS", "EXPIRES", "NEXT ORDER")
	for _, certificate := range list.Certificates {
		p.row(certificate.Host, string(certificate.Status), when(certificate.ExpiresAt), when(certificate.NextOrderAt))
	}
	for _, certificate := range list.Certificates {
		if certificate.Problem != "" {
			p.linef("%s: %s.", certificate.Host, certificate.Problem)
		}
	}
}
