package model

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/judgefit/judgefit/internal/retry"
)

const (
	firstWidth = 8
	// MaxWidth is the most calls that a Client ever has in flight.
	MaxWidth = 256
	// A limit is a new peak at this many times the last one.
	clearRise = 1.25
)

// limiter finds how many calls a provider takes at once, and admits them in order of arrival.
//
// Each refusal takes one off the limit. Refusals come back at once, so it drops to the
// provider's capacity and no further. Each reply adds one, which outweighs refusals that have
// nothing to do with our load. When a whole width of refusals passes with no new peak, the
// capacity is found, and each round of replies adds only one. Should the limit then sink
// below firstWidth, the search starts again.
type limiter struct {
	// calls counts those that have begun, whether they wait, are in flight or are backing off.
	calls atomic.Int64

	mu                   sync.Mutex
	limit, peak, ceiling float64
	refusals             float64 // since the peak
	inFlight             int
	waiting              []chan struct{}
	resume               time.Time // nothing is admitted before it
}

func newLimiter(slots, concurrency int) *limiter {
	start, ceiling := firstWidth, MaxWidth
	if slots > 0 {
		start, ceiling = slots, min(slots, ceiling)
	}
	if concurrency > 0 {
		ceiling = min(ceiling, concurrency)
	}
	return &limiter{limit: float64(min(start, ceiling)), ceiling: float64(ceiling)}
}

// update makes a change, and admits whoever then fits.
func (l *limiter) update(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
	for len(l.waiting) > 0 && l.inFlight < int(l.limit) && !time.Now().Before(l.resume) {
		l.inFlight++
		close(l.waiting[0])
		l.waiting = l.waiting[1:]
	}
}

func (l *limiter) load() (inFlight, limit int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.inFlight, int(l.limit)
}

// acquire waits for a place. A retry arrived before all who wait, and so goes first.
func (l *limiter) acquire(ctx context.Context, isRetry bool) error {
	admitted := make(chan struct{})
	l.update(func() {
		if isRetry {
			l.waiting = slices.Insert(l.waiting, 0, admitted)
		} else {
			l.waiting = append(l.waiting, admitted)
		}
	})
	select {
	case <-admitted:
		return nil
	case <-ctx.Done():
	}
	l.update(func() {
		if i := slices.Index(l.waiting, admitted); i >= 0 {
			l.waiting = slices.Delete(l.waiting, i, i+1)
		} else {
			l.inFlight--
		}
	})
	return context.Cause(ctx)
}

func (l *limiter) release() { l.update(func() { l.inFlight-- }) }

// replied notes a reply, which may have waited in the server's queue. pause is what the rate headers ask for.
func (l *limiter) replied(queued bool, pause time.Duration) {
	l.update(func() {
		l.pause(pause)
		if queued || float64(2*l.calls.Load()) < l.limit { // an unused limit proves nothing
			return
		}
		capacityFound := l.refusals > l.peak+firstWidth
		if capacityFound && l.limit >= firstWidth {
			l.limit = min(l.limit+1/l.limit, l.ceiling)
			return
		}
		l.limit = min(l.limit+1, l.ceiling)
		if l.limit > l.peak*clearRise || l.limit < firstWidth {
			l.peak, l.refusals = l.limit, 0
		}
	})
}

// refuse notes an overload. wait is the provider's Retry-After, which at first holds back
// only the refused call, and everyone once there is no width left to give up.
func (l *limiter) refuse(wait time.Duration) {
	l.update(func() {
		if l.limit < 2 {
			l.pause(wait)
		}
		l.limit = max(l.limit-1, 1)
		l.refusals++
	})
}

func (l *limiter) pause(d time.Duration) {
	until := time.Now().Add(min(d, retry.LongestWait))
	if d > 0 && until.After(l.resume) {
		l.resume = until
		time.AfterFunc(time.Until(until), func() { l.update(func() {}) })
	}
}
