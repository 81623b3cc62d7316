// Package pb holds the commands, the stored records and the calls between nodes.
package pb

import (
	"net/http"
	"time"

	"github.com/skifflinks/skiff/link"
)

// RefusalOf puts an error into a result.
func RefusalOf(err *link.Error) *Refusal {
	return &Refusal{Reason: string(err.Reason), Message: err.Message, RetryAfterMillis: err.RetryAfter.Milliseconds()}
}

// Err returns the refusal as a *link.Error, or nil if there is none.
func (r *Refusal) Err() error {
	if r == nil {
		return nil
	}
	return &link.Error{Reason: link.Reason(r.Reason), Message: r.Message, RetryAfter: time.Duration(r.RetryAfterMillis) * time.Millisecond}
}

// Status returns the HTTP status with which the link redirects.
func (l *Link) Status() int {
	if l.RedirectStatus == 0 {
		return http.StatusFound
	}
	return int(l.RedirectStatus)
}
