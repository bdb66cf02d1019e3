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
//   - If they come only with more in flight than is usually served, or hold the limit
//     steady, that is the capacity. The gain shrinks, so that we seldom knock on it.
//   - If they go on while the limit falls, they are not about our load. The gain grows
//     until it outweighs them, where halving on each would end at one call at a time.
type limiter struct {
	mu      sync.Mutex
	limit   float64
	ceiling float64
	flying  int
	resting int       // calls that are backing off, and will want a place again
	waiting list.List // of chan int
	resume  time.Time // nothing is admitted before it

	gain   float64
	anchor float64 // the limit when the gain last grew
	round  round
}

// round is about one limit's worth of replies. An attempt's level is how many were in
// flight, itself among them, when it was admitted or when it ended, whichever is more:
// attempts admitted together reach the server in any order.
type round struct {
	replies, levels        int
	refused, lowestRefused int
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

// acquire waits for a place, and returns its level. A retry arrived before all who wait, and so goes first.
func (l *limiter) acquire(ctx context.Context, retry bool) (int, error) {
	admitted := make(chan int, 1)
	l.mu.Lock()
	place := l.waiting.PushBack(admitted)
	if retry {
		l.waiting.MoveToFront(place)
	}
	l.admit()
	l.mu.Unlock()

	select {
	case level := <-admitted:
		return level, nil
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
	return 0, context.Cause(ctx)
}

// rest counts calls that begin (1) or end (-1) a back-off.
func (l *limiter) rest(change int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.resting += change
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
		l.waiting.Remove(l.waiting.Front()).(chan int) <- l.flying
	}
}

// replied notes a reply. slowdown is how many times slower than usual replies have been,
// and pause what the rate headers ask for.
func (l *limiter) replied(level int, slowdown float64, pause time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pause(pause)
	switch {
	case slowdown > queueLong && l.limit > firstWidth:
		// Latency tells of a queue only after it has formed, so from here on approach it slowly.
		l.limit -= 0.5
		l.gain, l.anchor = min(l.gain, 2/l.limit), l.limit
	case slowdown < queueForming && float64(2*(l.flying+l.resting)) >= l.limit: // an unused limit proves nothing
		l.limit = min(l.limit+l.gain, l.ceiling)
	}
	l.round.replies++
	l.round.levels += max(level, l.flying)
	if l.round.replies >= max(int(l.limit), leastRound) {
		l.tune()
	}
}

// refuse notes an overload. wait is the provider's Retry-After, which at first holds back
// only the refused call, and everyone once there is no width left to give up.
func (l *limiter) refuse(level int, wait time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	level = max(level, l.flying)
	if l.round.refused == 0 || level < l.round.lowestRefused {
		l.round.lowestRefused = level
	}
	l.round.refused++
	if l.limit < 2 {
		l.pause(wait)
	}
	l.limit = max(l.limit-1, 1)
}

func (l *limiter) tune() {
	r, moved := l.round, l.limit-l.anchor
	l.round = round{}
	switch {
	case r.refused > 0 && r.lowestRefused*r.replies > r.levels:
		l.limit = max(min(l.limit, float64(r.lowestRefused-1)), 1)
		l.gain, l.anchor = max(l.gain/16, leastGain), l.limit
	case r.refused > 0 && (moved <= -2 || l.limit < firstWidth):
		l.gain, l.anchor = min(max(4*l.gain, 3*float64(r.refused)/float64(r.replies)), 1), l.limit
	case moved >= 2:
		l.gain, l.anchor = min(2*l.gain, 1), l.limit
	case r.refused > 0:
		l.gain = max(l.gain/8, leastGain)
	default:
		l.gain = min(1.1*l.gain, 1) // the capacity may have grown
	}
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
