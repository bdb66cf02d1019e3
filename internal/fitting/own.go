package fitting

import (
	"context"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/compare"
	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/publish"
	"github.com/judgefit/judgefit/internal/roles"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/written"
)

// takeOwnText makes the user's rubric, or their evaluator's prompt, the plan's rubric.
// It comes before the split, since a row that such a text quotes has shaped the judge.
func (c *command) takeOwnText(ctx context.Context, j *job) error {
	s := c.intake.Settings
	var terms *written.Terms
	if len(j.labels) == 1 {
		l := j.labels[0]
		found, err := written.NewTerms(l.Schema, l.Passing, s.PassWhen.For(l.Schema.Name, c.intake.Chosen), s.Answers)
		if err != nil {
			return err
		}
		terms = &found
	}
	name, text := s.RubricFile, j.plan.Rubric
	if s.FromEvaluator != "" {
		evaluator, err := c.openEvaluator(ctx, j, terms)
		if err != nil {
			return err
		}
		if evaluator != nil {
			name, text = "The evaluator "+evaluator.Name, strings.TrimSpace(evaluator.System+"\n\n"+evaluator.User)
		}
	}
	if text != "" {
		rubric, changes, err := written.AsRubric(name, text, c.intake.Source.Dataset.Columns, terms)
		if err != nil {
			return err
		}
		j.plan = j.plan.WithRubric(rubric)
		if changes != nil {
			j.warnings = append(j.warnings, name+" is a whole prompt, and is made into a rubric: "+strings.Join(changes, "; ")+".")
		}
	} else if j.current != nil && !s.Fresh {
		text = j.current.Prompt.Rubric.Own
	}
	return j.markShaping(text)
}

// markShaping keeps from every score the rows that a text quotes, and those that shaped a judge whose drafted lines it holds.
func (j *job) markShaping(text string) error {
	if text == "" {
		return nil
	}
	judges, err := j.folder.Judges()
	if err != nil {
		return err
	}
	var sources []*corpus.Assignment
	for _, r := range judges {
		copied := func(c judge.Criteria) bool { return slices.ContainsFunc(c.Drafted(), written.Holding(text)) }
		if !slices.ContainsFunc(r.Prompt.Rubric.Criteria, copied) {
			continue
		}
		rows, err := r.FittedOn()
		if err != nil {
			return err
		}
		sources = append(sources, rows)
	}
	quotes := written.Quoted(text)
	for n, row := range j.corpus.Rows {
		shaped := slices.ContainsFunc(sources, func(a *corpus.Assignment) bool { return a.Trained(row) })
		j.corpus.Rows[n].Suggested = row.Suggested || shaped || quotes(row.Content)
	}
	return nil
}

// openEvaluator reads the evaluator to start from, and makes it the job's baseline. It returns
// nil for one that this folder published, which has read the train rows.
func (c *command) openEvaluator(ctx context.Context, j *job, terms *written.Terms) (*publish.Existing, error) {
	name := c.intake.Settings.FromEvaluator
	if terms == nil || len(c.intake.Judges) > 1 || j.judge.Local() {
		return nil, problem.New(problem.Usage, "--from-evaluator needs one label, and a language model").Try("name one --label, and a --model other than builtin")
	}
	judges, err := j.folder.Judges()
	if err != nil {
		return nil, err
	}
	for _, r := range judges {
		if slices.ContainsFunc(r.Config.Publications, func(p run.Publication) bool { return p.Name == name }) {
			c.host.Events.Notice("The evaluator " + name + " is this folder's own run " + r.Config.ShortID() + ", so the fit starts from the folder's current judge.")
			return nil, nil
		}
	}
	evaluator, prompt, err := compare.ReadEvaluator(ctx, c.host, "", name, j.corpus.Rows, *terms)
	if err != nil {
		return nil, err
	}
	m, err := c.modelOf(ctx, j, evaluator)
	j.evaluator, j.terms = new(compare.Written(name, prompt, m)), *terms
	return evaluator, err
}

// modelOf starts the evaluator's own model or, where that cannot be called from here, gives the judge's.
func (c *command) modelOf(ctx context.Context, j *job, evaluator *publish.Existing) (*roles.Model, error) {
	if evaluator.Model != "" {
		endpoint, err := roles.Open(ctx, c.host, evaluator.Model, "")
		if err == nil {
			return j.budget.Start(endpoint)
		}
	}
	j.warnings = append(j.warnings, "The model of the evaluator "+evaluator.Name+" cannot be called from here, so its prompt is measured on "+j.judge.Endpoint.Name+".")
	return j.judge, ctx.Err()
}

// probeEvaluator refuses an evaluator whose answers cannot be read, before the fit is paid for.
func (j *job) probeEvaluator(ctx context.Context) error {
	if j.evaluator == nil {
		return nil
	}
	return j.evaluator.Probe(ctx, j.split.Train, measure.Final, j.terms)
}

// compareEvaluator runs the evaluator as it is written on the rows that speak for the judge.
func (j *job) compareEvaluator(ctx context.Context, finished *run.Finished, ours measure.Entry) error {
	if _, err := compare.LogOpenings(finished.Folder, finished.Config, j.split.Holdout, *j.evaluator); err != nil {
		return err
	}
	theirs, err := j.evaluator.Measure(ctx, ours.Verdicts.Rows(), measure.Final, 1)
	if err != nil {
		return err
	}
	ours.Name = "the new judge"
	l := &finished.Config.Labels[0]
	table := measure.NewTable(l.Schema.Name, l.Scorer, 0, measure.Margin(j.margin, l.Scorer), []measure.Entry{theirs, ours})
	l.BesideEvaluator, l.AgainstEvaluator = &table, nil
	if table.Contenders[1].Difference != nil {
		l.AgainstEvaluator = measure.Compare(l.Scorer, 0, theirs.Verdicts, ours.Verdicts, measure.Verdict.First).Paired()
	}
	return nil
}
