package check

import (
	"context"

	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/stats"
)

// Rival is another judge's score on the same rows.
type Rival struct {
	Score stats.Summary `json:"score"`
	// Better and Worse count the rows on which its first pass is better and worse than the checked judge's.
	Better   int     `json:"rows_better"`
	Worse    int     `json:"rows_worse"`
	McNemarP float64 `json:"mcnemar_p"`
}

// rivalOf reads a comparison in which the checked judge is Before.
func rivalOf(scorer stats.Scorer, i int, c measure.Comparison) Rival {
	return Rival{scorer.Summarize(c.After.Observations(i)), len(c.Gained), len(c.Lost), c.P}
}

func (k *checker) noteCost() {
	if m := k.session.Model; !m.Local() {
		k.result.Models = append(k.result.Models, ModelCost{m.Endpoint.Name, m.Calls.Estimate(1000, k.like), k.session.Budget.Spent()})
	}
}

// compareModels scores the run's own model on the same rows, within what is left of the
// limits. That it has been retired may be the very reason for the check, so its failure ends nothing.
func (k *checker) compareModels(ctx context.Context, verdicts measure.Verdicts) error {
	flags, spent := k.req.Common.Flags.Models, k.session.Budget.Spent()
	rest := settings.Models{Concurrency: flags.Concurrency, Prices: flags.Prices, MaxCost: flags.MaxCost}
	if flags.MaxCalls > 0 {
		rest.MaxCalls = flags.MaxCalls - spent.Judge
	}
	if flags.MaxCost > 0 && spent.Cost != nil {
		rest.MaxCost -= *spent.Cost
	}
	if flags.MaxCalls > 0 && rest.MaxCalls <= 0 || flags.MaxCost > 0 && rest.MaxCost <= 0 {
		k.warn("The limits left no calls for %s, so there is no comparison.", k.config.Final.Model)
		return nil
	}
	k.spent = spent
	var fitted measure.Verdicts
	err := k.session.SetModel(ctx, rest)
	if err == nil {
		fitted, err = k.measure(ctx)
	}
	if err != nil {
		k.warn("There is no comparison with %s: %v.", k.config.Final.Model, k.session.Explain(err))
		return ctx.Err()
	}
	k.noteCost()
	for i, l := range k.config.Labels {
		k.result.Labels[i].Fitted = new(rivalOf(l.Scorer, i, measure.Compare(l.Scorer, i, verdicts, fitted, measure.Verdict.First)))
	}
	return nil
}
