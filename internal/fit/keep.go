package fit

import (
	"fmt"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/stats"
)

// decide applies the keep rule to each candidate, and returns the best of those that pass.
func (l *loop) decide(candidates []*Attempt) (winner *Attempt) {
	for _, a := range candidates {
		if a.Version != nil {
			l.decideOne(a)
		}
		if a.Decision == Kept && (winner == nil || a.Comparisons[a.Label].Gain > winner.Comparisons[a.Label].Gain) {
			winner = a
		}
	}
	for _, a := range candidates {
		if a.Decision == Kept && a != winner {
			a.LikelyLuck = false
			a.discard(Outdone, "it helped, but %s helped more", winner.Name)
		}
	}
	return winner
}

func (l *loop) decideOne(a *Attempt) {
	v := a.Version
	switch {
	case a.Bound != nil:
		a.discard(Curtailed, "it could no longer match the best after %d of %d rows", a.RowsScored(), len(l.rows))
	case !v.Scores.Measured():
		a.Decision, a.Why = NoChange, v.Verdicts.Blocker()
	default:
		a.Comparisons = l.plan.compare(a.Parent.Verdicts, v.Verdicts)
		l.plan.applyKeepRule(a)
	}
	if a.Decision == Kept {
		l.qualify(a)
	}
}

// compare sets two judges' votes against each other, label by label.
func (p Plan) compare(before, after measure.Verdicts) []measure.Comparison {
	all := make([]measure.Comparison, len(p.Targets))
	for i, target := range p.Targets {
		all[i] = measure.Compare(target.Scorer, i, before, after, measure.Verdict.Vote)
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
	const rounding = 1e-12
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

// qualify says how far a kept change's gain can be trusted.
func (l *loop) qualify(a *Attempt) {
	c := a.Comparisons[a.Label]
	if flipsFarMore(c, a.Label) {
		a.Why += "; its passes disagree far more often"
	} else if c.P < 0.05 && c.Gain >= l.result.MinDelta[a.Label] {
		a.Basis = Significant
	}
	gained := map[string]bool{}
	for _, n := range c.Gained {
		gained[c.Before[n].Row.ID] = true
	}
	// On a large set only a sample of the errors is in any bucket.
	inBucket, elsewhere := 0, 0
	for b, bucket := range a.Parent.Diagnoses[a.Label].Buckets {
		for _, note := range bucket.Rows {
			if gained[note.ID] && b == a.bucket {
				inBucket++
			} else if gained[note.ID] {
				elsewhere++
			}
		}
	}
	a.LikelyLuck = inBucket == 0 || inBucket < elsewhere
	if a.LikelyLuck {
		a.Why += "; the gains lie outside the target bucket, so they are likely luck"
	} else {
		a.Why += "; the gains lie in the target bucket"
	}
}

// flipsFarMore compares the two versions over the passes that both made.
func flipsFarMore(c measure.Comparison, i int) bool {
	before, after := 0, 0
	for n := range c.Before {
		both := min(len(c.Before[n].Passes), len(c.After[n].Passes))
		if _, flipped := stats.Vote(judge.Answers(c.Before[n].Passes[:both], i)); flipped {
			before++
		}
		if _, flipped := stats.Vote(judge.Answers(c.After[n].Passes[:both], i)); flipped {
			after++
		}
	}
	return after >= 2*before && after >= before+3
}
