package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/stats"
)

// NotPassed is the status of a check to which a gate said no.
const NotPassed run.Status = "not_passed"

// minimums reads --min. A label without one has nil.
func (k *checker) minimums() ([]*float64, error) {
	minimums := make([]*float64, len(k.config.Labels))
	for i, l := range k.config.Labels {
		for _, text := range settings.Typed(k.req.Min...).For(l.Schema.Name, k.prompt.Labels) {
			n, err := strconv.ParseFloat(text, 64)
			low, high, hint := -1.0, 1.0, "give a score up to 1, such as 0.8"
			if l.Scorer.Metric.LowerIsBetter() {
				low, high, hint = 0, math.MaxFloat64, "for MAE it is a maximum: give the largest mean error to accept"
			}
			if err != nil || !(n >= low && n <= high) {
				return nil, problem.New(problem.Usage, "--min %q does not suit the %s of %s", text, l.Scorer.Metric.Title(), l.Schema.Name).
					Try("%s; with several labels, write LABEL=SCORE", hint)
			}
			minimums[i] = &n
		}
	}
	return minimums, nil
}

// gate holds the judge's verdicts, or the live evaluator's, to each label's minimum.
func (k *checker) gate(local, live measure.Verdicts) error {
	verdicts, whose := slices.Concat(local, k.unrenderable), "the judge's"
	if live != nil {
		verdicts, whose = live, "the deployed evaluator's"
	}
	var first *refusal
	var causes []string
	for i := range k.result.Labels {
		l := &k.result.Labels[i]
		if l.Min == nil {
			continue
		}
		scorer := k.config.Labels[i].Scorer
		l.GateScore = verdicts.StrictScore(scorer, i)
		if r := refuse(scorer, verdicts.Observations(i), l.GateScore, *l.Min); r != nil {
			first = cmp.Or(first, r)
			causes = append(causes, fmt.Sprintf("%s %s on %s %s", whose, scorer.Metric.Title(), l.Label, r.cause))
		}
		k.result.Passed = new(causes == nil)
	}
	if causes == nil {
		return nil
	}
	return problem.New(problem.Gate, "%s", strings.Join(causes, "; ")).Try("%s", first.hint)
}

// refusal is why a score does not pass.
type refusal struct{ cause, hint string }

// refuse is nil when the score reaches the minimum, on rows that can show a judge at work.
func refuse(scorer stats.Scorer, rows []stats.Observation, score *float64, least float64) *refusal {
	const (
		rounding = 1e-9 // a mean of passes that all score 0.8 can fall just short of it
		refit    = "fit again, with these labels beside the earlier ones"
		moreRows = "label more rows, with several of each class"
	)
	if score == nil {
		return &refusal{"is undefined on these rows", moreRows}
	}
	if scorer.Gain(least, *score) < -rounding {
		r := &refusal{fmt.Sprintf("is %.3f, under the minimum of %g", *score, least), refit}
		if scorer.Metric.LowerIsBetter() {
			r.cause = fmt.Sprintf("is %.3f, over the maximum of %g", *score, least)
		}
		if n := unanswered(rows); n > 0 {
			r.cause += fmt.Sprintf(", with %s counted as wrong", phrase.Count(n, "unanswered row"))
			r.hint = "find out why those rows got no answer; if it was an outage, run this again"
		}
		return r
	}
	perfect := scorer.Summarize(answeredRight(rows))
	if !perfect.ClearsConstant {
		return &refusal{fmt.Sprintf("is %.3f, but on %s even a perfect judge could not be told from a constant answer", *score, phrase.Count(len(rows), "such row")), moreRows}
	}
	if perfect.Constant != nil && scorer.Gain(*perfect.Constant, *score) <= 0 {
		return &refusal{fmt.Sprintf("is %.3f, and always answering %s scores %.3f", *score, perfect.ConstantAnswer.Short(), *perfect.Constant), refit}
	}
	return nil
}

// unanswered counts the rows on which some pass gave no answer.
func unanswered(rows []stats.Observation) (n int) {
	for _, row := range rows {
		if slices.ContainsFunc(row.Passes, func(a stats.Answer) bool { return a.Value.IsZero() }) {
			n++
		}
	}
	return n
}

func answeredRight(rows []stats.Observation) []stats.Observation {
	right := slices.Clone(rows)
	for n, row := range right {
		right[n].Passes = []stats.Answer{{Value: row.Truth}}
	}
	return right
}
