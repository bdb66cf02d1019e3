package deploy

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/judgefit/judgefit/internal/compare"
	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/judging"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/roles"
	"github.com/judgefit/judgefit/internal/run"
)

// changed reports whether what is to ship would send any other request than the final measurement did.
func (d *deployment) changed() (bool, error) {
	was := d.measured().Prompt
	now, err := judge.Compile(d.judge)
	switch {
	case err != nil:
		return false, err
	case d.model != d.measured().Config.Final.Model, was.System != now.System, !bytes.Equal(was.Schema, now.Schema):
		return true, nil
	case was.Hash() == now.Hash() && was.Evidence.Filter() == now.Evidence.Filter():
		return false, nil
	}
	train, holdout, err := d.run.Sides()
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(slices.Concat([]corpus.Row(train), holdout), func(row corpus.Row) bool {
		before, _ := was.Render(row.Content)
		after, _ := now.Render(row.Content)
		return before != after
	}), nil
}

// measurement is a changed judge with its score, before it is recorded.
type measurement struct {
	// run is a copy of the run, with that judge and score.
	run      *run.Finished
	verdicts *run.Measurement
}

// remeasure measures the changed judge, and keeps the result in memory if it passes the gate.
func (d *deployment) remeasure(ctx context.Context) error {
	endpoint, err := d.openModel(ctx)
	if err != nil {
		return err
	}
	m, err := d.budget.Start(endpoint)
	if err != nil {
		return err
	}
	if err := d.quoteRemeasuring(ctx, m); err != nil {
		return err
	}
	prompt, err := m.Adapt(ctx, d.judge)
	if err != nil {
		return err
	}
	d.judge.Form = prompt.Form
	measured, err := m.Remeasure(ctx, d.run, prompt)
	if err != nil {
		return err
	}
	changed := d.run.With(measured)
	next := changed.Config
	if next.Final.Model != d.run.Config.Final.Model {
		next.DataNote += " The judge was then measured with " + next.Final.Model + ", which was sent row text too."
	}
	if err := run.Gate(next.Labels); err != nil {
		return problem.New(problem.Gate, "in the form that would ship, %w", err).Try("the fitted judge is kept as it was; publish it with another model, scope or filter")
	}
	d.remeasured = &measurement{changed, measured}
	d.host.Events.Notice(d.describeScore())
	return nil
}

// quoteRemeasuring says what the measurement will cost, and holds it to that. The user has asked for it already.
func (d *deployment) quoteRemeasuring(ctx context.Context, m *roles.Model) error {
	train, holdout, err := d.run.Sides()
	if err != nil {
		return err
	}
	prompt, err := judge.Compile(d.judge)
	if err != nil {
		return err
	}
	c, changed := d.run.Config, compare.Fitted("", prompt, m)
	if m.Endpoint.Measured(c.Final) {
		m.Calls.Assume(c.Calls)
	}
	work := []roles.Work{changed.Work(holdout, c.Settings.Passes())}
	if c.UnseenDescribesJudge {
		work = append(work, changed.Work(train, max(c.Settings.Runs, 1)))
	}
	return d.consent().Get(ctx, work, "They measure the changed judge.", false)
}

func (d *deployment) consent() judging.Consent {
	return judging.Consent{Host: d.host, Budget: d.budget, Yes: d.request.Yes, Command: d.command()}
}

// recordMeasurement makes the changed judge the run's, and keeps a copy of the config that it supersedes.
func (d *deployment) recordMeasurement() error {
	train, holdout, err := d.run.Sides()
	if err != nil {
		return err
	}
	folder, changed, verdicts := d.run.Folder, d.remeasured.run, d.remeasured.verdicts
	err = errors.Join(folder.SaveSuperseded(d.run.Config), folder.SavePrompt(run.FinalName, changed.Prompt), folder.SaveRows(changed.Config, changed.Prompt, train, holdout))
	if err != nil {
		return err
	}
	*d.run.Config = *changed.Config
	d.run.Prompt = changed.Prompt
	return d.run.Record(verdicts)
}

func (d *deployment) openModel(ctx context.Context) (roles.Endpoint, error) {
	flags := d.request.Models
	if d.model != d.run.Config.Final.Model {
		flags.Model = d.model
	}
	return roles.Reopen(ctx, d.host, d.run.Config.Final, flags)
}
