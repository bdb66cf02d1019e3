package fitting

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/compare"
	"github.com/judgefit/judgefit/internal/judging"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/report"
	"github.com/judgefit/judgefit/internal/roles"
	"github.com/judgefit/judgefit/internal/run"
)

// startOtherModels starts each model that the fitted judge is also to be measured on.
func (c *command) startOtherModels(ctx context.Context, j *job) error {
	s := c.intake.Settings
	j.margin = s.Margin
	for _, name := range s.OtherModels {
		endpoint, err := roles.OpenBeside(ctx, c.host, name, j.judge.Endpoint, s.BaseURL)
		if err != nil {
			return err
		}
		m, err := j.budget.Start(endpoint)
		if err != nil {
			return err
		}
		if m != j.judge && !slices.Contains(j.others, m) {
			j.others = append(j.others, m)
		}
	}
	return nil
}

// comparisonWork is what the other models and the evaluator add to a fit.
func (j *job) comparisonWork() (work []roles.Work) {
	for _, m := range j.others {
		passes := len(j.split.Train)*measure.Calls(j.plan.Framing, max(j.plan.Runs, 1)) + len(j.split.Holdout)*measure.Calls(j.plan.Framing, j.plan.Passes)
		work = append(work, roles.Work{Model: m, Calls: passes + measure.FlipProbe, Like: j.typicalCall()})
	}
	if j.evaluator != nil {
		work = append(work, j.evaluator.Work(j.corpus.Rows, 1))
	}
	return work
}

// compare sets the finished judge against the evaluator, and against itself on the other
// models. The judge stands whatever happens here, so a failure is only a warning.
func (c *command) compare(ctx context.Context, j *job, finished *run.Finished) error {
	if j.evaluator == nil && j.others == nil {
		return nil
	}
	excuse := func(what string, err error) error {
		if err == nil || ctx.Err() != nil || errors.Is(err, ask.ErrDeclined) {
			return err
		}
		j.unfinished = append(j.unfinished, "There is no comparison with "+what+": "+judging.ExplainBudget(err).Error()+".")
		return nil
	}
	// Its replies are stored.
	own, err := j.judge.Remeasure(ctx, finished, finished.Prompt)
	if err != nil {
		return excuse("other judges", err)
	}
	entries := []measure.Entry{compare.NewEntry(j.judge.Endpoint.Name, j.judge, own.OfJudge())}
	entries[0].RunID = finished.Config.ShortID()
	if j.evaluator != nil {
		if err := excuse(j.evaluator.Name, j.compareEvaluator(ctx, finished, entries[0])); err != nil {
			return err
		}
	}
	for _, m := range j.others {
		entry, err := j.measureOn(ctx, finished, m)
		if err == nil {
			entries = append(entries, entry)
		} else if err := excuse(m.Endpoint.Name, err); err != nil {
			return err
		}
	}
	if len(entries) > 1 {
		j.tabulate(finished.Config, entries)
	}
	finished.Config.Calls = j.budget.Meter.Run()
	return nil
}

// measureOn measures the judge on another model, and keeps that as a run which is not the current one.
func (j *job) measureOn(ctx context.Context, finished *run.Finished, m *roles.Model) (entry measure.Entry, err error) {
	prompt, err := m.Adapt(ctx, finished.Prompt.Definition)
	if err != nil {
		return entry, err
	}
	measured, err := m.Remeasure(ctx, finished, prompt)
	if err != nil {
		return entry, err
	}
	entry = compare.NewEntry(m.Endpoint.Name, m, measured.OfJudge())
	other := finished.With(measured)
	c := other.Config
	c.ID, c.Previous, c.Inputs, c.Started = run.NextID(c.ID, m.Endpoint.Name), c.ID, "", time.Now().UTC()
	c.Status, c.Reason, c.Publications = run.Fitted, "", nil
	c.Settings.Model, c.Settings.WriterModel, c.Settings.OtherModels = m.Endpoint.Name, j.writer.Endpoint.Name, nil
	c.Final.CostPerThousand = entry.CostPer1000
	entry.RunID = c.ShortID()
	if _, unknown := j.folder.Judge(c.ID); unknown == nil {
		return entry, nil // the same fit has kept it before
	}
	other.Folder = j.folder.Aside(c)
	if err := finished.CopyTo(other.Folder); err != nil {
		return entry, err
	}
	_ = os.Remove(other.Folder.Path(run.EvaluatorFile)) // there is one only if the first was published
	if err := cmp.Or(other.Record(measured), other.Save()); err != nil {
		return entry, err
	}
	return entry, report.Write(other.Folder, c)
}

// tabulate sets every model against the one that scores best. Against the first, a cheap
// first model would always hold.
func (j *job) tabulate(c *run.Config, entries []measure.Entry) {
	scorer, best := c.Labels[0].Scorer, 0
	for n, e := range entries {
		if measure.Compare(scorer, 0, entries[best].Verdicts, e.Verdicts, measure.Verdict.First).Gain > 0 {
			best = n
		}
	}
	entries = slices.Concat(entries[best:best+1], entries[:best], entries[best+1:])
	for i := range c.Labels {
		l := &c.Labels[i]
		l.Models = new(measure.NewTable(l.Schema.Name, l.Scorer, i, measure.Margin(j.margin, l.Scorer), entries))
	}
}
