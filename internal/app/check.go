package app

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/fit"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/stats"
)

// CheckRequest is the check command. Its Runs is 0 for the fit's own.
type CheckRequest struct {
	UseRequest
	// Min holds the score to reach, for all labels or as LABEL=SCORE. For MAE it is a maximum.
	Min                 []string
	Deployed, Injection bool
}

// NotPassed is the status of a check to which a gate said no.
const NotPassed run.Status = "not_passed"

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
	result.Calls = addTotals(k.spent, u.crew.spent())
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
	if err := checkRuns(k.settings.Runs); err != nil {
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
	minimums := make([]*float64, len(k.config.Labels))
	for i, l := range k.config.Labels {
		for _, text := range forLabel(k.asked.Min, l.Schema.Name, k.prompt.Labels) {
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

// readRows keeps the labelled rows that nothing was fitted on.
func (k *checking) readRows(ctx context.Context) error {
	sides, err := k.folder.Split()
	if err != nil {
		return err
	}
	if len(sides.Sides) == 0 {
		return problem.New(problem.Failed, "%s has no stored split, so the rows that the judge was fitted on are not known", k.folder.Path("")).
			Try("restore split.json; commit it with the rest of the run folder")
	}
	all, err := k.labelled(ctx)
	if err != nil {
		return err
	}
	trained, suggested := map[string]bool{}, map[string]bool{}
	for _, row := range all.Rows {
		trained[row.Group], suggested[row.Group] = trained[row.Group] || sides.Trained(row), suggested[row.Group] || row.Suggested
	}
	onlyRelated := 0
	all.Drop("in_train", func(row corpus.Row) bool {
		if trained[row.Group] && !sides.Trained(corpus.Row{Content: row.Content}) {
			onlyRelated++
		}
		return trained[row.Group]
	})
	if onlyRelated > 0 {
		k.warn("%d of the skipped rows have new text, but share an id or a conversation with a train row. If this file only numbers its rows afresh, give them ids of their own.", onlyRelated)
	}
	// Suggested rows are the rare and the hard ones, so a score on them would look like drift.
	all.Drop("suggested", func(row corpus.Row) bool { return suggested[row.Group] })
	tokens, lacking := 0, lack{}
	all.Drop(corpus.Unrenderable, func(row corpus.Row) bool {
		lacking.see(k.prompt, row.Content)
		payload, ok := k.prompt.Render(row.Content)
		tokens += model.Tokens(payload)
		return !ok
	})
	if err := lacking.check(k.origin.Name, k.origin.Columns); err != nil {
		return err
	}
	k.rows, k.like = all.Rows, k.meanCall(tokens, len(all.Rows))
	k.holdout = slices.DeleteFunc(slices.Clone(k.rows), func(row corpus.Row) bool { return !sides.HeldOut(row) })
	k.result.Rows, k.result.Holdout, k.result.Skipped = len(k.rows), len(k.holdout), all.Excluded
	for i, schema := range all.Labels {
		if len(all.Truths(i)) == 0 {
			return problem.New(problem.Gate, "%s has no row with a label for %s that the judge was not fitted on (skipped: %s)", k.origin.Name, schema.Name, phrase.Causes(all.Excluded)).
				Try("label new rows; one that shares an id, a conversation or its text with a train row counts as fitted on")
		}
		for _, class := range k.config.Labels[i].Score.Classes {
			if len(k.prompt.Labels[i].Classes()) == 2 && schema.Type != label.MultiSelect && !slices.Contains(all.Truths(i), class.Class) {
				k.warn("No row has %s for %s, so the score says nothing of that class.", class.Class, schema.Name)
			}
		}
	}
	return nil
}

// labelled reads the source, and settles its truth as the fit did.
func (k *checking) labelled(ctx context.Context) (*corpus.Corpus, error) {
	if err := k.readSource(ctx); err != nil {
		return nil, err
	}
	ds := k.origin.Dataset
	k.result.Warnings = append(k.result.Warnings, ds.Warnings...)
	chosen, err := pickLabels(ds, k.settings.Labels)
	if err != nil {
		return nil, err
	}
	if len(chosen) < len(k.prompt.Labels) {
		return nil, problem.New(problem.Usage, "--label names one label twice").Try("name another for each of the judge's")
	}
	if err := markSuggested(k.folder, ds); err != nil {
		return nil, err
	}
	if err := k.fetch(ctx, k.origin, k.settings.Content, k.folder, ratedOn(chosen)); err != nil {
		return nil, err
	}
	all, err := corpus.Build(ds, corpusOptions(k.settings, chosen))
	if err != nil {
		return nil, err
	}
	for i, schema := range all.Labels {
		if want := k.prompt.Labels[i].Type; schema.Type != want {
			return nil, problem.New(problem.Usage, "in %s, %s is %s, but the judge's answer is %s", ds.Name, schema.Name, schema.Type, want).
				Try("give labels of the kind that it was fitted on, with their pass or fail assessments if it had those")
		}
	}
	return all, nil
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

// gate holds the single-pass score, or the live evaluator's, to each label's minimum.
func (k *checking) gate() error {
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
