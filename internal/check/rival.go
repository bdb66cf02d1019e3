package check

import (
	"context"

	"github.com/judgefit/judgefit/internal/compare"
	"github.com/judgefit/judgefit/internal/judging"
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

// fittedModel gives the run's own model as a contender, when another is being checked. That it
// has been retired may be the very reason for the check, so its failure ends nothing.
func (k *checker) fittedModel(ctx context.Context) []compare.Contender {
	s := k.session
	if s.Measured() {
		return nil
	}
	m, err := judging.StartModel(ctx, s.Host, s.Budget, k.config, settings.Models{})
	if err != nil {
		k.noComparison(err)
		return nil
	}
	return []compare.Contender{compare.Fitted(compare.CurrentName, k.prompt, m)}
}

func (k *checker) noComparison(cause error) {
	k.warn("There is no comparison with %s: %v.", k.config.Final.Model, judging.ExplainBudget(cause))
}

// compareModels scores the run's own model on the same rows, within what is left of the limits.
func (k *checker) compareModels(ctx context.Context, fitted compare.Contender, checked measure.Entry) error {
	entry, err := k.measure(ctx, fitted)
	if err != nil {
		k.noComparison(err)
		return ctx.Err()
	}
	for i, l := range k.config.Labels {
		margin := measure.Margin(nil, l.Scorer)
		k.result.Labels[i].Comparison = new(measure.NewTable(l.Schema.Name, l.Scorer, i, margin, []measure.Entry{entry, checked}))
		k.result.Labels[i].Fitted = new(rivalOf(l.Scorer, i, measure.Compare(l.Scorer, i, checked.Verdicts, entry.Verdicts, measure.Verdict.First)))
	}
	return nil
}
