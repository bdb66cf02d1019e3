package roles

import (
	"context"
	"fmt"
	"math"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
)

// Work is a number of calls to one model, each about like a sample.
type Work struct {
	Model *Model
	Calls int
	Like  model.Request
}

// Quote prices work from what its models have been measured to use. Its cost is nil if any price is unknown.
func Quote(work ...Work) ask.Spend {
	spend, priced := ask.Spend{Cost: new(0.0)}, true
	for _, w := range work {
		if w.Model.Local() {
			continue
		}
		spend.Calls += w.Calls
		spend.InputTokens += w.Calls * model.Tokens(w.Like.System+w.Like.User)
		if cost := w.Model.Calls.Estimate(w.Calls, w.Like); cost != nil {
			*spend.Cost += *cost
		} else {
			priced = false
		}
	}
	if !priced {
		spend.Cost = nil
	}
	return spend
}

// HoldTo holds the budget's coming calls to what the user was quoted, for the likely run and for the
// longest. When they head well past that the user is asked again or, with nobody to ask, the command stops.
func (b *Budget) HoldTo(quote, longest ask.Spend, interview *ask.Interview) {
	if quote.Cost == nil || longest.Cost == nil {
		return
	}
	b.Meter.Agree(*quote.Cost, *longest.Cost, func(ctx context.Context, o model.Overrun) error {
		finding := fmt.Sprintf("the calls are heading for about $%.2f, against the $%.2f that was quoted", o.Heading, o.Agreed)
		if !interview.Attended() {
			return problem.New(problem.Failed, "%s", finding).
				Try("to go on, run the same command with --max-cost %.0f, which is a hard limit; no call is repeated", math.Ceil(o.Earlier+1.5*o.Heading))
		}
		answer, err := interview.One(ctx, goOnQuestion(finding))
		if err == nil && answer != "yes" {
			return ask.ErrDeclined
		}
		return err
	})
}

func goOnQuestion(finding string) ask.Question {
	return ask.Question{
		Title: "Go on, at the higher cost?", Proposal: []string{"no"}, Why: "Paused, because " + finding + ".",
		Choices: []ask.Choice{{Value: "no", About: "stop here; the replies so far are kept"}, {Value: "yes", About: "go on"}},
	}
}
