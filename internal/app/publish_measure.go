package app

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/fit"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
)

// loadRows gives a job that did not fit the run its stored rows.
func (s *shipment) loadRows() error {
	if len(s.split.Train) > 0 {
		return nil
	}
	stored, err := s.folder.Load(s.config)
	if err != nil {
		return err
	}
	if s.split.Train, s.split.Holdout = stored.Sides(); len(s.split.Train) == 0 {
		return problem.New(problem.Failed, "the changed judge has to be measured, and %s has no rows", s.folder.Path("")).Try("run the fit again here; its rows are kept out of git")
	}
	return nil
}

// unmeasured reports whether what is to ship would send any other request than the final measurement did.
func (s *shipment) unmeasured() (bool, error) {
	if s.model != s.config.Final.Model {
		return true, nil
	}
	was, err := judge.Compile(*s.config.Judge)
	if err != nil {
		return false, err
	}
	now, err := judge.Compile(s.judge)
	if err != nil || was.System != now.System || !bytes.Equal(was.Schema, now.Schema) {
		return true, err
	}
	if was.Hash() == now.Hash() && was.Evidence.Filter() == now.Evidence.Filter() {
		return false, nil
	}
	if err := s.loadRows(); err != nil {
		return false, err
	}
	return slices.ContainsFunc(s.finalRows(), func(row corpus.Row) bool {
		before, _ := was.Render(row.Content)
		after, _ := now.Render(row.Content)
		return before != after
	}), nil
}

// adopt makes what is to ship the run's judge, once it is measured and has passed the gate.
func (s *shipment) adopt(ctx context.Context) error {
	c := s.config
	if stale, err := s.unmeasured(); err != nil {
		return err
	} else if !stale {
		c.Judge = new(s.judge)
		return scoreGate(c.Labels)
	}
	m, final, err := s.measure(ctx)
	if errors.Is(err, judge.ErrFieldRefused) {
		s.notice(fieldRefusedNotice)
		s.judge.Form.EvidenceField = true
		m, final, err = s.measure(ctx)
	}
	switch {
	case errors.Is(err, model.ErrBudget):
		return problem.New(problem.Failed, "the limit on calls or cost was reached before the judge that would ship could be measured").Try("raise --max-calls or --max-cost")
	case err != nil:
		return err
	case !m.Measured():
		return problem.New(problem.Gate, "the judge that would ship could not be measured: %s", m.Blocker()).Try("%s", m.Remedy())
	}
	labels := slices.Clone(c.Labels)
	for i := range labels {
		labels[i].Score = &m.Scores[i]
	}
	if err := scoreGate(labels); err != nil {
		return problem.New(problem.Gate, "in the form that would ship, %w", err).Try("the fitted judge is kept as it was; publish it with another model, scope or filter")
	}
	if err := s.folder.SaveSuperseded(c); err != nil {
		return err
	}
	if err := errors.Join(s.folder.SavePrompt(run.FinalName, m.Prompt), s.folder.SaveRows(c, m.Prompt, s.split.Train, s.split.Holdout)); err != nil {
		return err
	}
	// Any evaluator so far is of the judge in that copy.
	c.Evaluator, c.FidelityGap = nil, nil
	sameModel := final.Model == c.Final.Model
	if err := recordFinal(s.folder, c, final, m); err != nil {
		return err
	}
	if !sameModel {
		c.DataNote += " The judge was then measured with " + final.Model + ", which was sent row text too."
		return nil
	}
	for i := range labels {
		// Whether fitting helped this model is no less known than before.
		c.Labels[i].Improvement = labels[i].Improvement
	}
	return nil
}

func (s *shipment) measure(ctx context.Context) (*fit.Measurement, *run.Final, error) {
	c := s.config
	prompt, err := judge.Compile(s.judge)
	if err == nil {
		err = s.loadRows()
	}
	if err == nil {
		err = s.hire(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	final, err := s.openFinal(c.BestVersion, prompt)
	if err != nil {
		return nil, nil, err
	}
	m, err := s.measurer(s.crew, c.Labels, c.Settings.Runs).Measure(ctx, "Measuring the judge as it will ship", c.BestVersion, prompt, s.finalRows())
	return m, final, err
}

// hire puts the model that is to ship to work, on the budget that the job already has.
func (s *shipment) hire(ctx context.Context) error {
	if s.crew != nil && s.crew.model.Name == s.model {
		return nil
	}
	flags := s.flags
	if s.model != s.config.Final.Model {
		flags.Model = s.model
	}
	settings, all, err := s.openJudge(ctx, s.config, flags, s.connector(ctx))
	if err == nil {
		err = s.openBudget()
	}
	if err != nil {
		return err
	}
	return s.crew.setJudge(all[0], settings.Concurrency)
}

// openBudget gives a job that did not fit the run the limits of its flags.
func (s *shipment) openBudget() error {
	if s.crew != nil {
		return nil
	}
	limits := s.flags
	limits.Prices = slices.Concat(s.config.Settings.Prices, limits.Prices)
	c, err := newBudget(limits)
	if err == nil {
		c.replies, err = s.folder.OpenLog(run.RepliesFile)
	}
	if err == nil {
		s.crew = c
	}
	return err
}

// Pay implements publish.Journal.
func (s *shipment) Pay(ctx context.Context, req model.Request, send func() (model.Usage, error)) error {
	if err := s.openBudget(); err != nil {
		return err
	}
	return s.crew.meter.Pay(ctx, s.model, req, s.crew.replies, send)
}
