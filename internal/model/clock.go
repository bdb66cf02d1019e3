package model

import (
	"context"
	"math"
	"math/rand/v2"
	"strconv"
	"sync"
	"time"

	"github.com/judgefit/judgefit/internal/problem"
)

const (
	longestTimeout = 15 * time.Minute // a writer's prompt on a laptop's CPU takes many minutes
	firstTimeout   = 2 * time.Minute
	leastTimeout   = 5 * time.Second
	// A hosted model may think for long about one hard row, and bills an attempt that we drop.
	leastHostedTimeout = time.Minute
	// A JUDGEFIT_TIMEOUT under this shortens every wait of our own in proportion.
	fullScaleTimeout = 30 * time.Second

	firstBackoff   = 50 * time.Millisecond
	longestBackoff = 8 * time.Second

	// settled is how many replies it takes to know a kind of request's usual latency.
	settled = 8
	// jitter is the delay that says nothing about a server, since our own scheduling can cause it.
	jitter = 20 * time.Millisecond
)

// clock learns how long replies take, and decides how long to wait.
type clock struct {
	first   time.Duration // the timeout before any reply
	least   time.Duration
	longest time.Duration
	fixed   bool // the user has set the timeout

	mu    sync.Mutex
	kinds map[int]*latency // requests with the same MaxTokens are taken to be alike
}

type latency struct {
	replies int
	largest int           // request, in bytes
	slowest time.Duration // fades, so that one stall does not excuse hangs for ever
	recent  time.Duration // a moving mean
	usual   time.Duration // the lowest that the moving mean has been
}

func newClock(getenv func(string) string, traits Traits) (*clock, error) {
	c := &clock{first: firstTimeout, least: leastTimeout, longest: longestTimeout, kinds: map[int]*latency{}}
	if traits.Hosted {
		c.least = leastHostedTimeout
	} else if traits.Slots > 0 {
		c.first = longestTimeout
	}
	timeout, err := Timeout(getenv)
	if timeout > 0 {
		c.longest, c.fixed = timeout, true
	}
	return c, err
}

// Timeout reads JUDGEFIT_TIMEOUT, the time allowed for one attempt. It is 0 when that is not set.
func Timeout(getenv func(string) string) (time.Duration, error) {
	if getenv == nil || getenv("JUDGEFIT_TIMEOUT") == "" {
		return 0, nil
	}
	setting := getenv("JUDGEFIT_TIMEOUT")
	text := setting
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout <= 0 {
		return 0, problem.New(problem.Usage, "JUDGEFIT_TIMEOUT is %q, which is not a length of time", setting).
			Try("write it like 90s or 20m")
	}
	return timeout, nil
}

// timeout is how long to give an attempt at a request that has timed out so many times.
func (c *clock) timeout(req Request, timeouts int) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.fixed {
		return c.longest
	}
	learned := c.first
	if l := c.kinds[req.MaxTokens]; l != nil && l.replies >= settled {
		learned = c.least + 5*l.expect(req)
	} else if len(c.kinds) > 0 {
		// With little to go on, take the worst that any kind of request suggests.
		learned = 0
		for maxTokens, l := range c.kinds {
			longer := time.Duration(1 + req.MaxTokens/(maxTokens+1))
			learned = max(learned, 2*c.least+20*min(longer*l.expect(req), c.longest))
		}
	}
	return min(c.longest, learned<<min(timeouts, 2))
}

// expect scales the slowest reply so far to a request that may be larger than any so far.
func (l *latency) expect(req Request) time.Duration {
	larger := max(1, float64(req.size())/float64(l.largest+1))
	return time.Duration(min(larger*float64(l.slowest), float64(longestTimeout)))
}

// observe notes a reply's latency, and returns how many times slower than usual replies
// have lately been. With few calls in flight a slow reply is not our doing, and becomes the usual.
func (c *clock) observe(req Request, took time.Duration, few bool) float64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	l := c.kinds[req.MaxTokens]
	if l == nil {
		l = &latency{}
		c.kinds[req.MaxTokens] = l
	}
	l.replies++
	l.largest = max(l.largest, req.size())
	l.slowest = max(l.slowest-l.slowest/256, took)
	l.recent += (took - l.recent) / time.Duration(min(l.replies, 2*settled))
	if few || l.replies <= settled || l.recent < l.usual {
		l.usual = l.recent
	}
	// The mean lags behind a queue that is forming. One slow reply may stop growth, though not undo it.
	usual := float64(l.usual + jitter)
	return max(float64(l.recent)/usual, min(float64(took)/usual, queueForming))
}

// backoff is the wait after so many failures in a row. It starts short, as most faults
// are gone at once, and is jittered so that calls which failed together part.
func (c *clock) backoff(failures int) time.Duration {
	wait := min(float64(firstBackoff)*math.Pow(1.5, float64(failures-1)), float64(longestBackoff))
	return c.scaled(time.Duration(wait * (0.5 + rand.Float64()/2)))
}

func (c *clock) scaled(d time.Duration) time.Duration {
	return time.Duration(float64(d) * min(1, float64(c.longest)/float64(fullScaleTimeout)))
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
