package fitting

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/judgefit/judgefit/internal/deploy"
	"github.com/judgefit/judgefit/internal/event"
	"github.com/judgefit/judgefit/internal/fit"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
)

// execute fits, measures, publishes and reports. Until the judge is measured, the folder
// keeps the finished run that it has.
func (c *command) execute(ctx context.Context, j *job) error {
	earlier, err := c.begin(j)
	if err != nil {
		return err
	}
	if earlier != nil && earlier.ID == j.id {
		// The same run keeps the form that it was measured in, and so its stored replies.
		j.plan.Form.InlineConfidence = earlier.Judge.Form.InlineConfidence
	}
	finished, err := c.fitAndMeasure(ctx, j, earlier)
	if errors.Is(err, judge.ErrFieldRefused) {
		c.host.Events.Notice(`The model refuses a reply field named "reasoning", so the judge asks for "evidence" and is measured again.`)
		j.plan.Form.EvidenceField = true
		finished, err = c.fitAndMeasure(ctx, j, earlier)
	}
	if errors.Is(err, model.ErrBudget) {
		err = problem.New(problem.Failed, "the limit on calls or cost was reached before a judge could be measured").
			Try("raise --max-calls or --max-cost and run this again; no call is repeated")
	}
	j.config.Calls = j.budget.Meter.Run()
	if err != nil {
		j.config.RecordStatus(err)
		if earlier == nil {
			_ = j.folder.Save(j.config) // err says what went wrong first, and a rerun needs only the replies
		}
		return err
	}
	if c.intake.Publishing() {
		c.intake.Settings, err = c.publisher.Publish(ctx, c.settings(), finished, j.budget, c.req.Dir, c.req.Yes)
		j.config.Calls = j.budget.Meter.Run()
	} else {
		err = run.Gate(j.config.Labels)
	}
	return deploy.Conclude(c.host, finished, err)
}

// begin stores the split, and returns the folder's finished run. With none, it records that this one is under way.
func (c *command) begin(j *job) (*run.Config, error) {
	earlier, err := j.folder.Config()
	if err != nil {
		return nil, err
	}
	if err := j.folder.SaveSplit(j.sides); err != nil {
		return nil, err
	}
	if earlier != nil && earlier.ID == j.id {
		j.config.Started = earlier.Started
	}
	if earlier != nil && earlier.Finished() {
		return earlier, nil
	}
	if err := j.folder.Save(j.config); err != nil {
		return nil, err
	}
	return nil, j.folder.SaveRows(j.config, j.plain, j.split.Train, j.split.Holdout)
}

// fitAndMeasure ends with the judge on disk, before anything can go wrong in publishing it.
func (c *command) fitAndMeasure(ctx context.Context, j *job, earlier *run.Config) (*run.Finished, error) {
	j.config.Iterations = nil
	result, err := fit.Fit(ctx, j.plan, fit.Models{Judge: j.judge.Runner, Writer: j.writer.Writer}, j.train, func(a *fit.Attempt) {
		it := iteration(j.plan, a)
		j.config.Iterations = append(j.config.Iterations, it)
		c.host.Events(event.Event{Iteration: &it, Spent: j.budget.Spent()})
	})
	if err != nil {
		return nil, err
	}
	j.judge.Calls.Release()
	j.recordResult(result)
	if j.repeats(earlier) {
		return c.keepEnding(j, earlier)
	}
	final := j.judge.Endpoint.Final()
	best, draft, err := j.measureFinal(ctx, result, final)
	if err != nil {
		return nil, err
	}
	if err := c.setAside(j, earlier); err != nil {
		return nil, err
	}
	return j.save(result, final, best, draft)
}

// measureFinal scores the winner with fresh and complete passes and, in the same opening
// of the holdout, gives the draft one pass if it is not the winner.
func (j *job) measureFinal(ctx context.Context, result *fit.Result, final *run.Final) (best, draft measure.Verdicts, err error) {
	phase := "Measuring the winner on all rows"
	if len(j.split.Holdout) > 0 {
		phase = "Measuring the winner on the holdout"
		opening := run.Opening{Version: result.Best.Name, Judge: result.Best.Prompt.Hash(), Model: final.Model}
		if final.Reused, err = j.folder.OpenHoldout(j.config, opening, j.split.Holdout); err != nil {
			return nil, nil, err
		}
	}
	runner, rows := j.judge.Runner, measure.Shuffled(j.finalRows())
	runner.Series = measure.Final
	var g errgroup.Group
	g.Go(func() (err error) {
		best, err = runner.Judge(ctx, phase, result.Best.Prompt, rows, measure.Exactly(j.plan.Runs))
		return err
	})
	if result.Best != result.Draft {
		g.Go(func() (err error) {
			draft, err = runner.Judge(ctx, "", result.Draft.Prompt, rows, measure.Exactly(1))
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return nil, nil, err
	}
	if !best.Score(j.plan.Scorers()).Measured() {
		return nil, nil, problem.New(problem.Failed, "the winner could not be measured: %s", best.Blocker()).Try("%s", best.Remedy())
	}
	return best, draft, nil
}

// follows reports whether the job is the earlier run again, and gave no version of it another prompt.
// A later release words prompts differently, and a row that was lost may be answered now.
func (j *job) follows(earlier *run.Config) bool {
	return earlier != nil && earlier.ID == j.id && !slices.ContainsFunc(j.config.Iterations, func(now run.Iteration) bool {
		return slices.ContainsFunc(earlier.Iterations, func(was run.Iteration) bool { return was.Version == now.Version && was.Hash != now.Hash })
	})
}

// repeats reports whether the job came to the earlier run's winner.
func (j *job) repeats(earlier *run.Config) bool {
	return j.follows(earlier) && earlier.BestVersion == j.config.BestVersion && j.folder.HasRows()
}

// keepEnding takes over the ending of the earlier run, so that the judge stays in the form
// that shipped and the holdout stays shut.
func (c *command) keepEnding(j *job, was *run.Config) (*run.Finished, error) {
	now := j.config
	for i, l := range was.Labels {
		now.Labels[i].Score, now.Labels[i].PassFail, now.Labels[i].Improvement = l.Score, l.PassFail, l.Improvement
	}
	now.Judge, now.Final, now.FidelityGap, now.Evaluator, now.DataNote = was.Judge, was.Final, was.FidelityGap, was.Evaluator, was.DataNote
	now.Publications = was.Publications
	// What was settled after the fit stands, unless a flag now says otherwise.
	d := &c.intake.Settings.Datadog
	d.EvalName, d.Sampling = cmp.Or(d.EvalName, was.Settings.EvalName), cmp.Or(d.Sampling, was.Settings.Sampling)
	if now.Evaluator != nil {
		now.Settings.Datadog = was.Settings.Datadog
	}
	prompt, err := judge.Compile(*now.Judge)
	return &run.Finished{Folder: j.folder, Config: now, Prompt: prompt}, err
}

// setAside keeps the finished run that the job is about to replace, if there is one.
func (c *command) setAside(j *job, earlier *run.Config) error {
	switch {
	case earlier == nil:
		return nil
	case j.follows(earlier):
		return j.folder.SaveSuperseded(earlier)
	}
	c.host.Events.Notice("The folder holds a different run, which is moved under " + j.folder.Path("runs") + ".")
	return j.folder.Retire(earlier)
}
