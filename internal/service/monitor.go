package service

import "context"

// AuthenticateAdmin is Authenticate for what shows the inside of the process.
func (s *Service) AuthenticateAdmin(ctx context.Context, authorization string) error {
	caller, err := s.Authenticate(ctx, authorization)
	if err != nil {
		return err
	}
	return caller.requireAdmin()
}
