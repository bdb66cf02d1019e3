package model

import (
	"sync"
	"time"
)

// settled is how many replies it takes to know how long a kind of request takes.
const settled = 8

// history is what a Client has learned from the model's replies.
type history struct {
	mu       sync.Mutex
	kinds    map[int]kind // requests with the same MaxTokens are taken to be alike
	smallest *Request     // of those that the model has answered
	lastGood time.Time    // when the latest attempt that succeeded began
}

// kind sums up the replies to one kind of request. Stored replies count, and are not timed.
type kind struct {
	replies, outputTokens int
	// promptTokens is the server's count of the requests, and ourCount what Tokens made of them.
	promptTokens, ourCount int
	timed                  int
	largest                int           // request that was timed, in bytes
	usual                  time.Duration // the mean of the first replies, before any queue of our making
	slowest                time.Duration // fades, so that one stall does not excuse hangs for ever
}

// answered notes a reply, whether it came now or was stored.
func (h *history) answered(req Request, reply Reply) {
	ourCount := req.tokens()
	h.mu.Lock()
	defer h.mu.Unlock()
	if reply.Usage.Prompt() > 0 {
		k := h.kinds[req.MaxTokens]
		k.replies++
		k.outputTokens += reply.Usage.Output
		k.promptTokens += reply.Usage.Prompt()
		k.ourCount += ourCount
		h.kinds[req.MaxTokens] = k
	}
	if h.smallest == nil || req.size() < h.smallest.size() {
		h.smallest = new(req)
	}
}

// succeeded notes an attempt that has just ended, and reports whether it was much slower than usual.
func (h *history) succeeded(req Request, reply Reply, began time.Time) (slow bool) {
	const jitter = 20 * time.Millisecond // our own scheduling can cause this much
	h.mu.Lock()
	defer h.mu.Unlock()
	if began.After(h.lastGood) {
		h.lastGood = began
	}
	if reply.Stop == TooLong { // that comes at once, and says nothing of how long an answer takes
		return false
	}
	k, took := h.kinds[req.MaxTokens], time.Since(began)
	k.timed++
	k.largest = max(k.largest, req.size())
	k.slowest = max(k.slowest-k.slowest/256, took)
	if k.timed <= settled {
		k.usual += (took - k.usual) / time.Duration(k.timed)
	}
	h.kinds[req.MaxTokens] = k
	return took > k.usual*3/2+jitter
}

func (h *history) like(req Request) kind {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.kinds[req.MaxTokens]
}

// knownGood returns a small request that the model has answered, or nil.
func (h *history) knownGood() *Request {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.smallest
}

// upSince reports whether an attempt that began at t or later has succeeded.
func (h *history) upSince(t time.Time) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return !h.lastGood.Before(t)
}
