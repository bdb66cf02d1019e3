package model

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"time"

	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/retry"
)

// When this many rows with one prompt are lost and none is answered, the prompt is at fault.
const mostLost = 8

// streak is a request's failures so far.
type streak struct {
	retry.Streak
	latest   *Failure
	timeouts int
}

// exhausted reports whether there have been that many failures, or as many as a rate limit is given.
func (s *streak) exhausted(failures int) bool {
	if s.Failures > 0 && s.latest.Kind == Overloaded {
		failures = retry.RateLimit
	}
	return s.Exhausted(failures)
}

// ask gets a reply from the provider, however many attempts that takes.
//
// Failures alone cannot tell a bad request from an outage, and an outage must never
// pass for unanswerable rows. So a request is Unreachable only if it fails once more
// after the model has been seen to answer another.
func (c *Client) ask(ctx context.Context, call call) (Reply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.alive, func() { cancel(context.Cause(c.alive)) })()

	c.limiter.calls.Add(1)
	defer c.limiter.calls.Add(-1)

	attempted := c.lead(ctx, call.Request)
	var s streak
	for lastChance := false; ; {
		reply, failure, err := c.attempt(ctx, call, s)
		attempted()
		if failure == nil {
			return reply, err
		}
		if lastChance {
			return c.giveUp(call, failure)
		}
		if err := c.backOff(ctx, &s, failure); err != nil {
			return Reply{}, err
		}
		if lastChance, err = c.suspect(ctx, call, s); err != nil {
			return Reply{}, err
		}
	}
}

// suspect reports whether the request itself seems to be at fault. It halts the client if the model is.
func (c *Client) suspect(ctx context.Context, call call, s streak) (bool, error) {
	rejected := s.latest.Kind == Rejected
	if c.history.knownGood() == nil {
		// With nothing to compare them to, the requests themselves are the test of the model.
		inFlight, _ := c.limiter.load()
		if s.exhausted(retry.Fault) || rejected && s.Failures >= 3 && inFlight == 0 {
			return false, c.down(s.latest)
		}
		return false, nil
	}
	_, lostBefore := c.lostRows.Load(maphash.String(hashSeed, call.User))
	switch {
	case rejected || lostBefore || s.exhausted(retry.Fault):
		return true, c.awaitModel(ctx, call.role, s.Last)
	case s.timeouts >= 2: // hangs are too slow to count up to the limit
		return false, c.awaitModel(ctx, call.role, s.First)
	}
	return false, nil
}

// awaitModel returns once the model has answered something since the given time, or halts the
// client. With no other traffic to go by, it pays for one more reply to a request that is known to work.
func (c *Client) awaitModel(ctx context.Context, role Role, since time.Time) error {
	if err := c.probing.Acquire(ctx, 1); err != nil {
		return context.Cause(ctx)
	}
	defer c.probing.Release(1)
	var s streak
	for !c.history.upSince(since) {
		if s.Exhausted(retry.Outage) || s.Last.Sub(s.First) > retry.LongestWait {
			return c.down(s.latest)
		}
		_, failure, err := c.attempt(ctx, call{Request: *c.history.knownGood(), role: role, key: spareKey(), probe: true}, s)
		if failure == nil {
			return err
		}
		if err := c.backOff(ctx, &s, failure); err != nil {
			return err
		}
	}
	return nil
}

// backOff adds a failure to the streak, and waits before the next attempt.
func (c *Client) backOff(ctx context.Context, s *streak, failure *Failure) error {
	s.Add()
	s.latest = failure
	if errors.Is(failure, errTimeout) {
		s.timeouts++
	}
	if failure.Wait > retry.LongestWait {
		return c.stop(problem.New(problem.Failed, "%s asks for a wait of %s: %w", c.name, failure.Wait.Round(time.Second), failure.Err).
			Try("run the same command after that; it resumes where it stopped"))
	}
	return retry.Sleep(ctx, s.NextWait(failure.Wait))
}

// giveUp remembers a row that could not be answered, since each version of a judge sends it again.
func (c *Client) giveUp(call call, last *Failure) (Reply, error) {
	_, lostBefore := c.lostRows.LoadOrStore(maphash.String(hashSeed, call.User), true)
	prefix := c.prefixOf(call.Request)
	if !lostBefore && prefix.lost.Add(1) >= mostLost && !prefix.answered.Load() {
		return Reply{}, c.down(last)
	}
	return Reply{Stop: Unreachable}, nil
}

func (c *Client) down(last *Failure) error {
	_, hint := problem.Of(last)
	advice := "check the model's name, and that its server is up and can be reached"
	if last.Kind == Overloaded {
		advice = "check the account's rate limits and the provider's status"
	}
	return c.stop(problem.New(problem.Failed, "%s is not answering: %w", c.name, last.Err).
		Try("%s; then run the same command, which resumes where it stopped", cmp.Or(hint, advice)))
}

// stop ends every call of the client, and returns the first reason that was given.
func (c *Client) stop(reason error) error {
	c.halt(HaltError{reason})
	return context.Cause(c.alive)
}
