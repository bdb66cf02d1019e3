package model

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
)

func TestAnOverrunIsPutToTheUserOnce(t *testing.T) {
	declined := errors.New("declined")
	for name, c := range map[string]struct {
		output      int // tokens in each reply; 12 are assumed
		longest     float64
		limits      Limits
		answer      error
		asked, done int
	}{
		"as quoted":                 {output: 14, done: 200},
		"far over, and accepted":    {output: 60, asked: 1, done: 200},
		"far over, and declined":    {output: 60, answer: declined, asked: 1, done: trendCalls},
		"within the longest run":    {output: 30, longest: 10, done: 200},
		"within a limit on dollars": {output: 60, limits: Limits{MaxCost: 100}, done: 200},
	} {
		synctest.Test(t, func(t *testing.T) {
			client := newClient(t, providerFunc(func(req Request) Reply {
				return Reply{Text: req.User, Stop: Done, Usage: Usage{Input: 2, Output: c.output}}
			}), Options{Meter: NewMeter(c.limits, testPrices), Concurrency: 1})
			asked := 0
			client.meter.Agree(*client.Estimate(200, row(0)), c.longest, func(context.Context, Overrun) error {
				asked++
				return c.answer
			})
			equal(t, name+": rows done", callRows(client, 0, 200).done, c.done)
			equal(t, name+": times asked", asked, c.asked)
		})
	}
}

func TestACallWithNoUsageCountsAtItsEstimate(t *testing.T) {
	c := newClient(t, providerFunc(func(req Request) Reply { return Reply{Text: req.User, Stop: Done} }), Options{})
	want := *c.Estimate(1, row(0))
	callRows(c, 0, 1).want(t, 1, 0, 0)
	equal(t, "cost", *c.meter.Run().Cost, want)
}
