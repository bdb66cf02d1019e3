// Package check scores a fitted judge on labelled rows that it was not fitted on: for
// drift, against a minimum, beside the live evaluator and under injected lines. Start at Run.
package check

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/judgefit/judgefit/internal/compare"
	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/host"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/judging"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/origin"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/roles"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/stats"
)

// Request is the check command.
type Request struct {
	// Common has Runs at 0 for the fit's own.
	Common judging.Request
	// Min holds the score to reach, for all labels or as LABEL=SCORE. For MAE it is a maximum.
	Min                 []string
	Deployed, Injection bool
}

// Result is what check found. It comes with an error too, as far as it got.
type Result struct {
	// Status is "done" once everything that was asked for is measured.
	Status string `json:"status"`
	Judge  string `json:"judge_version,omitempty"`
	// Rows counts the rows that were scored, Holdout those of them that the stored score
	// rests on, and Skipped the others, by cause.
	Rows    int            `json:"rows"`
	Holdout int            `json:"holdout_rows"`
	Skipped map[string]int `json:"skipped,omitempty"`
	Labels  []Label        `json:"labels,omitempty"`
	// Models has the checked model and, when that is not the run's, the run's.
	Models    []ModelCost `json:"models,omitempty"`
	Evaluator string      `json:"evaluator,omitempty"`
	Injection *Injection  `json:"injection,omitempty"`
	// Passed is nil without a minimum.
	Passed   *bool        `json:"passed"`
	Calls    model.Totals `json:"calls"`
	Warnings []string     `json:"warnings,omitempty"`
	Command  string       `json:"command"`
}

// Label is one label's scores.
type Label struct {
	Label string        `json:"name"`
	Score stats.Summary `json:"score"`
	// Drift is nil for another model than the run's, which has Fitted instead.
	Drift  *Drift `json:"drift,omitempty"`
	Fitted *Rival `json:"fitted_model,omitempty"`
	// Comparison sets another model against the run's, as the compare command does.
	Comparison *measure.Table `json:"comparison,omitempty"`
	Deployed   *Deployed      `json:"deployed,omitempty"`
	Min        *float64       `json:"min,omitempty"`
	// GateScore is what Min is held against. An unanswered row counts as wrong in it.
	GateScore *float64 `json:"gate_score,omitempty"`
}

// ModelCost is what one model takes.
type ModelCost struct {
	Model string `json:"model"`
	// PerThousand is about the US dollars for one pass on 1,000 such rows, or nil with no price.
	PerThousand *float64     `json:"cost_per_1000_rows"`
	Calls       model.Totals `json:"calls"`
}

// Check refuses a request that cannot work, before anything is opened.
func (r Request) Check() error { return r.Common.Check() }

func (r Request) command() string {
	var args []string
	for _, least := range r.Min {
		args = append(args, "--min", least)
	}
	if runs := r.Common.Flags.Runs; runs != 0 {
		args = append(args, "--runs", strconv.Itoa(runs))
	}
	if r.Deployed {
		args = append(args, "--deployed")
	}
	if r.Injection {
		args = append(args, "--injection")
	}
	return r.Common.Command("check", args...)
}

// Run makes the check. It needs only the files of a run folder that go into git. The result is never nil.
func Run(ctx context.Context, h *host.Host, r *run.Finished, req Request) (*Result, error) {
	result := &Result{Command: req.command()}
	session, err := judging.Open(ctx, h, r, req.Common, result.Command)
	if err != nil {
		return result, err
	}
	defer session.Close()
	result.Judge = session.Version()
	k := &checker{session: session, config: r.Config, prompt: r.Prompt, req: req, result: result, runs: cmp.Or(req.Common.Flags.Runs, r.Config.Settings.Passes())}
	err = k.run(ctx)
	result.Calls = session.Budget.Spent()
	return result, session.Explain(err)
}

// checker is one call of Run.
type checker struct {
	session *judging.Session
	config  *run.Config
	prompt  *judge.Prompt
	req     Request
	result  *Result
	runs    int

	source *origin.Source
	rows   []corpus.Row
	// unrenderable is the rows in which the judge finds nothing to read. Only the gate counts them.
	unrenderable measure.Verdicts
	// holdout is those of the rows that are in the stored split's holdout.
	holdout corpus.Holdout
	// finished counts the checks that have ended before this one.
	finished int
}

func (k *checker) warn(format string, args ...any) {
	k.result.Warnings = append(k.result.Warnings, fmt.Sprintf(format, args...))
}

func (k *checker) run(ctx context.Context) error {
	s := k.session
	minimums, err := k.checkFlags()
	if err != nil {
		return err
	}
	if err := k.readRows(ctx); err != nil {
		return err
	}
	var live measure.Verdicts
	if k.req.Deployed {
		live, err = k.liveVerdicts(ctx)
		if err != nil {
			return err
		}
	}
	checked := compare.Fitted(s.Model.Endpoint.Name, k.prompt, s.Model)
	contenders := append([]compare.Contender{checked}, k.fittedModel(ctx)...)
	if err := k.agree(ctx, contenders); err != nil {
		return err
	}
	warning, err := compare.LogOpenings(s.Run.Folder, k.config, k.holdout, checked)
	if err != nil {
		return err
	}
	if warning != "" {
		k.warn("%s", warning)
	}
	k.finished, err = s.Run.Folder.Checks()
	if err != nil {
		return err
	}
	entry, err := k.measure(ctx, checked)
	if err != nil {
		return err
	}
	verdicts := entry.Verdicts
	for i, l := range k.config.Labels {
		check := Label{Label: l.Schema.Name, Score: l.Scorer.Summarize(verdicts.Observations(i)), Min: minimums[i]}
		if s.Measured() {
			check.Drift = k.drift(verdicts, i)
		}
		if live != nil {
			check.Deployed = compareLive(l.Scorer, i, verdicts, live)
		}
		k.result.Labels = append(k.result.Labels, check)
	}
	if k.req.Injection {
		k.result.Injection, err = inject(ctx, s.Model.Runner.In(measure.CheckSeries(k.finished)), k.prompt, verdicts)
		if err != nil {
			return err
		}
	}
	if len(contenders) > 1 {
		if err := k.compareModels(ctx, contenders[1], entry); err != nil {
			return err
		}
	}
	if err := s.Run.Folder.SaveChecks(k.finished + 1); err != nil {
		return err
	}
	k.result.Status = "done"
	return k.gate(verdicts, live)
}

// checkFlags refuses what cannot work before the source is read, and gives each label's minimum.
func (k *checker) checkFlags() ([]*float64, error) {
	if err := settings.CheckRuns(k.runs); err != nil {
		return nil, err
	}
	given, want := k.req.Common.Flags.Labels, label.Names(k.prompt.Labels)
	if given != nil && len(given) != len(want) {
		return nil, problem.New(problem.Usage, "--label is given %d times, and the judge has %d labels", len(given), len(want)).
			Try("name the source's label for each of %s, in that order", strings.Join(want, ", "))
	}
	if k.req.Deployed {
		if err := k.findEvaluator(); err != nil {
			return nil, err
		}
	}
	return k.minimums()
}

// agree counts the calls of every model.
func (k *checker) agree(ctx context.Context, contenders []compare.Contender) error {
	var work []roles.Work
	for _, c := range contenders {
		work = append(work, c.Work(k.rows, k.runs))
	}
	if k.req.Injection {
		work[0].Calls += min(len(k.rows), injectedRows)
	}
	return k.session.Consent.Get(ctx, work, "", false)
}

// measure makes passes that neither the fit nor a finished check has made, and notes their cost.
func (k *checker) measure(ctx context.Context, c compare.Contender) (measure.Entry, error) {
	before := k.session.Budget.Spent()
	entry, err := c.Measure(ctx, k.rows, measure.CheckSeries(k.finished), k.runs)
	if err != nil {
		return entry, err
	}
	verdicts := entry.Verdicts
	if !verdicts.Score(k.config.Scorers()).Measured() {
		// Stored refusals would fail every later check too. Only calls that never arrived are worth resuming.
		if verdicts.Failures()[judge.Unreachable] == 0 {
			err = k.session.Folder.SaveChecks(k.finished + 1)
		}
		return entry, cmp.Or[error](err, problem.New(problem.Failed, "%s could not be measured: %s", entry.Model, verdicts.Blocker()).Try("%s", verdicts.Remedy()))
	}
	if !c.Model.Local() {
		calls := k.session.Budget.Spent().Since(before)
		calls.Cost = c.Model.Calls.Cost(calls.Usage)
		k.result.Models = append(k.result.Models, ModelCost{entry.Model, entry.CostPer1000, calls})
	}
	return entry, nil
}
