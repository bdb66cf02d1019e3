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
	lost           map[uint64]bool
}

func newHealth() *health {
	return &health{checking: make(chan struct{}, 1), lost: map[uint64]bool{}}
}

func (h *health) firstAttempt(failed bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.firsts++
	if failed {
		h.failed++
	}
}

func (h *health) succeeded(began time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if began.After(h.lastGood) {
		h.lastGood = began
	}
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
func (h *health) patience(req Request) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.lost[maphash.String(hashSeed, req.User)] {
		return 1
	}
	faultRate := float64(h.failed+1) / float64(h.firsts+3)
	return int(min(max(math.Log(badLuck)/math.Log(faultRate), leastPatience), mostPatience))
}
