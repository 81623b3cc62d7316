package service

import (
	"cmp"
	"context"
)

// Access is what a kind of call needs of every caller, whatever the request says.
type Access uint8

// A reader has any key, and a writer one that is not read-only.
const (
	AccessAnyone Access = iota
	AccessReader
	AccessWriter
	AccessAdminReader
	AccessAdminWriter
)

// Authorize is Authenticate for a call that needs some access. It lets a front
// refuse before it reads a body. Each use case still checks for itself.
func (s *Service) Authorize(ctx context.Context, authorization string, access Access) (Caller, error) {
	if access == AccessAnyone {
		return Caller{}, nil
	}
	caller, err := s.Authenticate(ctx, authorization)
	if access == AccessAdminReader || access == AccessAdminWriter {
		err = cmp.Or(err, caller.requireAdmin())
	}
	if access == AccessWriter || access == AccessAdminWriter {
		err = cmp.Or(err, caller.requireWriter())
	}
	return caller, err
}
