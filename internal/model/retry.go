package model

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/judgefit/judgefit/internal/problem"
)

const (
	// A model is down after this many failures in a row, and no reply to anyone meanwhile.
	downAfter = 12
	// A model that has worked is given this long to come back, and a rate limit long
	// enough for a window of one minute to pass.
	outageGrace   = 30 * time.Second
	overloadGrace = 65 * time.Second
	// longestWait bounds the time spent on failures that are slow, and on a Retry-After.
	longestWait = 5 * time.Minute
	// When this many requests with one prompt are lost and none is answered, the prompt is at fault.
	mostLost = 8
)

var errTimeout = errors.New("no reply in time")

// streak is a request's failures so far.
type streak struct {
	last               *Failure
	began, lastAt      time.Time
	failures, timeouts int
}

func (s *streak) add(f *Failure) {
	s.last, s.lastAt = f, time.Now()
	if s.failures == 0 {
		s.began = s.lastAt
	}
	s.failures++
	if errors.Is(f, errTimeout) {
		s.timeouts++
	}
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

	attempted := c.lead(ctx, call.Request)
	var s streak
	for lastChance := false; ; {
		reply, failure, err := c.attempt(ctx, call, s)
		if attempted(); failure == nil {
			return reply, err
		}
		if lastChance {
			return c.giveUp(call, failure)
		}
		s.add(failure)
		if err := c.backOff(ctx, s); err != nil {
			return Reply{}, err
		}
		all, outage := c.health.outage(c.clock.timeout(call.Request, 0))
		if c.health.knownGood() == nil {
			// With nothing to compare them to, the requests themselves are the test of the model.
			if c.isDown(s) || outage && c.isDown(all) {
				return Reply{}, c.down(failure)
			}
			continue
		}
		lastChance = s.failures >= c.health.patience(call.Request, failure) || s.timeouts >= leastPatience && time.Since(s.began) > 2*longestWait
		if lastChance || outage {
			if err := c.awaitModel(ctx, call.role, s); err != nil {
				return Reply{}, err
			}
		}
	}
}

// awaitModel returns once the model has answered something since the streak's last
// failure, or halts the client. With no other traffic to go by, it pays for one more
// reply to a request that is known to work.
func (c *Client) awaitModel(ctx context.Context, role Role, s streak) error {
	select {
	case c.health.checking <- struct{}{}:
		defer func() { <-c.health.checking }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	var checks streak
	for !c.health.upSince(s.lastAt) {
		if c.isDown(checks) {
			return c.down(checks.last)
		}
		_, failure, err := c.attempt(ctx, call{Request: *c.health.knownGood(), role: role, key: spareKey(), check: true}, checks)
		if failure == nil {
			return err
		}
		checks.add(failure)
		if err := c.backOff(ctx, checks); err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) backOff(ctx context.Context, s streak) error {
	if s.last.Wait > longestWait {
		return c.stop(problem.New(problem.Failed, "%s asks for a wait of %s: %w", c.name, s.last.Wait.Round(time.Second), s.last.Err).
			Try("run the same command after that; it resumes where it stopped"))
	}
	c.limiter.rest(1)
	defer c.limiter.rest(-1)
	return sleep(ctx, s.last.Wait+c.clock.backoff(s.failures))
}

// isDown judges a streak during which nobody got a reply.
func (c *Client) isDown(s streak) bool {
	if s.failures < leastPatience {
		return false
	}
	var grace time.Duration
	switch {
	case s.last.Kind == Rejected && c.limiter.idle():
		return true
	case s.last.Kind == Overloaded:
		grace = overloadGrace
	case c.health.upSince(time.Time{}):
		grace = outageGrace
	}
	lasted := time.Since(s.began)
	return s.failures >= downAfter && lasted >= c.clock.scaled(grace) || lasted > longestWait
}

func (c *Client) giveUp(call call, last *Failure) (Reply, error) {
	c.health.giveUp(call.Request)
	if p := c.prefixes.of(call.Request); p.lost.Add(1) >= mostLost && !p.answered.Load() {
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

// attempt sends a request once, within the limits on width, budget and time, and stores
// the reply. A failure may be worth another attempt; an error ends the call.
func (c *Client) attempt(ctx context.Context, call call, s streak) (Reply, *Failure, error) {
	level, err := c.limiter.acquire(ctx, s.failures > 0 || call.check)
	if err != nil {
		return Reply{}, nil, err
	}
	defer c.limiter.release()
	worst := c.worstCase(call.Request)
	if err := c.meter.hold(ctx, worst); err != nil {
		return Reply{}, nil, err
	}
	defer c.meter.letGo(worst)
	if err := cmp.Or(context.Cause(c.alive), context.Cause(ctx)); err != nil {
		return Reply{}, nil, err
	}

	timeout := c.clock.timeout(call.Request, s.timeouts)
	timed, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	began := time.Now()
	reply, err := c.provider.Complete(timed, call.Request)
	if err == nil {
		reply, err = c.accept(call, reply, level, time.Since(began))
		c.health.attempted(began, s.failures == 0, nil)
		return reply, nil, err
	}
	failure := asFailure(err)
	switch {
	case ctx.Err() != nil:
		return Reply{}, nil, cmp.Or(c.abandon(call), context.Cause(ctx))
	case failure.Kind == Fatal:
		return Reply{}, nil, c.stop(fmt.Errorf("%s: %w", c.name, failure.Err))
	case timed.Err() != nil:
		c.limiter.refuse(level, 0)
		failure = Failf(Retry, "%w (%s)", errTimeout, timeout.Round(time.Millisecond)).
			Try("check the model's server, or allow it longer with JUDGEFIT_TIMEOUT=30m")
	case failure.Kind == Overloaded:
		c.limiter.refuse(level, failure.Wait)
	}
	c.health.attempted(began, s.failures == 0, failure)
	return Reply{}, failure, nil
}

// accept stores a reply and learns from it.
func (c *Client) accept(call call, reply Reply, level int, took time.Duration) (Reply, error) {
	slowdown := 1.0
	if reply.Stop != TooLong { // that comes at once, and says nothing of how long an answer takes
		slowdown = c.clock.observe(call.Request, took, level <= firstWidth && c.limiter.width() <= firstWidth)
	}
	if c.traits.Hosted || c.traits.Slots > 0 {
		slowdown = 1 // no queue is to be found, so latency only follows the reply's length
	}
	c.limiter.replied(level, slowdown, reply.Pause)
	reply.Pause = 0
	if reply.Stop == TooLong {
		c.overflows.Store(call.key, true)
		if call.again {
			if reply.Usage == (Usage{}) {
				return reply, nil // nothing new, and nothing paid
			}
			call.key = spareKey()
		}
	}
	if err := c.record(call.key, call.role, reply, c.price.cost(reply.Usage)); err != nil {
		return Reply{}, c.stop(err) // to go on would pay for replies that cannot be kept
	}
	c.noteAnswer(call.Request, reply)
	return reply, nil
}

// abandon counts a call that its caller cancelled in flight, at its likely cost: the
// provider may well bill it, and the limits have to hold.
func (c *Client) abandon(call call) error {
	if err := context.Cause(c.alive); err != nil {
		return err // it was cut short by a halt, when the provider is serving nobody
	}
	return c.record(spareKey(), call.role, Reply{Stop: Unreachable}, c.Estimate(1, call.Request))
}

// spareKey files a call that counts towards the run's total and answers no request.
func spareKey() string { return "spare-" + rand.Text() }
