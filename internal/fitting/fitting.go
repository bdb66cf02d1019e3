// Package fitting is the fit command. It takes a source through the intake to a plan, has
// fit make the judge, measures that on the holdout, and records the run. Start at Run.
package fitting

import (
	"cmp"
	"context"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/deploy"
	"github.com/judgefit/judgefit/internal/event"
	"github.com/judgefit/judgefit/internal/host"
	"github.com/judgefit/judgefit/internal/intake"
	"github.com/judgefit/judgefit/internal/origin"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/roles"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
)

// Request is the fit command. Start its Settings from settings.Defaults.
type Request struct {
	settings.Settings
	Dir string
	// Yes confirms the recap, and answers nothing else.
	Yes bool
	// PlanOnly stops at the recap, and calls no model.
	PlanOnly bool
}

// command is the state of one Run.
type command struct {
	host *host.Host
	req  Request
	// intake holds the settings, with every answer so far.
	intake    intake.Outcome
	publisher *deploy.Publisher
	// folder is nil until something has needed it.
	folder *run.Folder
	jobs   []*job
}

// Run takes a source to a measured judge and its reports and, for a queue, to a
// disabled evaluator. Run again, it resumes. The result is never nil.
func Run(ctx context.Context, h *host.Host, req Request) (*Result, error) {
	req.Dir = cmp.Or(req.Dir, run.DefaultDir)
	c := &command{host: h, req: req, intake: intake.Outcome{Settings: req.Settings}}
	defer c.close()
	result, err := c.run(ctx)
	result.EvaluatorWanted = origin.IsQueue(c.intake.Settings) && !c.intake.Settings.NoPublish
	for _, part := range result.Runs {
		part.EvaluatorWanted = result.EvaluatorWanted
	}
	return result, err
}

func (c *command) run(ctx context.Context) (*Result, error) {
	result := &Result{}
	err := c.prepare(ctx)
	if err == nil {
		result.Command = c.line()
		result.Plan, err = c.confirm(ctx)
	}
	if err != nil || c.req.PlanOnly {
		result.Status, result.Reason = run.StatusOf(cmp.Or(err, ask.ErrDeclined))
		return result, err
	}
	var errs []error
	for _, j := range c.jobs {
		err := c.execute(ctx, j)
		result.Runs = append(result.Runs, j.result(err))
		errs = append(errs, err)
		if kind, _ := problem.Of(err); err != nil && kind != problem.Gate && kind != problem.NotPublished {
			break
		}
	}
	if len(c.jobs) == 1 {
		result, err = result.Runs[0], errs[0]
	} else {
		err = result.gather(errs)
	}
	result.Command = c.line()
	return result, err
}

func (c *command) close() {
	for _, j := range c.jobs {
		j.budget.Close()
	}
	if c.folder != nil {
		_ = c.folder.Close() // every file in it is already whole
	}
}

// settings are the user's, with every answer so far.
func (c *command) settings() settings.Settings {
	s := c.intake.Settings
	s.Backend = cmp.Or(c.host.Backend, s.Backend)
	return s
}

// line is the command that repeats this one with no question asked.
func (c *command) line() string { return settings.FitCommand(c.settings(), c.req.Dir) + " --yes" }

// unanswered names the answers that are missing so far, with err if there is one.
func (c *command) unanswered(err error) error { return c.host.Interview.Unanswered(c.line(), err) }

// openFolder opens the run folder as late as can be, so that a mistyped command leaves none behind.
func (c *command) openFolder() (run.Folder, error) {
	if c.folder == nil {
		f, err := run.Open(c.req.Dir)
		if err != nil {
			return f, err
		}
		c.folder = &f
	}
	return *c.folder, nil
}

// prepare settles everything that can be known before the recap.
func (c *command) prepare(ctx context.Context) error {
	if err := c.req.Check(); err != nil {
		return err
	}
	if err := c.settle(ctx); err != nil {
		if ctx.Err() != nil {
			return err
		}
		// What goes wrong after a proposal was taken on trust may be the proposal's fault.
		return c.unanswered(err)
	}
	c.publisher = deploy.New(c.host, c.intake.Chosen)
	judgeModel, writerModel, err := c.chooseModels(ctx)
	if !c.host.Interview.Attended() && !c.req.Yes && !c.req.PlanOnly && c.intake.Settings.Model != settings.BuiltinModel {
		c.host.Interview.Missing = append(c.host.Interview.Missing, payQuestion())
	}
	if err := c.unanswered(err); err != nil {
		return err
	}
	for _, planned := range c.intake.Judges {
		j := &job{corpus: planned.Corpus, labels: planned.Labels}
		c.jobs = append(c.jobs, j)
		if err := c.unanswered(c.open(ctx, j, judgeModel, writerModel)); err != nil {
			return err
		}
	}
	for _, j := range c.jobs {
		if err := c.unanswered(c.settleEvidence(ctx, j)); err != nil {
			return err
		}
		j.config = c.newConfig(j)
		if err := j.reserve(c.settings()); err != nil {
			return err
		}
	}
	return nil
}

// chooseModels opens the models, once it is known that an evaluator could call the judge's.
func (c *command) chooseModels(ctx context.Context) (judgeModel, writerModel roles.Endpoint, err error) {
	s := &c.intake.Settings
	var noModel error
	s.Model, noModel = roles.DefaultModel(c.host, s.Models)
	if c.intake.Publishing() {
		if noModel != nil && s.BaseURL == "" {
			noModel = withOrganisationModels(noModel, c.publisher.Models(ctx))
		}
		err = c.settlePublishing(ctx)
	}
	if err = cmp.Or(err, noModel); err != nil {
		return judgeModel, writerModel, err
	}
	return roles.OpenPair(ctx, c.host, s.Model, s.WriterModel, s.BaseURL)
}

func (c *command) settlePublishing(ctx context.Context) (err error) {
	var all []deploy.Planned
	for _, j := range c.intake.Judges {
		folder, err := c.folderOf(j.Labels)
		if err != nil {
			return err
		}
		all = append(all, deploy.Planned{Labels: j.Labels, Folder: folder})
	}
	c.intake.Settings, err = c.publisher.Settle(ctx, c.settings(), all, c.intake.Source.Fetched.MLApps)
	return err
}

// folderOf is where the run for these labels lives: the run folder, or its own part of it in a --per-label fit.
func (c *command) folderOf(labels []run.Label) (run.Folder, error) {
	folder, err := c.openFolder()
	if err != nil || !c.intake.Settings.PerLabel {
		return folder, err
	}
	return folder.OfLabel(labels[0].Schema.Name, c.intake.Source.Dataset.Labels), nil
}

// confirm shows each job's recap, and returns them if that is all that was asked for.
func (c *command) confirm(ctx context.Context) ([]*ask.Recap, error) {
	recaps := make([]*ask.Recap, len(c.jobs))
	for i, j := range c.jobs {
		recaps[i] = c.recap(j)
		j.budget.HoldTo(recaps[i].Expected, recaps[i].Highest, c.host.Interview)
	}
	if c.req.PlanOnly {
		return recaps, nil
	}
	if c.req.Yes || !c.host.Interview.Attended() {
		for _, recap := range recaps {
			c.host.Events(event.Event{Recap: recap})
		}
		return nil, nil
	}
	agreed, err := c.host.Interview.Asker.Confirm(ctx, recaps)
	if err == nil && !agreed {
		err = ask.ErrDeclined
	}
	return nil, err
}
