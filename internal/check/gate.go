package check

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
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

// gate holds the single-pass score, or the live evaluator's, to each label's minimum.
func (k *checker) gate() error {
	var causes []string
	for _, l := range k.result.Labels {
		if l.Min == nil {
			continue
		}
		score, whose := l.Score, "the judge's"
		if l.Deployed != nil {
			score, whose = l.Deployed.Score, "the deployed evaluator's"
		}
		what := fmt.Sprintf("%s %s on %s", whose, score.Metric.Title(), l.Label)
		const rounding = 1e-9 // a mean of passes that all score 0.8 can fall just short of it
		switch {
		case score.Deployable == nil:
			causes = append(causes, what+" is undefined on these rows")
		case score.Metric.LowerIsBetter() && *score.Deployable > *l.Min+rounding:
			causes = append(causes, fmt.Sprintf("%s is %.3f, over the maximum of %g", what, *score.Deployable, *l.Min))
		case !score.Metric.LowerIsBetter() && *score.Deployable < *l.Min-rounding:
			causes = append(causes, fmt.Sprintf("%s is %.3f, under the minimum of %g", what, *score.Deployable, *l.Min))
		}
		k.result.Passed = new(causes == nil)
	}
	if causes == nil {
		return nil
	}
	return problem.New(problem.Gate, "%s", strings.Join(causes, "; ")).Try("fit again, with these labels beside the earlier ones")
}
