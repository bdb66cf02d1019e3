package fit

import (
	"fmt"

	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/stats"
)

// rounding absorbs the error of sums of floats.
const rounding = 1e-12

// weigh decides a scored attempt against the verdicts that it would replace.
func (f *fitter) weigh(a *Attempt, before measure.Verdicts) {
	v := a.Version
	a.RowsScored = len(v.Verdicts)
	if !v.Scores.Measured() {
		a.Decision, a.Why = NoChange, v.Verdicts.Blocker()
		return
	}
	a.Comparisons = f.plan.Compare(before, v.Verdicts, measure.Verdict.Vote)
	f.plan.applyKeepRule(a)
}

func (f *fitter) significant(a *Attempt) bool {
	c := a.Comparisons[a.Label]
	return c.P < 0.05 && c.Gain >= f.result.MinDelta[a.Label]
}

// Compare sets two judges' answers against each other, label by label.
func (p Plan) Compare(before, after measure.Verdicts, answer measure.Answer) []measure.Comparison {
	all := make([]measure.Comparison, len(p.Targets))
	for i, target := range p.Targets {
		all[i] = measure.Compare(target.Scorer, i, before, after, answer)
	}
	return all
}

// applyKeepRule keeps a change that improves its label's score, fixes more rows than it
// breaks, and does no harm elsewhere.
func (p Plan) applyKeepRule(a *Attempt) {
	c, target := a.Comparisons[a.Label], p.Targets[a.Label]
	rows := fmt.Sprintf("%d fixed, %d broken", len(c.Gained), len(c.Lost))
	moreFixed := len(c.Gained) > len(c.Lost)
	breach := p.breach(c, a.Label)
	basis, harm := p.harm(a)
	switch {
	case c.Gain < 0:
		a.discard(Worse, "it scored worse: %s", rows)
	case c.Gain == 0:
		a.discard(Tie, "it scored the same: %s", rows)
	case !moreFixed && !target.Scorer.Metric.TradesErrors():
		a.discard(AuditFailed, "it scored better, but it fixed no more rows than it broke: %s", rows)
	case breach != "":
		a.discard(AuditFailed, "it scored better, but %s: %s", breach, rows)
	case harm != "":
		a.discard(basis, "it helped %s, but %s", target.Task.Label.Name, harm)
	case !moreFixed:
		a.Decision, a.Basis, a.Why = Kept, WithinNoise, rows+"; the metric, which trades errors, decided against the row count"
	default:
		a.Decision, a.Basis, a.Why = Kept, WithinNoise, rows
	}
}

// breach returns the floor that the label at index i fell through, or "".
func (p Plan) breach(c measure.Comparison, i int) string {
	s := p.Targets[i].Scorer
	truth, before, after := c.Before.Column(i, measure.Verdict.Truth), c.Before.Column(i, measure.Verdict.Vote), c.After.Column(i, measure.Verdict.Vote)
	if collapsed := s.Collapsed(truth, before, after); len(collapsed) > 0 {
		return fmt.Sprintf("the recall of %s collapsed", collapsed[0])
	}
	if s.PrecisionFloor == 0 {
		return ""
	}
	// A judge that starts below the floor may climb towards it.
	was, _ := stats.Precision(truth, before, s.CostlyClass)
	now, _ := stats.Precision(truth, after, s.CostlyClass)
	if now < min(s.PrecisionFloor, was) {
		return fmt.Sprintf("the precision of %s fell to %.2f, under the floor of %.2f", s.CostlyClass, now, s.PrecisionFloor)
	}
	return ""
}

// harm returns what the change costs another label of a joint judge, if that is too
// much. Errors on a scale are compared as shares of the scale.
func (p Plan) harm(a *Attempt) (Basis, string) {
	gain := a.Comparisons[a.Label].Gain / p.Targets[a.Label].Scorer.Unit()
	for i, c := range a.Comparisons {
		if i == a.Label {
			continue
		}
		name := p.Targets[i].Task.Label.Name
		if loss := -c.Gain / p.Targets[i].Scorer.Unit(); loss > gain+rounding {
			return HurtsOther, fmt.Sprintf("hurt %s more (%.3f of its scale, against %.3f)", name, loss, gain)
		}
		if breach := p.breach(c, i); breach != "" {
			return AuditFailed, fmt.Sprintf("on %s %s", name, breach)
		}
	}
	return "", ""
}
