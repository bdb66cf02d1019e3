package fit

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/stats"
)

// decide applies the keep rule to each candidate, and returns the best of those that pass.
func (c *climb) decide(candidates []*candidate) (winner *candidate) {
	for _, cand := range candidates {
		if cand.version != nil {
			c.judgeCandidate(cand)
		}
		if cand.Decision == Kept && (winner == nil || cand.gain > winner.gain) {
			winner = cand
		}
	}
	for _, cand := range candidates {
		if cand.Decision == Kept && cand != winner {
			cand.LikelyLuck = false
			cand.discard(Outdone, "it helped, but %s helped more", winner.Version)
		}
	}
	return winner
}

func (it *Iteration) discard(basis Basis, format string, args ...any) {
	it.Decision, it.Basis, it.Why = Discarded, basis, fmt.Sprintf(format, args...)
}

// shift is how one label moved between the best version and a candidate.
type shift struct {
	column
	before, after []label.Value
	delta         float64
	// gain is delta with better as positive.
	gain float64
}

func (c *climb) shift(v *Version, i int) shift {
	s := shift{column: c.rows.columns[i], before: c.rows.answers(c.Best, i), after: c.rows.answers(v, i)}
	from, to := s.score(s.before), s.score(s.after)
	if s.gain = s.Gain(from, to); math.Abs(s.gain) <= epsilon {
		s.gain = 0
	} else {
		s.delta = to - from
	}
	return s
}

func (c *climb) judgeCandidate(cand *candidate) {
	v := cand.version
	if v.Passes == nil {
		cand.discard(Curtailed, "it could no longer match the best after %d of %d rows", cand.RowsScored, len(c.rows.rows))
		return
	}
	cand.RowsScored = len(v.Passes)
	if !v.Measured() {
		c.judgeUnmeasured(cand)
		return
	}
	shifts := make([]shift, len(c.Targets))
	for i, target := range c.Targets {
		if shifts[i] = c.shift(v, i); len(shifts) > 1 {
			cand.Labels = append(cand.Labels, LabelChange{target.Task.Label.Name, v.Scores[i].Headline, new(shifts[i].delta)})
		}
	}
	s := shifts[cand.target]
	moved := s.Compare(s.truth, s.before, s.after)
	cand.gain, cand.Delta, cand.McNemarP, cand.Gained, cand.Lost = s.gain, new(s.delta), new(moved.P), len(moved.Gained), len(moved.Lost)
	cand.Headline, cand.FlipRate = v.Scores[cand.target].Headline, v.Scores[cand.target].FlipRate
	rows := fmt.Sprintf("%d fixed, %d broken", cand.Gained, cand.Lost)

	if s.gain < 0 {
		cand.discard(Worse, "it scored worse: %s", rows)
	} else if s.gain == 0 {
		cand.discard(Tie, "it scored the same: %s", rows)
	} else if fault := s.audit(moved); fault != "" {
		cand.discard(AuditFailed, "it scored better, but %s: %s", fault, rows)
	} else if basis, harm := c.harm(shifts, cand.target); harm != "" {
		cand.discard(basis, "it helped %s, but %s", cand.Label, harm)
	} else {
		c.keep(cand, s, moved, rows)
	}
}

// judgeUnmeasured gives no number. A candidate that could have been stopped early
// counts as worse here too, so that timing never changes the path of the loop.
func (c *climb) judgeUnmeasured(cand *candidate) {
	b := c.newBound(cand.target)
	for r, passes := range cand.version.Passes {
		answer, _ := vote(passes, cand.target)
		b.settle(r, answer)
	}
	if b.hopeless() {
		cand.Bound = &b.value
		cand.discard(Curtailed, "it could not match the best even with its unanswered rows right")
		return
	}
	cand.Decision, cand.Why = NoChange, cand.version.Blocker()
}

// Blocker says why a version is not measured.
func (v *Version) Blocker() string {
	failures := v.Failures()
	var causes []string
	for _, failure := range slices.Sorted(maps.Keys(failures)) {
		causes = append(causes, fmt.Sprintf("%d %s", failures[failure], strings.ReplaceAll(string(failure), "_", " ")))
	}
	return fmt.Sprintf("over a fifth of the %d rows got no answer (%s)", len(v.Passes), strings.Join(causes, ", "))
}

// audit returns why a better score is not to be trusted, or "".
func (s shift) audit(moved stats.Comparison) string {
	if len(moved.Gained) <= len(moved.Lost) && !s.Metric.TradesErrors() {
		return "it fixed no more rows than it broke"
	}
	return s.breach()
}

// breach returns the floor that a label fell through, or "".
func (s shift) breach() string {
	if collapsed := s.Collapsed(s.truth, s.before, s.after); len(collapsed) > 0 {
		return fmt.Sprintf("the recall of %s collapsed", collapsed[0])
	}
	if s.PrecisionFloor > 0 {
		// A judge that starts below the floor may climb towards it.
		before, _ := stats.Precision(s.truth, s.before, s.CostlyClass)
		if after, _ := stats.Precision(s.truth, s.after, s.CostlyClass); after < min(s.PrecisionFloor, before) {
			return fmt.Sprintf("the precision of %s fell to %.2f, under the floor of %.2f", s.CostlyClass, after, s.PrecisionFloor)
		}
	}
	return ""
}

// harm returns what the change costs another label of a joint judge, if that is too
// much. Errors on a scale are compared as shares of the scale.
func (c *climb) harm(shifts []shift, target int) (Basis, string) {
	gain := shifts[target].gain / shifts[target].Unit()
	for i, s := range shifts {
		if i == target {
			continue
		}
		name := c.Targets[i].Task.Label.Name
		if loss := -s.gain / s.Unit(); loss > gain+epsilon {
			return HurtsOther, fmt.Sprintf("hurt %s more (%.3f of its scale, against %.3f)", name, loss, gain)
		}
		if breach := s.breach(); breach != "" {
			return AuditFailed, fmt.Sprintf("on %s %s", name, breach)
		}
	}
	return "", ""
}

func (c *climb) keep(cand *candidate, s shift, moved stats.Comparison, rows string) {
	cand.Decision, cand.Basis, cand.Why = Kept, WithinNoise, rows
	if cand.Gained <= cand.Lost {
		cand.Why += "; the metric, which trades errors, decided against the row count"
	}
	if c.flipsFarMore(cand.version, cand.target) {
		cand.Why += "; its passes disagree far more often"
	} else if moved.P < 0.05 && s.gain >= c.MinDelta[cand.target] {
		cand.Basis = Significant
	}
	inBucket, elsewhere := 0, 0
	for _, n := range moved.Gained {
		// On a large set only a sample of the errors is in any bucket.
		if bucket, read := cand.bucketOf[c.rows.rows[s.at[n]].ID]; read && bucket == cand.bucket {
			inBucket++
		} else if read {
			elsewhere++
		}
	}
	if cand.LikelyLuck = inBucket == 0 || inBucket < elsewhere; cand.LikelyLuck {
		cand.Why += "; the gains lie outside the target bucket, so they are likely luck"
	} else {
		cand.Why += "; the gains lie in the target bucket"
	}
}

// flipsFarMore compares v with the best over the passes that both made.
func (c *climb) flipsFarMore(v *Version, target int) bool {
	before, after := 0, 0
	for _, r := range c.rows.columns[target].at {
		both := min(len(c.Best.Passes[r]), len(v.Passes[r]))
		if _, flipped := vote(c.Best.Passes[r][:both], target); flipped {
			before++
		}
		if _, flipped := vote(v.Passes[r][:both], target); flipped {
			after++
		}
	}
	return after >= 2*before && after >= before+3
}
