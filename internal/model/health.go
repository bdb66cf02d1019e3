package model

import (
	"hash/maphash"
	"math"
	"sync"
	"time"
)

const (
	leastPatience = 3
	mostPatience  = 16
	// Being refused for load says little about a request.
	overloadPatience = 24
	// badLuck is the accepted chance of giving up on a request that only met random faults.
	badLuck = 1e-7
)

// health is the evidence on whether a failure is the request's fault or the model's.
type health struct {
	// checking admits one call at a time to ask whether the model is up.
	checking chan struct{}

	mu             sync.Mutex
	firsts, failed int       // first attempts, and those of them that failed
	lastGood       time.Time // when the latest attempt that succeeded began
	known          *Request  // the smallest request that the model has answered
	dry            streak
	lost           map[uint64]bool
}

func newHealth() *health {
	return &health{checking: make(chan struct{}, 1), lost: map[uint64]bool{}}
}

// attempted notes how an attempt ended. failure is nil if it succeeded.
func (h *health) attempted(began time.Time, first bool, failure *Failure) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if first {
		h.firsts++
	}
	if failure != nil {
		if first {
			h.failed++
		}
		if began.After(h.lastGood) { // an older attempt says nothing about the model now
			h.dry.add(failure)
		}
		return
	}
	h.dry = streak{}
	if began.After(h.lastGood) {
		h.lastGood = began
	}
}

// outage returns the failures of all calls since the last reply, and whether they look like an
// outage. Failures come back sooner than replies, so a burst must outlast a timeout to count.
func (h *health) outage(timeout time.Duration) (streak, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	lasted := time.Since(h.dry.began)
	return h.dry, h.dry.failures >= downAfter && lasted > timeout || h.dry.failures >= leastPatience && lasted > max(timeout, longestWait)
}

// upSince reports whether an attempt that began at t or later has succeeded.
func (h *health) upSince(t time.Time) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return !h.lastGood.IsZero() && !h.lastGood.Before(t)
}

func (h *health) answered(req Request) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.known == nil || req.size() < h.known.size() {
		h.known = new(req)
	}
}

func (h *health) knownGood() *Request {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.known
}

// giveUp remembers a row that could not be answered, since each version of a judge sends it again.
func (h *health) giveUp(req Request) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lost[maphash.String(hashSeed, req.User)] = true
}

// patience is how many failures it takes to suspect the request itself: few when other
// requests get through at once, and many when a good share of them fail as well.
func (h *health) patience(req Request, last *Failure) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	if last.Kind == Rejected || h.lost[maphash.String(hashSeed, req.User)] {
		return 1
	}
	if last.Kind == Overloaded {
		return overloadPatience
	}
	faultRate := float64(h.failed+1) / float64(h.firsts+3)
	return int(min(max(math.Log(badLuck)/math.Log(faultRate), leastPatience), mostPatience))
}
