// Package problem is the error that a person is meant to read: what went wrong,
// what to try next, and which kind of ending it is. The kind decides a run's status,
// and the front ends turn it into an exit code or a tool result.
package problem

import (
	"errors"
	"fmt"
)

// Kind sorts problems by what the user has to do about them.
type Kind int

// The kinds, numbered as the command's exit codes.
const (
	Failed       Kind = 1 // the work could not be done
	Usage        Kind = 2 // wrong usage, or an answer is missing
	Gate         Kind = 3 // the data or the score does not allow going on
	NotPublished Kind = 4 // fitted, but Datadog did not take the evaluator
)

// Error is a problem with its kind and, usually, a next step.
type Error struct {
	Kind Kind
	Err  error
	Hint string
}

// New formats a problem as fmt.Errorf does, so %w keeps the cause.
func New(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Err: fmt.Errorf(format, args...)}
}

// Try sets the next step and returns e.
func (e *Error) Try(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Of returns the kind and hint of the outermost problem in err's chain. Any other
// error has failed, with no hint.
func Of(err error) (Kind, string) {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind, e.Hint
	}
	return Failed, ""
}
