package fitting

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/judgefit/judgefit/internal/deploy"
	"github.com/judgefit/judgefit/internal/event"
	"github.com/judgefit/judgefit/internal/fit"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
)

// execute fits, measures, publishes and reports. Until the judge is measured, the folder
// keeps the finished run that it has.
func (c *command) execute(ctx context.Context, j *job) error {
	finished, err := c.finish(ctx, j)
	if errors.Is(err, model.ErrBudget) {
		err = problem.New(problem.Failed, "the limit on calls or cost was reached before a judge could be measured").
			Try("raise --max-calls or --max-cost and run this again; no call is repeated")
	}
	if err != nil {
		j.config.Calls = j.budget.Meter.Run()
		j.config.RecordStatus(err)
		if j.current == nil {
			_ = j.folder.Save(j.config) // err says what went wrong first, and a rerun needs only the replies
		}
		return err
	}
	j.config, j.folder = finished.Config, finished.Folder
	if err := c.compare(ctx, j, finished); err != nil {
		return deploy.Conclude(c.host, finished, err)
	}
	switch {
	case !finished.IsCurrent():
		err = problem.New(problem.Gate, "%s", j.whyPreviousStays(j.config.Labels)).
			Try("its report is in %s; to take it all the same, run %s", j.folder.Path(""), settings.Command(j.folder.Home().Path(""), "use", finished.Config.ShortID()))
	case c.intake.Publishing():
		c.intake.Settings, err = c.publisher.Publish(ctx, c.settings(), finished, j.budget, c.req.Dir, c.req.Yes)
		j.config.Calls = j.budget.Meter.Run()
	default:
		err = run.Gate(j.config.Labels)
	}
	return deploy.Conclude(c.host, finished, err)
}

// finish ends with the judge on disk, before anything can go wrong in publishing it.
func (c *command) finish(ctx context.Context, j *job) (*run.Finished, error) {
	if j.settled() {
		return c.keepCurrent(j), nil
	}
	if err := j.begin(); err != nil {
		return nil, err
	}
	if err := j.probeEvaluator(ctx); err != nil {
		return nil, err
	}
	fitted, err := c.fit(ctx, j)
	if err != nil {
		return nil, err
	}
	if j.hasSameWinner(fitted) {
		// The judge stays in the form that shipped, and the holdout stays shut.
		was := j.current.Config
		was.Iterations, was.StopReason, was.Settings.MaxIterations, was.Calls = j.config.Iterations, j.config.StopReason, j.plan.MaxIterations, j.budget.Meter.Run()
		return c.keepCurrent(j), nil
	}
	o, err := j.measure(ctx, fitted)
	if err != nil {
		return nil, err
	}
	finished := j.score(o)
	if err := j.compareWithReviewers(ctx, o.measured, finished.Config.Labels); err != nil {
		return nil, err
	}
	switch {
	case j.current == nil:
	case j.whyPreviousStays(finished.Config.Labels) != "":
		finished.Folder = j.folder.Aside(finished.Config)
	default:
		c.host.Events.Notice("The earlier run, " + j.current.Config.ShortID() + ", is moved under " + j.folder.Path("runs") + ".")
		if err := j.folder.Retire(j.current.Config); err != nil {
			return nil, err
		}
	}
	return finished, j.save(finished, o)
}

// begin stores the split and, in a folder with no finished run, records that this one is under way.
func (j *job) begin() error {
	if err := j.folder.SaveSplit(j.sides); err != nil || j.current != nil {
		return err
	}
	if err := j.folder.Save(j.config); err != nil {
		return err
	}
	return j.folder.SaveRows(j.config, j.plain, j.split.Train, j.split.Holdout)
}

func (c *command) fit(ctx context.Context, j *job) (fitted *fit.Result, err error) {
	if j.plan.Form, err = j.judge.FormFor(ctx, j.plain); err != nil {
		return nil, err
	}
	fitted, err = fit.Fit(ctx, j.plan, j.models(), j.train, func(a *fit.Attempt) {
		it := iteration(j.plan, a)
		j.config.Iterations = append(j.config.Iterations, it)
		c.host.Events(event.Event{Iteration: &it, Spent: j.budget.Spent()})
	})
	if err != nil {
		return nil, err
	}
	j.judge.Calls.Release()
	j.recordResult(fitted)
	return fitted, nil
}

func (j *job) models() fit.Models { return fit.Models{Judge: j.judge.Runner, Writer: j.writer.Writer} }

// hasSameWinner reports whether a repeat of the current run came to the version that it has.
func (j *job) hasSameWinner(fitted *fit.Result) bool {
	if !j.repeats || !j.folder.HasRows() || j.current.Config.InSample() {
		return false
	}
	was := j.current.Config
	return slices.ContainsFunc(was.Iterations, func(it run.Iteration) bool {
		return it.Version == was.BestVersion && it.Version == fitted.Best.Name && it.Hash == fitted.Best.Prompt.Hash()
	})
}

// keepCurrent ends the job with the current run. What was settled after its fit stands, unless a flag now says otherwise.
func (c *command) keepCurrent(j *job) *run.Finished {
	was, d := j.current.Config.Settings, &c.intake.Settings.Datadog
	d.EvalName, d.Sampling = cmp.Or(d.EvalName, was.EvalName), cmp.Or(d.Sampling, was.Sampling)
	// A second look or a settlement that changes no label is still news for the report.
	for i := range j.current.Config.Labels {
		j.current.Config.Labels[i].Balance = j.corpus.Balances[i]
	}
	return j.current
}

// whyPreviousStays is empty when a judge with these scores may take the current one's place.
func (j *job) whyPreviousStays(labels []run.Label) string {
	if j.previous == nil {
		return ""
	}
	compared := false
	for _, l := range labels {
		if l.AgainstPrevious != nil && l.AgainstPrevious.Worse() {
			return "the new judge is measurably worse than the current one, which stays"
		}
		compared = compared || l.AgainstPrevious != nil
	}
	// With no rows to compare them on, a judge that fails the gate does not unseat one that passed it.
	was := j.previous.Config
	if weak := run.Gate(labels); weak != nil && !compared && !was.InSample() && run.Gate(was.Labels) == nil {
		return weak.Error() + ", so the current one stays"
	}
	return ""
}
