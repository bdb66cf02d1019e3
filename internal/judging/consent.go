package judging

import (
	"context"
	"errors"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/host"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/roles"
)

// unaskedCalls is the most calls that a command makes without a yes, unless it always asks.
const unaskedCalls = 1000

// Consent gets the user's yes to a command's cost.
type Consent struct {
	Host   *host.Host
	Budget *roles.Budget
	// Yes has it already. Command is how to give it where nobody can be asked.
	Yes     bool
	Command string
}

// Get says what all of a command's work will cost and gets a yes, unless it is free, or
// small and always is not set. The budget is then held to that quote.
func (c Consent) Get(ctx context.Context, work []roles.Work, detail string, always bool) error {
	quote := roles.Quote(work...)
	if quote.Calls == 0 {
		return nil
	}
	interview := c.Host.Interview
	c.Budget.HoldTo(quote, quote, interview)
	forecast := costForecast(work, quote, detail)
	small, free := quote.Calls <= unaskedCalls, quote.Cost != nil && *quote.Cost == 0
	if c.Yes || free || small && !always {
		c.Host.Events.Notice(forecast)
		return nil
	}
	answer, err := interview.One(ctx, costQuestion(forecast))
	if err == nil && answer != "yes" {
		return ask.ErrDeclined
	}
	return interview.Unanswered(c.Command, err)
}

// ExplainBudget says what to do when a limit was reached. It returns any other error as it is.
func ExplainBudget(err error) error {
	if !errors.Is(err, model.ErrBudget) {
		return err
	}
	return problem.New(problem.Failed, "the limit on calls or cost was reached before every row was judged").
		Try("run this again to go on, with a higher --max-calls or --max-cost if you like; no call is repeated")
}
