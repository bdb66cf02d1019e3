package model

import (
	"cmp"
	"unicode/utf8"

	"github.com/judgefit/judgefit/internal/problem"
)

const (
	// framingTokens covers what a provider wraps around our text: roles, and its own
	// instructions for structured output.
	framingTokens = 600
	// reserveMargin allows for rows longer than the sample, and for a rubric that grows.
	reserveMargin = 1.5
)

// Estimate returns the likely cost in US dollars of that many calls like the sample, or
// nil when the model's price is unknown. It counts on no discount from a prefix cache.
func (c *Client) Estimate(calls int, like Request) *float64 {
	cost := c.price.cost(c.likelyUsage(like))
	if cost != nil {
		*cost *= float64(calls)
	}
	return cost
}

// Cost is the US dollars for that usage, or nil when the model's price is unknown.
func (c *Client) Cost(usage Usage) *float64 { return c.price.cost(usage) }

// Reserve keeps back enough of the limits for that many calls like the sample: until
// Release, every Client of the meter gets ErrBudget rather than eat into them. It
// replaces an earlier reserve, and fails if the limits could not cover even those calls.
func (c *Client) Reserve(calls int, like Request) error {
	// Worked out afresh each time, since the estimate improves as replies come in.
	reserve := func() charge {
		need := charge{calls: calls}
		if likely := c.Estimate(calls, like); likely != nil && calls > 0 {
			// The last of the calls is let through only if its worst case fits.
			need.cost = *likely*reserveMargin + c.worstCase(like).cost
		}
		return need
	}
	need, limits := reserve(), c.meter.limits
	if limits.allow(need) {
		c.meter.setReserve(reserve)
		return nil
	}
	if limits.MaxCalls > 0 && calls > limits.MaxCalls {
		return problem.New(problem.Usage, "--max-calls %d does not cover the %d calls of the final measurement", limits.MaxCalls, calls).
			Try("raise --max-calls, or lower --runs")
	}
	return problem.New(problem.Usage, "--max-cost %g does not cover the $%.2f kept back for the final measurement", limits.MaxCost, need.cost).
		Try("raise --max-cost, lower --runs, or choose a cheaper model")
}

// Release frees what Reserve kept back.
func (c *Client) Release() { c.meter.setReserve(nil) }

// worstCase is the most that a request can cost: a token for every byte, all of them
// written to the cache, and a reply that uses all of its room.
func (c *Client) worstCase(req Request) charge {
	worst := charge{calls: 1}
	if cost := c.price.cost(Usage{CacheWrite: req.size() + framingTokens, Output: c.outputLimit(c.withRoom(req))}); cost != nil {
		worst.cost = *cost
	}
	return worst
}

// Assume takes the length of this model's replies from an earlier run on it, until some have been seen.
func (c *Client) Assume(earlier Totals) {
	if calls := earlier.Judge + earlier.Writer; calls >= settled {
		c.assumedOutput.Store(int64(earlier.Usage.Output / calls))
	}
}

// assumedUsage is what a request is thought to use before any like it has been answered.
func (c *Client) assumedUsage(req Request) Usage {
	return Usage{Input: req.tokens(), Output: cmp.Or(int(c.assumedOutput.Load()), req.MaxTokens/4+c.traits.Thinking/32)}
}

func (c *Client) likelyUsage(req Request) Usage {
	like := c.history.like(req)
	if like.replies == 0 || like.ourCount == 0 {
		return c.assumedUsage(req)
	}
	return Usage{Input: int(float64(req.tokens()) * float64(like.promptTokens) / float64(like.ourCount)), Output: like.outputTokens / like.replies}
}

// billed is a reply's usage, with our estimate for each count that the server left out.
// A reply that was cut off is taken to have reached outputLimit.
func billed(reply Reply, likely Usage, outputLimit int) Usage {
	u := reply.Usage
	if reply.Stop != Done && reply.Stop != CutOff {
		return u // a request that is turned away is not billed
	}
	if u.Prompt() == 0 {
		u.Input = likely.Input
	}
	switch {
	case u.Output > 0:
	case reply.Stop == CutOff:
		u.Output = outputLimit
	default:
		u.Output = max(Tokens(reply.Text), likely.Output)
	}
	return u
}

func (r Request) tokens() int { return Tokens(r.System) + Tokens(r.User) + len(r.Schema)/4 }

func (r Request) size() int { return len(r.System) + len(r.User) + len(r.Schema) }

// Tokens is a rough count of the tokens in text: one for four ASCII characters, and one
// for each other character.
func Tokens(text string) int {
	quarters := 0
	for _, r := range text {
		if r < utf8.RuneSelf {
			quarters++
		} else {
			quarters += 4
		}
	}
	return quarters / 4
}
