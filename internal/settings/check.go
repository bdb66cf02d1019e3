package settings

import (
	"cmp"
	"math"
	"slices"

	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
)

// Check refuses values outside their ranges, before anything is read.
func (s Settings) Check() error {
	switch {
	case s.MaxIterations < 0 || s.MaxIterations > 20:
		return problem.New(problem.Usage, "--max-iterations is %d", s.MaxIterations).Try("give a number from 0 to 20")
	case s.Candidates < 1 || s.Candidates > 5:
		return problem.New(problem.Usage, "--candidates is %d", s.Candidates).Try("give a number from 1 to 5")
	case s.RubricFile != "" && s.FromEvaluator != "":
		return problem.New(problem.Usage, "--rubric and --from-evaluator are two things to start from").Try("keep one")
	case s.Joint && s.PerLabel:
		return problem.New(problem.Usage, "--joint and --per-label contradict each other").Try("keep one")
	}
	return cmp.Or(s.CheckFraming(), CheckRuns(s.Runs), s.Models.Check(), s.Datadog.Check())
}

// CheckFraming refuses a framing that does not exist.
func (s Settings) CheckFraming() error {
	if !slices.Contains([]label.Framing{"", label.Replicator, label.Grader, label.Corrector, label.Pairwise}, s.Framing) {
		return problem.New(problem.Usage, "%q is not a framing", s.Framing).Try("use replicator, grader, corrector or pairwise")
	}
	return nil
}

// CheckRuns refuses a number of passes that cannot vote. 0 is no answer.
func CheckRuns(runs int) error {
	if runs < 0 || runs > 7 || runs > 0 && runs%2 == 0 {
		return problem.New(problem.Usage, "--runs is %d", runs).Try("a vote needs an odd number of passes: 1, 3, 5 or 7")
	}
	return nil
}

// Check refuses limits that cannot be right.
func (m Models) Check() error {
	if m.Concurrency < 0 || m.MaxCalls < 0 || m.MaxCost < 0 || math.IsNaN(m.MaxCost) || math.IsInf(m.MaxCost, 0) {
		return problem.New(problem.Usage, "--concurrency, --max-calls and --max-cost take a number above 0").Try("leave a limit out to have none")
	}
	return nil
}

// Check refuses publishing flags that cannot be right, before anything is read.
func (d Datadog) Check() error {
	if !(d.Sampling >= 0 && d.Sampling <= 100) {
		return problem.New(problem.Usage, "--sampling is %v", d.Sampling).Try("give a percentage above 0 and at most 100")
	}
	if !slices.Contains([]string{"", evidence.SpanScope, evidence.TraceScope, evidence.SessionScope}, d.Scope) {
		return problem.New(problem.Usage, "%q is not a scope", d.Scope).Try("use span, trace or session")
	}
	if d.EvalName != "" {
		return datadog.CheckEvaluatorName(d.EvalName)
	}
	return nil
}
