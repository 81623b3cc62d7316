package clustersecret

import (
	"crypto/aes"
	"crypto/cipher"
)

// Seal encrypts and authenticates a text with the first secret. It opens only for the same purpose.
func (r Ring) Seal(purpose string, plain []byte) []byte {
	return r[0].sealer().Seal(nil, nil, plain, []byte(purpose)) // this mode draws the nonce itself
}

// Open undoes Seal, if one of the secrets made the seal.
func (r Ring) Open(purpose string, sealed []byte) (plain []byte, ok bool) {
	for _, keys := range r {
		if plain, err := keys.sealer().Open(nil, nil, sealed, []byte(purpose)); err == nil {
			return plain, true
		}
	}
	return nil, false
}

// NeedsResealing reports whether only a later secret opens a seal, so that that secret could not be dropped yet.
func (r Ring) NeedsResealing(purpose string, sealed []byte) bool {
	_, isOld := r[1:].Open(purpose, sealed)
	if !isOld {
		return false
	}
	_, isCurrent := r[:1].Open(purpose, sealed) // the same secret may be listed twice
	return !isCurrent
}

// sealer cannot fail, since the key has a size that AES takes.
func (k Keys) sealer() cipher.AEAD {
	block, _ := aes.NewCipher(k.Seals)
	sealer, _ := cipher.NewGCMWithRandomNonce(block)
	return sealer
}
