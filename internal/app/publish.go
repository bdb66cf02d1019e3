package app

import (
	"cmp"
	"context"
	"maps"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
)

// PublishRequest is the publish command. What it leaves zero is as the run has it.
type PublishRequest struct {
	settings.Datadog
	settings.Models
	Dir string
	// Yes confirms the evaluator, and a new measurement where one is needed.
	Yes bool
}

// Publish makes a finished run's judge a disabled evaluator. The result is never nil.
func (a *App) Publish(ctx context.Context, req PublishRequest) (*FitResult, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	in := &intake{App: a, interview: interview{asker: a.Asker}, dir: cmp.Or(req.Dir, run.DefaultDir), origin: &origin{}, yes: req.Yes}
	defer in.close()
	j := &job{intake: in}
	defer func() { _ = j.crew.close() }() // each reply was written when it came

	result := &FitResult{}
	err := j.reopen(req)
	if err == nil {
		err = j.republish(ctx, req)
	}
	if j.config != nil {
		result = j.result(err)
	} else {
		result.Status, result.Reason = StatusOf(err)
	}
	result.EvaluatorWanted = true
	return result, err
}

// reopen makes j the job of a finished run, with the request's flags over its settings.
func (j *job) reopen(req PublishRequest) error {
	if err := cmp.Or(req.Models.Check(), req.Datadog.Check()); err != nil {
		return err
	}
	folder, c, err := run.OpenFinished(j.dir)
	if err != nil {
		return err
	}
	j.held, j.folder, j.config, j.labels, j.settings = &folder, folder, c, c.Labels, c.Settings
	j.chosen = c.Judge.Labels
	if c.Settings.PerLabel {
		j.chosen = nil
		for _, name := range c.Settings.Labels {
			j.chosen = append(j.chosen, label.Schema{Name: name})
		}
	}
	d := &j.settings.Datadog
	d.Backend, d.MLApp, d.EvalName = cmp.Or(req.Backend, d.Backend), cmp.Or(req.MLApp, d.MLApp), cmp.Or(req.EvalName, d.EvalName)
	// Leave to replace an evaluator is given for one command, and not kept.
	d.Sampling, d.Replace, d.NoPublish = cmp.Or(req.Sampling, d.Sampling), req.Replace, false
	d.Placeholders, d.PassWhen = map[string]string{}, nil
	maps.Copy(d.Placeholders, c.Settings.Placeholders)
	maps.Copy(d.Placeholders, req.Placeholders)
	for _, l := range c.Labels {
		words := req.PassWhen.For(l.Schema.Name, j.chosen)
		if words == nil {
			words = c.Settings.PassWhen.For(l.Schema.Name, j.chosen)
		}
		j.setSide(l.Schema, words)
	}
	return nil
}

func (j *job) republish(ctx context.Context, req PublishRequest) error {
	c := j.config
	if c.Builtin() {
		return errBuiltin()
	}
	s := j.newShipment(req.Models)
	s.model = cmp.Or(req.Model, s.model)
	// Another model may pass a gate that this one did not.
	if err := scoreGate(c.Labels); err != nil && s.model == c.Final.Model && req.Scope == "" && req.Filter == "" {
		return err
	}
	err := s.settle(ctx, req)
	if err = j.unanswered(s.command(req), err); err != nil {
		return err
	}
	before := c.Calls
	err = s.ship(ctx)
	if j.crew != nil {
		c.Calls = before.Plus(j.crew.spent())
	}
	return j.conclude(err)
}

// settle asks all that a fit asks about its evaluator at intake.
func (s *shipment) settle(ctx context.Context, req PublishRequest) (err error) {
	if s.judge.Evidence, err = s.judge.Evidence.WithScope(req.Scope, req.Filter); err != nil {
		return err
	}
	if s.judge.Evidence, err = s.askPlaceholders(ctx, s.judge.Evidence); err != nil {
		return err
	}
	if err := s.askSides(ctx); err != nil {
		return err
	}
	if err := s.connectOnce(ctx, ""); err != nil {
		return err
	}
	if err := s.askApp(ctx, s.config.Source.MLApps); err != nil {
		return err
	}
	if s.asker != nil {
		return nil
	}
	if err := s.agree(ctx); err != nil {
		return err
	}
	if stale, err := s.unmeasured(); err != nil || !stale || s.yes {
		return err
	}
	s.missing = append(s.missing, Question{
		Title: "Measure the judge again, and pay for the model's calls?", Proposal: []string{"yes"}, Why: "What would ship is not what was measured.",
	})
	return nil
}

// command is the publish command with every answer in it.
func (s *shipment) command(req PublishRequest) string {
	d, m := s.settings.Datadog, req.Models
	d.Scope, d.Filter = req.Scope, req.Filter
	if s.model != s.config.Final.Model {
		m.Model = s.model
	}
	return settings.PublishCommand(d, m, s.dir) + " --yes"
}

func errBuiltin() error {
	return problem.New(problem.Gate, "the built-in judge is not a language model, and is never published").Try("fit again with a language model, named by --model")
}
