package model

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/judgefit/judgefit/internal/problem"
)

const longestTimeout = 15 * time.Minute // a writer's prompt on a laptop's CPU takes many minutes

var errTimeout = errors.New("no reply in time")

// attempt sends a request once, within the limits on width, budget and time, and stores
// the reply. A failure may be worth another attempt; an error ends the call.
func (c *Client) attempt(ctx context.Context, call call, s streak) (Reply, *Failure, error) {
	if err := c.limiter.acquire(ctx, s.Failures > 0 || call.probe); err != nil {
		return Reply{}, nil, err
	}
	defer c.limiter.release()
	if err := c.meter.agreement.Load().check(ctx); err != nil {
		return Reply{}, nil, err
	}
	worst := c.worstCase(call.Request)
	if err := c.meter.hold(ctx, worst); err != nil {
		return Reply{}, nil, err
	}
	defer c.meter.release(worst)
	if err := cmp.Or(context.Cause(c.alive), context.Cause(ctx)); err != nil {
		return Reply{}, nil, err
	}

	timeout := c.timeout(call.Request, s.timeouts)
	timed, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	began := time.Now()
	reply, err := c.provider.Complete(timed, call.Request)
	if err == nil {
		reply, err = c.accept(call, reply, began)
		return reply, nil, err
	}
	failure := asFailure(err)
	switch {
	case ctx.Err() != nil:
		return Reply{}, nil, cmp.Or(c.abandon(call), context.Cause(ctx))
	case failure.Kind == Fatal:
		return Reply{}, nil, c.stop(fmt.Errorf("%s: %w", c.name, failure.Err))
	case timed.Err() != nil:
		c.limiter.refuse(0)
		failure = Failf(Retry, "%w (%s)", errTimeout, timeout.Round(time.Millisecond)).
			Try("check the model's server, or allow it longer with JUDGEFIT_TIMEOUT=30m")
	case failure.Kind == Overloaded:
		c.limiter.refuse(failure.Wait)
	}
	return Reply{}, failure, nil
}

// accept stores a reply and learns from it.
func (c *Client) accept(call call, reply Reply, began time.Time) (Reply, error) {
	slow := c.history.succeeded(call.Request, reply, began)
	mayQueue := !c.traits.Hosted && c.traits.Slots == 0    // elsewhere latency only follows the reply's length
	defer c.limiter.replied(slow && mayQueue, reply.Pause) // last, so that no call is admitted ahead of a halt
	reply.Pause, reply.Seconds = 0, time.Since(began).Round(time.Microsecond).Seconds()
	if reply.Stop == TooLong {
		c.overflows.Store(call.key, true)
		if call.again {
			if reply.Usage == (Usage{}) {
				return reply, nil // nothing new, and nothing paid
			}
			call.key = spareKey()
		}
	}
	reply.Usage = billed(reply, c.likelyUsage(call.Request), c.outputLimit(call.Request))
	if c.wantsRoom(call.Request, reply) {
		call.key = spareKey() // the next attempt's reply is the one to keep
	}
	cost := c.price.cost(reply.Usage)
	if err := c.record(call.key, call.role, reply, cost); err != nil {
		return Reply{}, c.stop(err) // to go on would pay for replies that cannot be kept
	}
	c.noteAnswer(call.Request, reply)
	c.meter.agreement.Load().add(call.role, cost, c.price.cost(c.assumedUsage(call.Request)))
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
func (c *Client) timeout(req Request, timeouts int) time.Duration {
	if c.fixedTimeout > 0 {
		return c.fixedTimeout
	}
	if !c.traits.Hosted && c.traits.Slots > 0 {
		return longestTimeout
	}
	like, least := c.history.like(req), 5*time.Second
	switch {
	case req.ExtraRoom > 0:
		least = 10 * time.Minute
	case like.timed < settled:
		least = 2 * time.Minute * time.Duration(1+req.MaxTokens/1000)
	case c.traits.Hosted: // it may think for long about one row, and bills an attempt that we drop
		least = time.Minute
	}
	larger := time.Duration(max(1, req.size()/(like.largest+1)))
	return min((least+5*larger*like.slowest)<<min(timeouts, 2), longestTimeout)
}
