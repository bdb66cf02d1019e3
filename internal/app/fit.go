package app

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/fit"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/stats"
)

// FitRequest is the fit command. Start its Settings from NewSettings.
type FitRequest struct {
	settings.Settings
	Dir string
	// Yes confirms the recap, and answers nothing else.
	Yes bool
	// PlanOnly stops at the recap, and calls no model.
	PlanOnly bool
}

// FitResult is how a fit ended. It comes with an error too, as far as the fit got.
type FitResult struct {
	Status     run.Status     `json:"status"`
	Reason     string         `json:"reason"`
	Best       string         `json:"best,omitempty"`
	StopReason fit.StopReason `json:"stop_reason,omitempty"`
	SplitMode  string         `json:"split_mode,omitempty"`
	// Score is the final measurement of the first label, and Scores that of each label of a joint judge.
	Score      *stats.Summary            `json:"score,omitempty"`
	Scores     map[string]*stats.Summary `json:"scores,omitempty"`
	JointMatch *float64                  `json:"joint_match,omitempty"`
	Rows       *run.Counts               `json:"rows,omitempty"`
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
	Runs []*FitResult `json:"runs,omitempty"`
	// Plan is the recap of each run, for FitRequest.PlanOnly.
	Plan []*Recap `json:"plan,omitempty"`
	// Config is the whole record of a run that got to its final measurement.
	Config *run.Config `json:"-"`
}

// Fit takes a source to a measured judge and its reports and, for a queue, to a
// disabled evaluator. Run again, it resumes. The result is never nil.
func (a *App) Fit(ctx context.Context, req FitRequest) (result *FitResult, err error) {
	// Calls that a stopped scoring left in flight end with the fit.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	in := &intake{App: a, interview: interview{asker: a.Asker}, settings: req.Settings, dir: cmp.Or(req.Dir, run.DefaultDir), yes: req.Yes}
	defer in.close()

	result = &FitResult{}
	jobs, err := in.plan(ctx, req)
	defer func() {
		result.EvaluatorWanted = isQueue(in.settings) && !in.settings.NoPublish
		for _, part := range result.Runs {
			part.EvaluatorWanted = result.EvaluatorWanted
		}
		for _, j := range jobs {
			_ = j.crew.close() // each reply was written when it came
		}
	}()
	if err == nil {
		result.Command = in.command()
		result.Plan, err = in.confirm(ctx, jobs, req)
	}
	if err != nil || req.PlanOnly {
		result.Status, result.Reason = StatusOf(cmp.Or(err, ErrDeclined))
		return result, err
	}
	var errs []error
	for _, j := range jobs {
		err := j.run(ctx)
		result.Runs, errs = append(result.Runs, j.result(err)), append(errs, err)
		if kind, _ := problem.Of(err); err != nil && kind != problem.Gate && kind != problem.NotPublished {
			break
		}
	}
	if len(jobs) == 1 {
		result, err = result.Runs[0], errs[0]
	} else {
		err = result.gather(errs)
	}
	result.Command, result.Plan = in.command(), nil
	return result, err
}

func (in *intake) command() string { return settings.FitCommand(in.settings, in.dir) + " --yes" }

// plan settles everything that can be known before the recap.
func (in *intake) plan(ctx context.Context, req FitRequest) ([]*job, error) {
	s := &in.settings
	if err := s.Check(); err != nil {
		return nil, err
	}
	jobs, err := in.settle(ctx)
	if err != nil {
		// What goes wrong after a proposal was taken on trust may be the proposal's fault.
		if len(in.missing) > 0 && ctx.Err() == nil {
			return nil, in.unanswered(in.command(), err)
		}
		return nil, err
	}
	models, err := in.chooseModels(ctx, jobs)
	if in.asker == nil && !req.Yes && !req.PlanOnly && s.Model != settings.BuiltinModel {
		in.missing = append(in.missing, Question{Title: "Start, and pay for the model's calls?", Proposal: []string{"yes"}, Why: "--max-calls and --max-cost set hard limits."})
	}
	if err := in.unanswered(in.command(), err); err != nil {
		return nil, err
	}
	for _, j := range jobs {
		if err := j.open(ctx, models, len(jobs)); err != nil || len(in.missing) > 0 {
			return jobs, in.unanswered(in.command(), err)
		}
	}
	for _, j := range jobs {
		if err := j.prepare(ctx, req.PlanOnly); err != nil {
			return jobs, err
		}
	}
	return jobs, nil
}

// chooseModels opens the models, once it is known that an evaluator could call the judge's.
func (in *intake) chooseModels(ctx context.Context, jobs []*job) (endpoints, error) {
	s := &in.settings
	noModel := in.defaultModel(&s.Models)
	if noModel != nil && s.BaseURL == "" && in.publishing() && in.readOffer(ctx) == nil {
		if through := slices.DeleteFunc(in.offer.Models(), func(name string) bool { return !throughDatadog(name) }); len(through) > 0 {
			_, hint := problem.Of(noModel)
			noModel = problem.New(problem.Usage, "%w", noModel).Try("with no other key, --model can be one of your organisation's: %s. Or %s", strings.Join(through, ", "), hint)
		}
	}
	if err := cmp.Or(in.askPublishing(ctx, jobs), noModel); err != nil {
		return nil, err
	}
	return in.resolveModels(ctx, *s, in.connector(ctx))
}

func (in *intake) confirm(ctx context.Context, jobs []*job, req FitRequest) ([]*Recap, error) {
	recaps := make([]*Recap, len(jobs))
	for i, j := range jobs {
		recaps[i] = j.recap()
	}
	if req.PlanOnly {
		return recaps, nil
	}
	if req.Yes || in.asker == nil {
		for _, recap := range recaps {
			in.emit(Event{Recap: recap})
		}
		return nil, nil
	}
	agreed, err := in.asker.Confirm(ctx, recaps)
	if err == nil && !agreed {
		err = ErrDeclined
	}
	return nil, err
}

// StatusOf gives the status and the reason of a use case that ended with err.
func StatusOf(err error) (run.Status, string) {
	kind, _ := problem.Of(err)
	switch {
	case errors.Is(err, context.Canceled):
		return run.Stopped, "interrupted"
	case errors.Is(err, ErrDeclined):
		return run.Stopped, err.Error()
	case kind == problem.Gate || kind == problem.NotPublished:
		return run.NotCreated, err.Error()
	}
	return run.Failed, err.Error()
}

// recordStatus is StatusOf for config.json, which is committed and so takes no server's words on a row.
func (j *job) recordStatus(err error) {
	c := j.config
	c.Status, c.Reason = StatusOf(err)
	if _, halted := errors.AsType[model.HaltError](err); halted {
		c.Reason = "the calls to the model could not go on"
	}
}

func (j *job) result(err error) *FitResult {
	r := Summarize(j.config, j.folder.Path(""))
	r.Calls = j.crew.spent()
	if err != nil {
		r.Status, r.Reason = StatusOf(err)
		r.Evaluator = nil
	}
	return r
}

// Summarize gives the result that a run's config records.
func Summarize(c *run.Config, dir string) *FitResult {
	r := &FitResult{
		Status: c.Status, Reason: c.Reason, Best: c.BestVersion, StopReason: c.StopReason, SplitMode: c.SplitMode,
		Rows: &c.Rows, Calls: c.Calls, Evaluator: c.Evaluator, Warnings: c.Warnings, Dir: dir,
	}
	if !c.Finished() {
		return r
	}
	r.Config, r.Score, r.JointMatch = c, c.Labels[0].Score, c.Final.JointMatch
	if len(c.Labels) > 1 {
		r.Scores = map[string]*stats.Summary{}
		for _, l := range c.Labels {
			r.Scores[l.Schema.Name] = l.Score
		}
	}
	return r
}

// gather sums the runs of a --per-label fit. Its status and error are those of the last that went wrong.
func (r *FitResult) gather(errs []error) (worst error) {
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
