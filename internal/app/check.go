package app

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/fit"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/stats"
)

// CheckRequest is the check command. Its Runs is 0 for the fit's own.
type CheckRequest struct {
	UseRequest
	// Min holds the score to reach, for all labels or as LABEL=SCORE. For MAE it is a maximum.
	Min                 []string
	Deployed, Injection bool
}

// CheckResult is what check found. It comes with an error too, as far as it got.
type CheckResult struct {
	// Status is "done" once everything that was asked for is measured.
	Status string `json:"status"`
	Judge  string `json:"judge_version,omitempty"`
	// Rows counts the rows that were scored, Holdout those of them that the stored score
	// rests on, and Skipped the others, by cause.
	Rows    int            `json:"rows"`
	Holdout int            `json:"holdout_rows"`
	Skipped map[string]int `json:"skipped,omitempty"`
	Labels  []LabelCheck   `json:"labels,omitempty"`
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

// LabelCheck is one label's scores.
type LabelCheck struct {
	Label string        `json:"name"`
	Score stats.Summary `json:"score"`
	// Drift is nil for another model than the run's, which has Fitted instead.
	Drift    *Drift    `json:"drift,omitempty"`
	Fitted   *Rival    `json:"fitted_model,omitempty"`
	Deployed *Deployed `json:"deployed,omitempty"`
	Min      *float64  `json:"min,omitempty"`
}

// ModelCost is what one model takes.
type ModelCost struct {
	Model string `json:"model"`
	// PerThousand is about the US dollars for one pass on 1,000 such rows, or nil with no price.
	PerThousand *float64     `json:"cost_per_1000_rows"`
	Calls       model.Totals `json:"calls"`
}

func (req CheckRequest) flags() (flags []string) {
	for _, least := range req.Min {
		flags = append(flags, "--min", least)
	}
	if req.Runs != 0 {
		flags = append(flags, "--runs", strconv.Itoa(req.Runs))
	}
	for i, set := range []bool{req.Deployed, req.Injection} {
		if set {
			flags = append(flags, []string{"--deployed", "--injection"}[i])
		}
	}
	return flags
}

// Check scores the fitted judge on labelled rows that were never in train. It needs only
// the files of a run folder that go into git. The result is never nil.
func (a *App) Check(ctx context.Context, req CheckRequest) (*CheckResult, error) {
	// Calls that a failed measurement left in flight end with the check.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	result := &CheckResult{Command: req.command("check", req.flags()...)}
	u, err := a.useJudge(ctx, req.UseRequest, result.Command)
	if err != nil {
		return result, err
	}
	defer u.close()
	result.Judge = u.version()
	k := &checking{use: u, asked: req, result: result}
	err = k.run(ctx)
	result.Calls = k.spent.Plus(u.crew.spent())
	return result, u.explain(err)
}

// checking is one call of Check.
type checking struct {
	*use
	asked  CheckRequest
	result *CheckResult
	rows   []corpus.Row
	// holdout is those of the rows that are in the stored split's holdout.
	holdout corpus.Holdout
	// like is a call of middling size, and spent what earlier crews have paid.
	like  model.Request
	spent model.Totals
	// round counts the checks that have ended before this one.
	round int
}

func (k *checking) warn(format string, args ...any) {
	k.result.Warnings = append(k.result.Warnings, fmt.Sprintf(format, args...))
}

func (k *checking) run(ctx context.Context) error {
	minimums, err := k.checkFlags()
	if err != nil {
		return err
	}
	if err := k.readRows(ctx); err != nil {
		return err
	}
	var live map[string]judge.Pass
	if k.asked.Deployed {
		if live, err = k.liveVerdicts(ctx); err != nil {
			return err
		}
	}
	calls, detail := len(k.rows)*k.settings.Runs, ""
	if !k.measured() {
		detail = fmt.Sprintf("To compare, %s then gets %d.", k.config.Final.Model, calls)
	}
	if k.asked.Injection {
		calls += min(len(k.rows), injectedRows)
	}
	if err := k.agree(ctx, calls, k.like, detail, calls > unaskedCalls); err != nil {
		return err
	}
	if !k.measured() {
		if err := k.logOpening(k.model); err != nil {
			return err
		}
	}
	if k.round, err = k.folder.Checks(); err != nil {
		return err
	}
	v, err := k.measure(ctx)
	if err != nil {
		return err
	}
	for i, l := range k.config.Labels {
		check := LabelCheck{Label: l.Schema.Name, Score: v.Scores[i], Min: minimums[i]}
		if k.measured() {
			check.Drift = k.drift(v, i)
		}
		if live != nil {
			check.Deployed = k.compareLive(v, i, live)
		}
		k.result.Labels = append(k.result.Labels, check)
	}
	if k.asked.Injection {
		if k.result.Injection, err = k.inject(ctx, v); err != nil {
			return err
		}
	}
	k.noteCost()
	if !k.measured() {
		if err := k.compareModels(ctx, v); err != nil {
			return err
		}
	}
	if err := k.folder.SaveChecks(k.round + 1); err != nil {
		return err
	}
	k.result.Status = "done"
	return k.gate()
}

// checkFlags refuses what cannot work before the source is read, and gives each label's minimum.
func (k *checking) checkFlags() ([]*float64, error) {
	if k.asked.Runs != 0 {
		k.settings.Runs = k.asked.Runs
	}
	if err := settings.CheckRuns(k.settings.Runs); err != nil {
		return nil, err
	}
	if given, want := k.asked.Labels, names(k.prompt.Labels); given != nil && len(given) != len(want) {
		return nil, problem.New(problem.Usage, "--label is given %d times, and the judge has %d labels", len(given), len(want)).
			Try("name the source's label for each of %s, in that order", strings.Join(want, ", "))
	}
	if k.asked.Deployed {
		if err := k.findEvaluator(); err != nil {
			return nil, err
		}
	}
	return k.minimums()
}

// logOpening records that the holdout is shown to something other than the measured judge.
func (k *checking) logOpening(who string) error {
	if len(k.holdout) == 0 {
		return nil
	}
	_, err := k.folder.OpenHoldout(k.config, run.Opening{Version: k.config.BestVersion, Judge: k.prompt.Hash(), Model: who}, k.holdout)
	k.warn("Scoring %s on %d holdout rows is logged as an opening of the holdout: the best of several scores on the same rows is too high.", who, len(k.holdout))
	return err
}

// passesPerRound is above any pass number of a fit or of one check.
const passesPerRound = 1000

// freshJudge numbers its passes from a point that neither the fit nor a finished check has
// used: their replies cannot show that a provider has changed its model since.
type freshJudge struct {
	inner judge.Judge
	from  int
}

func (j freshJudge) Judge(ctx context.Context, prompt *judge.Prompt, payload string, pass int) (judge.Pass, error) {
	return j.inner.Judge(ctx, prompt, payload, j.from+pass)
}

// measure scores the hired model on the rows.
func (k *checking) measure(ctx context.Context) (*fit.Version, error) {
	k.crew.judge = freshJudge{k.crew.judge, passesPerRound * (k.round + 1)}
	m, err := k.measurer(k.crew, k.config.Labels, k.settings.Runs).Measure(ctx, "Scoring "+k.model, k.config.BestVersion, k.prompt, k.rows)
	if err != nil {
		return nil, err
	}
	if !m.Measured() {
		return nil, problem.New(problem.Failed, "%s could not be measured: %s", k.model, m.Blocker()).Try("%s", m.Remedy())
	}
	return m.Version, nil
}
