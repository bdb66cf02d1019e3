package app

import (
	"context"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/fit"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/stats"
)

// DriftVerdict says how a score stands to the stored one.
type DriftVerdict string

// The verdicts.
const (
	DriftWorse   DriftVerdict = "worse"
	DriftBetter  DriftVerdict = "better"
	DriftNone    DriftVerdict = "no_measurable_change"
	DriftUnknown DriftVerdict = "unknown"
)

// Drift compares single-pass scores: the stored one, and the judge's now.
type Drift struct {
	Verdict DriftVerdict `json:"verdict"`
	Stored  *float64     `json:"stored"`
	// Now is on NewRows rows that the stored score does not rest on or, with none, on the holdout again.
	Now     *float64 `json:"now"`
	NewRows int      `json:"new_rows"`
	// Change is Now less Stored. It is nil when the verdict is unknown, and Note then says why.
	Change   *float64    `json:"change"`
	ChangeCI *[2]float64 `json:"change_ci_95"`
	Note     string      `json:"note,omitempty"`
}

// drift leaves the holdout out where it can: those rows are in both scores, and would pull them together.
func (k *checking) drift(v *fit.Version, i int) *Drift {
	l, now := k.config.Labels[i], v.Scores[i]
	held := make(map[string]bool, len(k.holdout))
	for _, row := range k.holdout {
		held[row.ID] = true
	}
	fresh := v.Observe(i, func(row corpus.Row, passes []judge.Pass) []judge.Pass {
		if held[row.ID] {
			return nil
		}
		return passes
	})
	if len(fresh) > 0 {
		now = l.Scorer.Summarize(fresh)
	}
	d := &Drift{Verdict: DriftUnknown, Stored: l.Score.Deployable, Now: now.Deployable, NewRows: len(fresh)}
	switch {
	case k.config.InSample():
		d.Note = "the stored score is in-sample, so a lower one here is to be expected, and is the one to trust"
	case now.DeployableCI == nil || l.Score.Deployable == nil || l.Score.DeployableCI == nil:
		d.Note = "the score is undefined on these rows"
	case len(l.Score.Classes) > 1 && len(now.Classes) < 2:
		d.Note = "these rows are all of one class, so their score is not comparable"
	default:
		d.compare(*l.Score, now)
	}
	return d
}

func (d *Drift) compare(stored, now stats.Summary) {
	change, limits := stats.Difference(*now.Deployable, *now.DeployableCI, *stored.Deployable, *stored.DeployableCI)
	d.Change, d.ChangeCI, d.Verdict = &change, &limits, DriftNone
	if limits[0] > 0 || limits[1] < 0 {
		if d.Verdict = DriftWorse; (change < 0) == now.Metric.LowerIsBetter() {
			d.Verdict = DriftBetter
		}
	}
	if d.Verdict != DriftNone && now.Metric != stats.BalancedAccuracy {
		d.Note = "this metric also moves with the mix of the labels"
	}
}

// Rival is another judge's score on the same rows.
type Rival struct {
	Score stats.Summary `json:"score"`
	// Better and Worse count the rows on which its first pass is better and worse than the checked judge's.
	Better   int     `json:"rows_better"`
	Worse    int     `json:"rows_worse"`
	McNemarP float64 `json:"mcnemar_p"`
}

// rivalOf compares two judges' observations of the same rows, in the same order.
func rivalOf(scorer stats.Scorer, ours, theirs []stats.Observation) Rival {
	var truth, before, after []label.Value
	for n, o := range ours {
		truth, before, after = append(truth, o.Truth), append(before, o.Passes[0].Value), append(after, theirs[n].Passes[0].Value)
	}
	moved := scorer.Compare(truth, before, after)
	return Rival{scorer.Summarize(theirs), len(moved.Gained), len(moved.Lost), moved.P}
}

func (k *checking) noteCost() {
	if k.crew.judgeClient != nil {
		k.result.Models = append(k.result.Models, ModelCost{k.model, k.crew.judgeClient.Estimate(1000, k.like), k.crew.spent()})
	}
}

// compareModels scores the run's own model on the same rows, within what is left of the
// limits. That it has been retired may be the very reason for the check, so its failure ends nothing.
func (k *checking) compareModels(ctx context.Context, v *fit.Version) error {
	flags, spent := k.asked.Models, k.crew.spent()
	rest := settings.Models{Concurrency: flags.Concurrency, Prices: flags.Prices}
	if flags.MaxCalls > 0 {
		rest.MaxCalls = flags.MaxCalls - spent.Judge
	}
	if rest.MaxCost = flags.MaxCost; flags.MaxCost > 0 && spent.Cost != nil {
		rest.MaxCost -= *spent.Cost
	}
	if flags.MaxCalls > 0 && rest.MaxCalls <= 0 || flags.MaxCost > 0 && rest.MaxCost <= 0 {
		k.warn("The limits left no calls for %s, so there is no comparison.", k.config.Final.Model)
		return nil
	}
	k.spent = spent
	var fitted *fit.Version
	err := k.hire(ctx, rest)
	if err == nil {
		fitted, err = k.measure(ctx)
	}
	if err != nil {
		k.warn("There is no comparison with %s: %v.", k.config.Final.Model, k.explain(err))
		return ctx.Err()
	}
	k.noteCost()
	for i, l := range k.config.Labels {
		k.result.Labels[i].Fitted = new(rivalOf(l.Scorer, v.Observe(i, fit.AllPasses), fitted.Observe(i, fit.AllPasses)))
	}
	return nil
}
