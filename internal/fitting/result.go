package fitting

import (
	"strings"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/fit"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/stats"
)

// Result is how a fit ended. It comes with an error too, as far as the fit got.
type Result struct {
	Status     run.Status     `json:"status"`
	Reason     string         `json:"reason"`
	RunID      string         `json:"run_id,omitempty"`
	Best       string         `json:"best,omitempty"`
	StopReason fit.StopReason `json:"stop_reason,omitempty"`
	SplitMode  string         `json:"split_mode,omitempty"`
	// Score is the final measurement of the first label, and Scores that of each label of a joint judge.
	Score  *stats.Summary            `json:"score,omitempty"`
	Scores map[string]*stats.Summary `json:"scores,omitempty"`
	// ScoreBasis says which rows they rest on. Unseen pools all labelled rows, and Leading names the one of the two to quote.
	ScoreBasis string                    `json:"score_basis,omitempty"`
	Unseen     *stats.Summary            `json:"unseen_score,omitempty"`
	Unseens    map[string]*stats.Summary `json:"unseen_scores,omitempty"`
	Leading    string                    `json:"leading,omitempty"`
	// These compare the judge with a baseline, on the first label.
	AgainstPlain     *stats.Paired `json:"against_plain,omitempty"`
	AgainstApp       *stats.Paired `json:"against_app,omitempty"`
	AgainstPrevious  *stats.Paired `json:"against_previous,omitempty"`
	AgainstEvaluator *stats.Paired `json:"against_evaluator,omitempty"`
	// Contenders is the judge on each model that was tried, on the first label, and Proposed the cheapest of them that holds.
	Contenders []measure.Standing `json:"contenders,omitempty"`
	Proposed   *measure.Standing  `json:"proposed,omitempty"`
	// Unfinished says which comparisons were asked for, and could not be made.
	Unfinished       []string                 `json:"unfinished_comparisons,omitempty"`
	AgainstReviewers *stats.ReviewerAgreement `json:"against_reviewers,omitempty"`
	JointMatch       *float64                 `json:"joint_match,omitempty"`
	Rows             *run.Counts              `json:"rows,omitempty"`
	// Calls is what this process spent.
	Calls     model.Totals   `json:"calls"`
	Evaluator *run.Evaluator `json:"evaluator,omitempty"`
	// EvaluatorWanted is set for publish, and for a fit on a queue without --no-publish. With
	// no Evaluator, Reason then says why none was created.
	EvaluatorWanted bool     `json:"evaluator_wanted,omitempty"`
	Warnings        []string `json:"warnings,omitempty"`
	Dir             string   `json:"dir,omitempty"`
	// Command repeats the fit, or resumes it, with no question asked.
	Command string `json:"command,omitempty"`
	// Runs has one result for each label of a --per-label fit.
	Runs []*Result `json:"runs,omitempty"`
	// Plan is the recap of each run, for Request.PlanOnly.
	Plan []*ask.Recap `json:"plan,omitempty"`
	// Config is the whole record of a run that got to its final measurement.
	Config *run.Config `json:"-"`
}

// Summarize gives the result that a run's config records.
func Summarize(c *run.Config, dir string) *Result {
	r := &Result{
		Status: c.Status, Reason: c.Reason, Best: c.BestVersion, StopReason: c.StopReason, SplitMode: c.SplitMode,
		Rows: &c.Rows, Calls: c.Calls, Evaluator: c.Evaluator, Warnings: c.Warnings, Dir: dir,
	}
	if !c.Finished() {
		return r
	}
	first := c.Labels[0]
	r.Config, r.RunID, r.JointMatch = c, c.ID, c.Final.JointMatch
	r.Score, r.ScoreBasis, r.Unseen, r.Leading = first.Score, c.ScoreBasis, first.Unseen, "score"
	r.AgainstPlain, r.AgainstApp, r.AgainstPrevious = first.AgainstPlain, first.AgainstApp, first.AgainstPrevious
	r.AgainstReviewers = first.AgainstReviewers
	r.AgainstEvaluator = first.AgainstEvaluator
	if tables := c.ModelTables(); tables != nil {
		r.Contenders = tables[0].Contenders
		if n := measure.Cheapest(tables); n >= 0 {
			r.Proposed = &r.Contenders[n]
		}
	}
	if first.UnseenLeads {
		r.Leading = "unseen_score"
	}
	if len(c.Labels) > 1 {
		r.Scores, r.Unseens = map[string]*stats.Summary{}, map[string]*stats.Summary{}
		for _, l := range c.Labels {
			r.Scores[l.Schema.Name], r.Unseens[l.Schema.Name] = l.Score, l.Unseen
		}
	}
	return r
}

// gather sums the runs of a --per-label fit. Its status and error are those of the last that went wrong.
func (r *Result) gather(errs []error) (worst error) {
	r.Status = r.Runs[0].Status
	var reasons []string
	for i, part := range r.Runs {
		r.Calls = r.Calls.Plus(part.Calls)
		if errs[i] != nil {
			r.Status, worst, reasons = part.Status, errs[i], append(reasons, part.Reason)
		}
	}
	r.Reason = strings.Join(reasons, "; ")
	return worst
}
