package check

import (
	"github.com/judgefit/judgefit/internal/measure"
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
func (k *checker) drift(verdicts measure.Verdicts, i int) *Drift {
	l := k.config.Labels[i]
	held := make(map[string]bool, len(k.holdout))
	for _, row := range k.holdout {
		held[row.ID] = true
	}
	fresh := verdicts.Where(func(v measure.Verdict) bool { return !held[v.Row.ID] }).Observations(i)
	stored, scored := l.Leading(), fresh
	if len(fresh) == 0 {
		stored, scored = l.Score, verdicts.Observations(i)
	}
	now := l.Scorer.Summarize(scored)
	d := &Drift{Verdict: DriftUnknown, Stored: stored.Deployable, Now: now.Deployable, NewRows: len(fresh)}
	switch {
	case k.config.InSample():
		d.Note = "the stored score is in-sample, so a lower one here is to be expected, and is the one to trust"
	case now.DeployableCI == nil || stored.Deployable == nil || stored.DeployableCI == nil:
		d.Note = "the score is undefined on these rows"
	case len(stored.Classes) > 1 && len(now.Classes) < 2:
		d.Note = "these rows are all of one class, so their score is not comparable"
	default:
		d.compare(*stored, now)
	}
	return d
}

func (d *Drift) compare(stored, now stats.Summary) {
	change, limits := stats.Difference(*now.Deployable, *now.DeployableCI, *stored.Deployable, *stored.DeployableCI)
	d.Change, d.ChangeCI, d.Verdict = &change, &limits, DriftNone
	if limits[0] > 0 || limits[1] < 0 {
		d.Verdict = DriftWorse
		if (change < 0) == now.Metric.LowerIsBetter() {
			d.Verdict = DriftBetter
		}
	}
	if d.Verdict != DriftNone && now.Metric != stats.BalancedAccuracy {
		d.Note = "this metric also moves with the mix of the labels"
	}
}
