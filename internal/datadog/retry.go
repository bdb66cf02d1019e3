package datadog

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/judgefit/judgefit/internal/problem"
)

const (
	outageAttempts = 5
	// flakyAttempts applies once a failed request has been seen to succeed on a later
	// try. Among hundreds of requests, one is then bound to fail five times by chance.
	flakyAttempts   = 14
	limitedAttempts = 10
	firstBackoff    = 200 * time.Millisecond
	longestBackoff  = 100 // times the first
	// longestPause is the longest rate limit that is waited out. What has been fetched
	// is kept, so past this it is kinder to stop.
	longestPause = 5 * time.Minute
	usualTimeout = 2 * time.Minute
	// A timeout under this shortens the back-off in proportion.
	fullScaleTimeout = 30 * time.Second
)

// pacer repeats failed attempts, and holds back every request while a rate limit lasts.
type pacer struct {
	notify  func(string)
	timeout time.Duration
	backoff time.Duration // the first; each later one is twice as long
	flaky   atomic.Bool

	mu    sync.Mutex
	until time.Time
}

func newPacer(config Config) *pacer {
	scale := min(1, float64(config.Timeout)/float64(fullScaleTimeout))
	return &pacer{notify: config.Notify, timeout: config.Timeout, backoff: max(time.Duration(scale*float64(firstBackoff)), time.Millisecond)}
}

// timed makes one attempt within the time limit. A model call brings a deadline of its own.
func (p *pacer) timed(ctx context.Context, send func(context.Context) ([]byte, error)) ([]byte, error) {
	if _, limited := ctx.Deadline(); limited {
		return send(ctx)
	}
	limited, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	data, err := send(limited)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return nil, outage{fmt.Sprintf("Datadog did not reply within %s; JUDGEFIT_TIMEOUT sets that limit", p.timeout)}
	}
	return data, err
}

func (p *pacer) retry(ctx context.Context, attempt func() error) error {
	for limits, outages := 0, 0; ; {
		if err := p.wait(ctx); err != nil {
			return err
		}
		err := attempt()
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		if !Temporary(err) {
			if outages > 0 {
				p.flaky.Store(true)
			}
			return err
		}
		backoff := p.backoff * time.Duration(min(1<<(limits+outages), longestBackoff))
		backoff += rand.N(backoff / 4)
		if e, ok := errors.AsType[*StatusError](err); ok && e.Status == http.StatusTooManyRequests {
			if limits++; limits >= limitedAttempts || e.RetryAfter > longestPause {
				return problem.New(problem.Failed, "the Datadog rate limit is spent: %w", err).
					Try("run the same command again in %s; what was fetched is kept", max(e.RetryAfter, time.Minute))
			}
			p.pause(max(backoff, e.RetryAfter))
			continue
		}
		if outages++; outages >= flakyAttempts || outages >= outageAttempts && !p.flaky.Load() {
			return problem.New(problem.Failed, "gave up after %d attempts: %w", limits+outages, err).
				Try("check the network and DD_SITE, then run the same command again; what was fetched is kept")
		}
		if err := sleep(ctx, backoff); err != nil {
			return err
		}
	}
}

func (p *pacer) pause(d time.Duration) {
	p.mu.Lock()
	now := time.Now()
	begins := p.until.Before(now)
	if until := now.Add(d); until.After(p.until) {
		p.until = until
	}
	p.mu.Unlock()
	if begins && d >= 3*time.Second {
		p.notify(fmt.Sprintf("Datadog's rate limit is reached; waiting %s.", d.Round(time.Second)))
	}
}

func (p *pacer) wait(ctx context.Context) error {
	p.mu.Lock()
	until := p.until
	p.mu.Unlock()
	return sleep(ctx, time.Until(until))
}

func sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
	}
	return ctx.Err()
}

// resetAfter reads how long a rate limit lasts. Both headers hold seconds to wait.
func resetAfter(header http.Header) time.Duration {
	for _, name := range []string{"X-RateLimit-Reset", "Retry-After"} {
		if seconds, err := strconv.ParseUint(header.Get(name), 10, 32); err == nil {
			return time.Duration(seconds) * time.Second
		}
	}
	return 0
}
