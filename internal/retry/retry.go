// Package retry spaces out the attempts at a request to any outside service, and says
// when there have been enough. Start at Streak.
package retry

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// FirstWait is the wait after one failure. All later ones follow from it, so a test of
// the whole command shortens it.
var FirstWait = 50 * time.Millisecond

// How many failures to sit through, with the waiting that they add up to.
const (
	Fault     = 12 // 9 seconds; a request is very unlikely to meet so many by chance
	Outage    = 16 // 35 seconds, for a service that has worked to come back
	RateLimit = 21 // 75 seconds, for a window of one minute to pass
)

// LongestWait is the longest that a service may ask us to stay away. What has been done
// is kept, so past this it is kinder to stop.
const LongestWait = 5 * time.Minute

// Streak is the failures of one request so far. Its zero value has none.
type Streak struct {
	Failures    int
	First, Last time.Time
	waits       backoff.ExponentialBackOff
}

// Add counts a failure.
func (s *Streak) Add() {
	s.Failures++
	s.Last = time.Now()
	if s.Failures == 1 {
		s.First = s.Last
		s.waits = backoff.ExponentialBackOff{InitialInterval: FirstWait, Multiplier: 1.5, RandomizationFactor: 0.25, MaxInterval: 160 * FirstWait}
	}
}

// Exhausted reports whether there have been that many failures, or a few very slow ones.
func (s *Streak) Exhausted(failures int) bool {
	return s.Failures >= failures || s.Failures >= 3 && s.Last.Sub(s.First) > 2*LongestWait
}

// NextWait returns the next of the growing waits, or what the service asked for if that is longer.
func (s *Streak) NextWait(asked time.Duration) time.Duration {
	return max(asked, s.waits.NextBackOff())
}

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
