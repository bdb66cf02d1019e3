package deploy

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/roles"
	"github.com/judgefit/judgefit/internal/run"
)

// storedRows returns the two sides of the run's split.
func (d *deployment) storedRows() (corpus.Train, corpus.Holdout, error) {
	stored, err := d.run.Folder.Load(d.run.Config)
	if err != nil {
		return nil, nil, err
	}
	train, holdout := stored.Sides()
	if len(train) == 0 {
		return nil, nil, problem.New(problem.Failed, "the changed judge has to be measured, and %s has no rows", d.run.Folder.Path("")).
			Try("run the fit again here; its rows are kept out of git")
	}
	return train, holdout, nil
}

func finalRows(train corpus.Train, holdout corpus.Holdout) []corpus.Row {
	if len(holdout) > 0 {
		return holdout
	}
	return train
}

// changed reports whether what is to ship would send any other request than the final measurement did.
func (d *deployment) changed() (bool, error) {
	was := d.run.Prompt
	now, err := judge.Compile(d.judge)
	switch {
	case err != nil:
		return false, err
	case d.model != d.run.Config.Final.Model, was.System != now.System, !bytes.Equal(was.Schema, now.Schema):
		return true, nil
	case was.Hash() == now.Hash() && was.Evidence.Filter() == now.Evidence.Filter():
		return false, nil
	}
	train, holdout, err := d.storedRows()
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(finalRows(train, holdout), func(row corpus.Row) bool {
		before, _ := was.Render(row.Content)
		after, _ := now.Render(row.Content)
		return before != after
	}), nil
}

// adopt makes what is to ship the run's judge, once it is measured and has passed the gate.
func (d *deployment) adopt(ctx context.Context) error {
	changed, err := d.changed()
	if err != nil {
		return err
	}
	if !changed {
		d.run.Config.Judge = new(d.judge)
		d.run.Prompt, err = judge.Compile(d.judge)
		return errors.Join(err, run.Gate(d.run.Config.Labels))
	}
	err = d.remeasure(ctx)
	if errors.Is(err, judge.ErrFieldRefused) {
		d.host.Events.Notice(`The model refuses a reply field named "reasoning", so the judge asks for "evidence" and is measured again.`)
		d.judge.Form.EvidenceField = true
		err = d.remeasure(ctx)
	}
	if errors.Is(err, model.ErrBudget) {
		return problem.New(problem.Failed, "the limit on calls or cost was reached before the judge that would ship could be measured").Try("raise --max-calls or --max-cost")
	}
	return err
}

// remeasure repeats the final measurement for the changed judge, and records it if it passes the gate.
func (d *deployment) remeasure(ctx context.Context) error {
	c, folder := d.run.Config, d.run.Folder
	prompt, err := judge.Compile(d.judge)
	if err != nil {
		return err
	}
	train, holdout, err := d.storedRows()
	if err != nil {
		return err
	}
	m, err := d.openModel(ctx)
	if err != nil {
		return err
	}
	final := m.Endpoint.Final()
	if !c.InSample() {
		final.Reused, err = folder.OpenHoldout(c, run.Opening{Version: c.BestVersion, Judge: prompt.Hash(), Model: final.Model}, holdout)
		if err != nil {
			return err
		}
	}
	runner := m.Runner
	runner.Series = measure.Final
	verdicts, err := runner.Judge(ctx, "Measuring the judge as it will ship", prompt, measure.Shuffled(finalRows(train, holdout)), measure.Exactly(c.Settings.Runs))
	if err != nil {
		return err
	}
	if err := gate(c, verdicts); err != nil {
		return err
	}
	err = errors.Join(folder.SaveSuperseded(c), folder.SavePrompt(run.FinalName, prompt), folder.SaveRows(c, prompt, train, holdout))
	if err != nil {
		return err
	}
	// Any evaluator so far is of the superseded judge.
	c.Evaluator, c.FidelityGap = nil, nil
	if final.Model != c.Final.Model {
		c.DataNote += " The judge was then measured with " + final.Model + ", which was sent row text too."
		for i := range c.Labels {
			c.Labels[i].Improvement = nil
		}
	}
	return d.run.RecordFinal(prompt, final, verdicts)
}

// gate refuses a changed judge that has no score, or that a constant answer would match.
func gate(c *run.Config, verdicts measure.Verdicts) error {
	scores := verdicts.Score(c.Scorers())
	if !scores.Measured() {
		return problem.New(problem.Gate, "the judge that would ship could not be measured: %s", verdicts.Blocker()).Try("%s", verdicts.Remedy())
	}
	labels := slices.Clone(c.Labels)
	for i := range labels {
		labels[i].Score = &scores[i]
	}
	if err := run.Gate(labels); err != nil {
		return problem.New(problem.Gate, "in the form that would ship, %w", err).Try("the fitted judge is kept as it was; publish it with another model, scope or filter")
	}
	return nil
}

func (d *deployment) openModel(ctx context.Context) (*roles.Model, error) {
	flags := d.request.Models
	if d.model != d.run.Config.Final.Model {
		flags.Model = d.model
	}
	endpoint, err := roles.Reopen(ctx, d.host, d.run.Config.Final, flags)
	if err != nil {
		return nil, err
	}
	return d.budget.Start(endpoint)
}
