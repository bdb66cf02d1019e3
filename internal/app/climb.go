package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/fit"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/writer"
)

// run climbs, measures, reports and records how it ended.
func (j *job) run(ctx context.Context) error {
	if err := j.begin(); err != nil {
		return err
	}
	err := j.fitAndMeasure(ctx)
	if errors.Is(err, judge.ErrFieldRefused) {
		j.notice(`The model refuses a reply field named "reasoning", so the judge asks for "evidence" and is measured again.`)
		j.loop.Start.Form.EvidenceField, j.config.Iterations = true, nil
		err = j.fitAndMeasure(ctx)
	}
	if errors.Is(err, model.ErrBudget) {
		err = problem.New(problem.Failed, "the limit on calls or cost was reached before a judge could be measured").
			Try("raise --max-calls or --max-cost and run this again; no call is repeated")
	}
	c := j.config
	c.Status, c.Calls = run.Fitted, j.crew.meter.Run()
	if err == nil {
		err = scoreGate(c)
	}
	if err != nil {
		c.Status, c.Reason = statusOf(err)
	}
	if !c.Finished() {
		_ = j.checkpoint() // err says what went wrong first, and a rerun needs only the replies
		return err
	}
	if saveErr := j.folder.Save(c); saveErr != nil {
		return saveErr
	}
	return err
}

// begin makes the folder this run's: an earlier attempt is resumed, and another run moves aside.
func (j *job) begin() error {
	earlier, err := j.folder.Config()
	switch {
	case err != nil:
		return err
	case earlier != nil && earlier.ID == j.config.ID:
		j.earlier, j.loop.Earlier, j.config.Started = earlier, earlier.Iterations, earlier.Started
	case earlier != nil:
		j.notice("The folder holds a different run, which is moved under " + j.folder.Path("runs") + ".")
		if err := j.folder.Retire(earlier); err != nil {
			return err
		}
	}
	if err := j.folder.SaveSplit(j.sides); err != nil {
		return err
	}
	if err := j.checkpoint(); err != nil || j.earlier != nil && j.earlier.Finished() {
		return err
	}
	return j.folder.SaveRows(j.config, j.start, j.split.Train, j.split.Holdout)
}

// checkpoint saves an unfinished config, unless the folder holds more of this same run.
func (j *job) checkpoint() error {
	if j.earlier != nil && (j.earlier.Finished() || len(j.earlier.Iterations) > len(j.config.Iterations)) {
		return nil
	}
	return j.folder.Save(j.config)
}

func (j *job) fitAndMeasure(ctx context.Context) error {
	outcome, err := j.loop.Climb(ctx, j.split.Train)
	if err != nil {
		return err
	}
	if j.crew.judgeClient != nil {
		j.crew.judgeClient.Release()
	}
	c, best := j.config, outcome.Best
	final := &run.Final{Model: c.Settings.Model, URL: j.crew.url}
	if len(j.models) > 0 {
		final.BaseURL = j.models[0].config.BaseURL
	}
	phase := "Measuring the winner on all rows"
	if !c.InSample() {
		phase = "Measuring the winner on the holdout"
		opening := run.Opening{Run: c.ID, Version: best.Name, Judge: best.Prompt.Hash(), Model: final.Model}
		if final.Reused, err = j.folder.OpenHoldout(opening, j.split.Holdout); err != nil {
			return err
		}
	}
	m, err := j.loop.Finish(ctx, phase, outcome, j.finalRows())
	if err != nil {
		return err
	}
	if !m.Measured() {
		return problem.New(problem.Failed, "the winner could not be measured: %s", m.Blocker()).Try("%s", m.Remedy())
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

// scoreGate refuses a judge that a constant answer would match.
func scoreGate(c *run.Config) error {
	var causes []string
	for _, l := range c.Labels {
		if s := l.Score; !s.BeatsConstant {
			cause := "on " + l.Schema.Name + " the judge does not beat a constant answer"
			if s.Deployable != nil && s.Constant != nil {
				cause += fmt.Sprintf(" (%s %.2f, against %.2f for always answering %s)", s.Metric.Title(), *s.Deployable, *s.Constant, s.ConstantAnswer)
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

func (r recorder) Progress(phase string, done, total int) {
	r.emit(Event{Phase: phase, Done: done, Total: total, Spent: r.crew.meter.Process()})
}

func (r recorder) Tried(it fit.Iteration, v *fit.Version) error {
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
	r.emit(Event{Iteration: &it, Spent: r.crew.meter.Process()})
	return r.checkpoint()
}

func (r recorder) Diagnosed(version string, d writer.Diagnosis) error {
	return r.folder.SaveDiagnosis(version, d)
}
