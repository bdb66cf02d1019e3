package datadog

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/retry"
)

const usualTimeout = 2 * time.Minute

// pacer repeats failed attempts, and holds back every request while a rate limit lasts.
type pacer struct {
	notify  func(string)
	timeout time.Duration

	mu    sync.Mutex
	until time.Time
}

func newPacer(config Config) *pacer {
	return &pacer{notify: config.Notify, timeout: config.Timeout}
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
	var streak retry.Streak
	for {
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
		streak.Add()
		if e, ok := errors.AsType[*StatusError](err); ok && e.Status == http.StatusTooManyRequests {
			if streak.Exhausted(retry.RateLimit) || e.RetryAfter > retry.LongestWait {
				return problem.New(problem.Failed, "the Datadog rate limit is spent: %w", err).
					Try("run the same command again in %s; what was fetched is kept", max(e.RetryAfter, time.Minute))
			}
			p.pause(streak.NextWait(e.RetryAfter))
			continue
		}
		if streak.Exhausted(retry.Fault) {
			return problem.New(problem.Failed, "gave up after %d attempts: %w", streak.Failures, err).
				Try("check the network and DD_SITE, then run the same command again; what was fetched is kept")
		}
		if err := retry.Sleep(ctx, streak.NextWait(0)); err != nil {
			return err
		}
	}
}

func (p *pacer) pause(d time.Duration) {
	p.mu.Lock()
	now := time.Now()
	begins := p.until.Before(now)
	until := now.Add(d)
	if until.After(p.until) {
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
	return retry.Sleep(ctx, time.Until(until))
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
