package certs

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"github.com/skifflinks/skiff/internal/transfer/textfile"
)

// Files names a certificate chain and its key, both in PEM. They may be one file.
type Files struct{ Cert, Key string }

// contents is what reading a pair of files gave.
type contents struct{ cert, key, failure string }

func (f Files) read() contents {
	cert, err := textfile.Read(f.Cert)
	if err != nil {
		return contents{failure: err.Error()}
	}
	key, err := textfile.Read(f.Key)
	if err != nil {
		return contents{failure: err.Error()}
	}
	return contents{cert: cert, key: key}
}

func (f Files) parse(read contents) (*tls.Certificate, error) {
	if read.failure != "" {
		return nil, errors.New(read.failure)
	}
	chain, err := blocks(f.Cert, read.cert, "CERTIFICATE")
	if err != nil {
		return nil, err
	}
	key, err := blocks(f.Key, read.key, "PRIVATE KEY")
	if err != nil {
		return nil, err
	}
	if strings.Contains(string(key), "ENCRYPTED PRIVATE KEY") || strings.Contains(string(key), "Proc-Type: 4,ENCRYPTED") {
		return nil, fmt.Errorf("%s needs a passphrase; make a copy without one: openssl pkey -in KEY -out COPY", f.Key)
	}
	pair, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return nil, fmt.Errorf("%s and %s are not a certificate and its key (%w); the server's own certificate must come first in its file", f.Cert, f.Key, err)
	}
	for i, encoded := range pair.Certificate {
		if _, err := x509.ParseCertificate(encoded); err != nil {
			return nil, fmt.Errorf("certificate %d of %s is damaged: %w", i+1, f.Cert, err)
		}
	}
	return &pair, nil
}

// blocks returns a file's PEM blocks of one kind. The library would skip a
// block that is cut short, and a chain without its end fails in some clients only.
func blocks(path, text, kind string) (found []byte, err error) {
	var tidy []byte
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		// Files that were joined with cat have their byte-order marks inside.
		tidy = append(append(tidy, strings.Trim(line, " \t\ufeff")...), '\n')
	}
	begun := strings.Count(string(tidy), "-----BEGIN")
	block, rest := pem.Decode(tidy)
	for ; block != nil; block, rest = pem.Decode(rest) {
		if begun--; strings.HasSuffix(block.Type, kind) {
			found = append(found, pem.EncodeToMemory(block)...)
		}
	}
	switch {
	case begun != 0 || len(rest) > 0 && rest[0] == '-':
		return nil, fmt.Errorf("%s has a PEM block that is cut short or damaged; copy the file again", path)
	case found == nil:
		return nil, fmt.Errorf("%s holds no %s in PEM, the text form with a -----BEGIN line; check --tls-cert-file and --tls-key-file", path, strings.ToLower(kind))
	default:
		return found, nil
	}
}
