package model

import (
	"container/list"
	"context"
	"sync"
	"time"
)

const (
	firstWidth = 8
	// MaxWidth is the most calls that a Client ever has in flight.
	MaxWidth = 256

	leastGain  = 1.0 / 8192
	leastRound = 16

	// A server whose replies take this many times longer than usual is queueing them.
	queueForming = 1.3
	queueLong    = 2.0
)

// limiter finds how many calls a provider takes at once, and admits them in order of arrival.
//
// A refusal takes one off the limit, and a reply adds the gain. Refusals come back at
// once, so the limit drops to a provider's capacity without halving past it. The gain
// starts at 1, which doubles the limit each round, and is tuned by what refusals do:
//
//   - If they hold the limit steady, that is the capacity. The gain shrinks, so that we
//     seldom knock on it.
//   - If they go on while the limit falls, they are not about our load. The gain grows
//     until it outweighs them, where halving on each would end at one call at a time.
type limiter struct {
	mu      sync.Mutex
	limit   float64
	ceiling float64
	flying  int
	waiting list.List // of chan struct{}
	resume  time.Time // nothing is admitted before it

	gain             float64
	anchor           float64 // the limit when the gain was last tuned
	replies, refused int     // in this round
}

func newLimiter(slots, concurrency int) *limiter {
	start, ceiling := firstWidth, MaxWidth
	if slots > 0 {
		start, ceiling = slots, min(slots, ceiling)
	}
	if concurrency > 0 {
		ceiling = min(ceiling, concurrency)
	}
	limit := float64(min(start, ceiling))
	return &limiter{limit: limit, anchor: limit, ceiling: float64(ceiling), gain: 1}
}

func (l *limiter) width() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return int(l.limit)
}

// acquire waits for a place. A retry arrived before all who wait, and so goes first.
func (l *limiter) acquire(ctx context.Context, retry bool) error {
	admitted := make(chan struct{})
	l.mu.Lock()
	place := l.waiting.PushBack(admitted)
	if retry {
		l.waiting.MoveToFront(place)
	}
	l.admit()
	l.mu.Unlock()

	select {
	case <-admitted:
		return nil
	case <-ctx.Done():
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	select {
	case <-admitted:
		l.flying--
		l.admit()
	default:
		l.waiting.Remove(place)
	}
	return context.Cause(ctx)
}

func (l *limiter) release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.flying--
	l.admit()
}

func (l *limiter) admit() {
	for l.waiting.Len() > 0 && l.flying < int(l.limit) && !time.Now().Before(l.resume) {
		l.flying++
		close(l.waiting.Remove(l.waiting.Front()).(chan struct{}))
	}
}

// replied notes a reply. slowdown is how many times slower than usual replies have been,
// and pause what the rate headers ask for.
func (l *limiter) replied(slowdown float64, pause time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pause(pause)
	switch {
	case slowdown > queueLong && l.limit > firstWidth:
		l.limit -= 0.5
	case slowdown < queueForming && float64(2*l.flying) >= l.limit: // an unused limit proves nothing
		l.limit = min(l.limit+l.gain, l.ceiling)
	}
	l.replies++
	if l.replies >= max(int(l.limit), leastRound) {
		l.tune()
	}
}

// refuse notes an overload. wait is the provider's Retry-After, which at first holds back
// only the refused call, and everyone once there is no width left to give up.
func (l *limiter) refuse(wait time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refused++
	if l.limit < 2 {
		l.pause(wait)
	}
	l.limit = max(l.limit-1, 1)
}

func (l *limiter) tune() {
	moved := l.limit - l.anchor
	refusals := float64(l.refused) / float64(l.replies)
	l.replies, l.refused = 0, 0
	switch {
	case moved <= -2:
		l.gain = max(4*l.gain, 2*refusals)
	case moved >= 2 || refusals == 0 && l.limit < firstWidth:
		l.gain *= 2
	case refusals > 0:
		l.gain = max(l.gain/8, leastGain)
		return
	default:
		return
	}
	l.gain = min(l.gain, 1)
	l.anchor = l.limit
}

func (l *limiter) pause(d time.Duration) {
	until := time.Now().Add(min(d, longestWait))
	if d <= 0 || until.Before(l.resume) {
		return
	}
	l.resume = until
	time.AfterFunc(time.Until(until), func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.admit()
	})
}

func (l *limiter) idle() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.flying == 0
}
