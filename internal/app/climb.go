package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/fit"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/report"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/writer"
)

// run climbs, measures, reports and records how it ended.
func (j *job) run(ctx context.Context) error {
	if err := j.begin(); err != nil {
		return err
	}
	err := j.fitAndMeasure(ctx)
	if errors.Is(err, judge.ErrFieldRefused) {
		j.notice(fieldRefusedNotice)
		j.loop.Start.Form.EvidenceField, j.config.Iterations = true, nil
		err = j.fitAndMeasure(ctx)
	}
	if errors.Is(err, errDiverged) {
		err = j.startOver(ctx)
	}
	if errors.Is(err, model.ErrBudget) {
		err = problem.New(problem.Failed, "the limit on calls or cost was reached before a judge could be measured").
			Try("raise --max-calls or --max-cost and run this again; no call is repeated")
	}
	c := j.config
	if c.Calls = j.crew.meter.Run(); !c.Finished() {
		j.recordStatus(err)
		_ = j.checkpoint() // err says what went wrong first, and a rerun needs only the replies
		return err
	}
	// The fit is on disk before anything can go wrong in publishing it.
	if c.Status = run.Fitted; j.earlier == nil || j.earlier.Final != c.Final {
		if err := j.folder.Save(c); err != nil {
			return err
		}
	}
	switch {
	case !j.publishing():
		err = scoreGate(c.Labels)
	case c.Builtin():
		err = errBuiltin()
	default:
		if err = scoreGate(c.Labels); err == nil {
			err = j.newShipment(settings.Models{Concurrency: j.settings.Concurrency}).ship(ctx)
			c.Calls = j.crew.meter.Run()
		}
	}
	return j.conclude(err)
}

const fieldRefusedNotice = `The model refuses a reply field named "reasoning", so the judge asks for "evidence" and is measured again.`

func (j *job) fitAndMeasure(ctx context.Context) error {
	outcome, err := j.loop.Climb(ctx, j.split.Train)
	if err != nil {
		return err
	}
	if j.crew.judgeClient != nil {
		j.crew.judgeClient.Release()
	}
	c, best := j.config, outcome.Best
	if j.keepEarlier(outcome) {
		return nil
	}
	phase := "Measuring the winner on the holdout"
	if c.InSample() {
		phase = "Measuring the winner on all rows"
	}
	final, err := j.openFinal(best.Name, best.Prompt)
	if err != nil {
		return err
	}
	m, err := j.loop.Finish(ctx, phase, outcome, j.finalRows())
	if err != nil {
		return err
	}
	if !m.Measured() {
		return problem.New(problem.Failed, "the winner could not be measured: %s", m.Blocker()).Try("%s", m.Remedy())
	}
	if j.earlier != nil && j.earlier.Finished() {
		if err := j.folder.SaveSuperseded(j.earlier); err != nil {
			return err
		}
	}
	if err := j.folder.SaveRows(c, best.Prompt, j.split.Train, j.split.Holdout); err != nil {
		return err
	}
	if m.First != nil {
		if err := j.folder.SavePasses(c, run.FinalV0Name, m.First); err != nil {
			return err
		}
	}
	j.recordOutcome(outcome)
	return recordFinal(j.folder, c, final, m)
}

// openFinal starts a final measurement by the crew's judge, and logs it if it opens the holdout.
func (j *job) openFinal(version string, prompt *judge.Prompt) (final *run.Final, err error) {
	final = &run.Final{Model: cmp.Or(j.crew.model.Name, settings.BuiltinModel), URL: j.crew.url, BaseURL: j.crew.model.BaseURL}
	if !j.config.InSample() {
		opening := run.Opening{Version: version, Judge: prompt.Hash(), Model: final.Model}
		final.Reused, err = j.folder.OpenHoldout(j.config, opening, j.split.Holdout)
	}
	return final, err
}

// scoreGate refuses a judge that a constant answer would match.
func scoreGate(labels []run.Label) error {
	var causes []string
	for _, l := range labels {
		if s := l.Score; !s.BeatsConstant {
			cause := "on " + l.Schema.Name + " the judge does not beat a constant answer"
			if s.Deployable != nil && s.Constant != nil {
				cause += fmt.Sprintf(" (%s %.2f, against %.2f for always answering %s)", s.Metric.Title(), *s.Deployable, *s.Constant, s.ConstantAnswer.Short())
			}
			causes = append(causes, cause)
		}
	}
	if causes == nil {
		return nil
	}
	return problem.New(problem.Gate, "%s", strings.Join(causes, "; ")).
		Try("read where it goes wrong in %s; a stronger --model, a --note with what the reviewers know, or more labels may help", run.MarkdownFile)
}

// recorder writes the loop's progress into the run folder, and passes it on as events.
type recorder struct{ *job }

func (r recorder) Progress(phase string, done, total int) { r.progress(r.crew, phase, done, total) }

func (r recorder) Tried(it fit.Iteration, v *fit.Version) error {
	if was := r.earlier; was != nil && was.Finished() && slices.ContainsFunc(was.Iterations, func(old fit.Iteration) bool {
		return old.Version == it.Version && old.Hash != it.Hash
	}) {
		return errDiverged
	}
	if v != nil {
		if err := r.folder.SavePrompt(v.Name, v.Prompt); err != nil {
			return err
		}
	}
	if v != nil && v.Passes != nil {
		if err := r.folder.SavePasses(r.config, v.Name, v); err != nil {
			return err
		}
	}
	r.config.Iterations, r.config.Calls = append(slices.Clip(r.config.Iterations), it), r.crew.meter.Run()
	r.emit(Event{Iteration: &it, Spent: r.crew.spent()})
	return r.checkpoint()
}

func (r recorder) Diagnosed(version string, d writer.Diagnosis) error {
	return r.folder.SaveDiagnosis(version, d)
}

// conclude records how a finished fit ended, and writes its reports whatever the outcome.
func (j *job) conclude(err error) error {
	c := j.config
	c.Status, c.Reason = run.Fitted, ""
	if kind, _ := problem.Of(err); kind == problem.Gate || kind == problem.NotPublished {
		j.recordStatus(err)
	} else if c.Evaluator != nil {
		c.Status = run.Published
	}
	j.origin.recordBackend(c)
	saveErr := j.folder.Save(c)
	if saveErr == nil {
		saveErr = report.Write(j.folder, c)
	}
	if saveErr != nil {
		return errors.Join(problem.New(problem.Failed, "%w", saveErr), err)
	}
	return err
}
