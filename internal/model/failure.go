package model

import (
	"errors"
	"fmt"
	"time"

	"github.com/judgefit/judgefit/internal/problem"
)

// FailureKind says what to do about a failed attempt.
type FailureKind int

// The kinds of failure.
const (
	Retry      FailureKind = iota // a passing fault: a 5xx, a reset, a timeout
	Overloaded                    // too many calls: slow down, and try again after Wait
	Rejected                      // this request only; others may be fine
	Fatal                         // no call can succeed until the user acts
)

// Failure is a Provider's failed attempt. Its text holds no credential.
type Failure struct {
	Kind FailureKind
	// Wait is how long the provider asked us to stay away, or 0.
	Wait time.Duration
	// Err is the cause. For a Fatal failure it is a *problem.Error with the next step.
	Err error
}

// Failf formats a failure as fmt.Errorf does.
func Failf(kind FailureKind, format string, args ...any) *Failure {
	return &Failure{Kind: kind, Err: fmt.Errorf(format, args...)}
}

// Try sets the next step, which the user is shown if this failure ends the run, and returns f.
func (f *Failure) Try(format string, args ...any) *Failure {
	f.Err = problem.New(problem.Failed, "%w", f.Err).Try(format, args...)
	return f
}

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }

// HaltError is why a Client makes no more calls. It may repeat a server's words, and those may quote a row.
type HaltError struct{ error }

// Halt marks an error as one that may quote a row.
func Halt(err error) error { return HaltError{err} }

func (e HaltError) Unwrap() error { return e.error }

func asFailure(err error) *Failure {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure
	}
	return &Failure{Kind: Retry, Err: err}
}
