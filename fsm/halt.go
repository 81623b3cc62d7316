package fsm

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/skifflinks/skiff/internal/storage/format"
)

// HaltError says that this release cannot apply an entry, and that trying again
// is of no use. To skip the entry would make this node differ from one that can.
type HaltError struct {
	Index uint64
	Cause error
	// Stack is set if applying the entry panicked.
	Stack string
}

func (e *HaltError) Error() string {
	switch {
	case errors.Is(e.Cause, ErrNewerFormat):
		return e.Cause.Error()
	case errors.Is(e.Cause, format.ErrUnknown):
		return fmt.Sprintf("it halted at entry %d: %v; install the newer release", e.Index, e.Cause)
	default:
		return fmt.Sprintf("it halted at entry %d: %v; report this with the node's log, "+
			"and replace the node if the others go on", e.Index, e.Cause)
	}
}

func (e *HaltError) Unwrap() error { return e.Cause }

// haltOnPanic must be deferred itself. A panic that ended the process would end
// the redirects on every node, and again at each start.
func (a *applier) haltOnPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = &HaltError{Index: a.progress.Index, Cause: fmt.Errorf("panic: %v", cause), Stack: string(debug.Stack())}
	}
}
