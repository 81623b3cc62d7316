package pb

import "context"

type requesterKey struct{}

// WithRequester returns a context whose calls to the leader are made for a requester.
func WithRequester(ctx context.Context, requester *Requester) context.Context {
	return context.WithValue(ctx, requesterKey{}, requester)
}

// RequesterOf returns for whom a call is made, or nil if the cluster acts by itself.
func RequesterOf(ctx context.Context) *Requester {
	requester, _ := ctx.Value(requesterKey{}).(*Requester)
	return requester
}
