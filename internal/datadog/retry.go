package datadog

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/judgefit/judgefit/internal/problem"
)

const (
	outageAttempts  = 5
	limitedAttempts = 10
	firstBackoff    = 200 * time.Millisecond
	longestBackoff  = 20 * time.Second
	// longestPause is the longest rate limit that is waited out. What has been fetched
	// is kept, so past this it is kinder to stop.
	longestPause = 5 * time.Minute
	// requestTimeout bounds one attempt. It leaves room for a model that thinks.
	requestTimeout = 5 * time.Minute
)

// pacer repeats failed attempts, and holds back every request while a rate limit lasts.
type pacer struct {
	notify  func(string)
	backoff time.Duration // the first; each later one is twice as long

	mu    sync.Mutex
	until time.Time
}

func newPacer(notify func(string)) *pacer { return &pacer{notify: notify, backoff: firstBackoff} }

func (p *pacer) retry(ctx context.Context, attempt func() error) error {
	for n := 1; ; n++ {
		if err := p.wait(ctx); err != nil {
			return err
		}
		err := attempt()
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		if !Temporary(err) {
			return err
		}
		backoff := min(p.backoff<<(n-1), longestBackoff)
		backoff += rand.N(backoff / 4)
		if e, ok := errors.AsType[*StatusError](err); ok && e.Status == http.StatusTooManyRequests {
			if n >= limitedAttempts || e.RetryAfter > longestPause {
				return problem.New(problem.Failed, "the Datadog rate limit is spent: %w", err).
					Try("run the same command again in %s; what was fetched is kept", max(e.RetryAfter, time.Minute))
			}
			p.pause(max(backoff, e.RetryAfter))
			continue
		}
		if n >= outageAttempts {
			return problem.New(problem.Failed, "gave up after %d attempts: %w", n, err).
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
