package link

import (
	"errors"
	"fmt"
	"net/http"
	"time"
)

// Reason is the word by which a program tells one error from another.
type Reason string

// The reasons that the API gives.
const (
	InvalidRequest       Reason = "invalid_request"
	Unauthenticated      Reason = "unauthenticated"
	Forbidden            Reason = "forbidden"
	NotFound             Reason = "not_found"
	MethodNotAllowed     Reason = "method_not_allowed"
	AliasTaken           Reason = "alias_taken"
	Conflict             Reason = "conflict"
	TooLarge             Reason = "too_large"
	InvalidURL           Reason = "invalid_url"
	BlockedDomain        Reason = "blocked_domain"
	ImmutableDestination Reason = "immutable_destination"
	AliasQuota           Reason = "alias_quota"
	RateLimited          Reason = "rate_limited"
	InvalidAlias         Reason = "invalid_alias"
	ReservedAlias        Reason = "reserved_alias"
	InvalidExpiry        Reason = "invalid_expiry"
	IdempotencyMismatch  Reason = "idempotency_mismatch"
	Internal             Reason = "internal"
	Unavailable          Reason = "unavailable"
)

// HTTPStatus is the status that REST sends with the reason. The gRPC code follows from it.
func (r Reason) HTTPStatus() int {
	switch r {
	case InvalidRequest:
		return http.StatusBadRequest
	case Unauthenticated:
		return http.StatusUnauthorized
	case Forbidden:
		return http.StatusForbidden
	case NotFound:
		return http.StatusNotFound
	case MethodNotAllowed:
		return http.StatusMethodNotAllowed
	case AliasTaken, Conflict:
		return http.StatusConflict
	case TooLarge:
		return http.StatusRequestEntityTooLarge
	case InvalidURL, BlockedDomain, InvalidAlias, ReservedAlias, InvalidExpiry, ImmutableDestination, IdempotencyMismatch, AliasQuota:
		return http.StatusUnprocessableEntity
	case RateLimited:
		return http.StatusTooManyRequests
	case Unavailable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}

// Error is a refusal that a user can act on.
type Error struct {
	Reason Reason `json:"error"`
	// Message says what is wrong and what to do. Its wording may change.
	Message string `json:"message"`
	// Suggestions are free aliases, offered with AliasTaken.
	Suggestions []string `json:"suggestions,omitempty"`
	// Columns are those of a file whose import must be told what they hold.
	Columns []string `json:"columns,omitempty"`
	// Cause is the part of Message that says why the cluster is unavailable. It is not sent.
	Cause string `json:"-"`
	// RetryAfter is how long to wait before trying again, or zero if waiting does not help.
	RetryAfter time.Duration `json:"-"`
}

func (e *Error) Error() string { return e.Message }

// Errorf makes an Error with a formatted message.
func Errorf(reason Reason, format string, args ...any) *Error {
	err := &Error{Reason: reason, Message: fmt.Sprintf(format, args...)}
	if reason == Unavailable {
		err.RetryAfter = time.Second
	}
	return err
}

// ReasonOf returns the reason of the Error in err's chain: Internal if there
// is none, and "" for a nil err.
func ReasonOf(err error) Reason {
	if err == nil {
		return ""
	}
	return Public(err).Reason
}

// Public returns what a caller may be told of an error that is not nil.
func Public(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	return Errorf(Internal, "the node failed to do this; its log says why")
}
