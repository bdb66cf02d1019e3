package deploy

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/compare"
	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/publish"
	"github.com/judgefit/judgefit/internal/report"
	"github.com/judgefit/judgefit/internal/roles"
	"github.com/judgefit/judgefit/internal/written"
)

// scoreAgainst runs the old evaluator as it is written on the rows that scored the new judge, and compares the two in words.
func (d *deployment) scoreAgainst(ctx context.Context, old datadog.Evaluator, spec publish.Spec) (string, error) {
	if publish.SameJudge(old, spec.Build()) {
		return old.Name() + " has the same messages, schema and model, so its score is the same.", nil
	}
	existing, err := publish.ExistingOf(old)
	switch {
	case err != nil:
		return "", err
	case existing.Model == "":
		return "", errors.New("only Datadog can call its model")
	case len(spec.Prompt.Labels) > 1:
		return "", errors.New("the new judge answers several labels")
	}
	ours, err := d.scoredVerdicts()
	if err != nil {
		return "", err
	}
	theirs, err := d.measureExisting(ctx, existing, spec.Sides[0], ours)
	if err != nil {
		return "", err
	}
	l := d.run.Config.Labels[0]
	entries := []measure.Entry{theirs, {Name: "the new judge", Verdicts: ours}}
	table := measure.NewTable(l.Schema.Name, l.Scorer, 0, measure.Margin(nil, l.Scorer), entries)
	sentences := []string{fmt.Sprintf("On the same %s, %s is %s for %s and %s for the new judge.",
		phrase.Count(table.Rows, "row"), table.Metric.Title(), phrase.Score(table.Contenders[0].Score), theirs.Name, phrase.Score(table.Contenders[1].Score))}
	for _, finding := range report.Findings(table) {
		sentences = append(sentences, phrase.Capital(finding))
	}
	if d.run.Config.Rows.Holdout == 0 {
		sentences = append(sentences, "If the old one was fitted on these rows, its score is too high.")
	}
	return strings.Join(sentences, " "), nil
}

// scoredVerdicts are the verdicts behind the new judge's score.
func (d *deployment) scoredVerdicts() (verdicts measure.Verdicts, err error) {
	c := d.measured().Config
	if d.remeasured != nil {
		return d.remeasured.verdicts.Scored(), nil
	}
	if c.InSample() {
		return nil, errors.New("every row has shaped the new judge")
	}
	stored, err := d.run.Folder.Load(c)
	if err != nil {
		return nil, err
	}
	for _, row := range stored.Rows {
		if len(row.Passes) > 0 && row.Holdout == (c.Rows.Holdout > 0) {
			verdicts = append(verdicts, measure.Verdict{Row: row.Row, Passes: row.Passes})
		}
	}
	if verdicts == nil {
		return nil, errors.New("the folder has no rows")
	}
	return verdicts.Representative(), nil
}

func (d *deployment) measureExisting(ctx context.Context, existing *publish.Existing, side publish.Side, ours measure.Verdicts) (entry measure.Entry, err error) {
	c, rows := d.run.Config, ours.Rows()
	terms := written.Terms{Label: c.Labels[0].Schema}
	if len(side.Values) == 1 {
		terms.Passing = side.Values[0]
	}
	prompt, err := written.FromEvaluator(existing, corpus.Contents(rows), terms)
	if err != nil {
		return entry, err
	}
	endpoint, err := roles.Open(ctx, d.host, existing.Model, "")
	if err != nil {
		return entry, err
	}
	m, err := d.budget.Start(endpoint)
	if err != nil {
		return entry, err
	}
	contender := compare.Written("the old "+existing.Name, prompt, m)
	if err := d.agreeToScore(ctx, contender.Work(rows, 1), existing.Name); err != nil {
		return entry, err
	}
	if c.Rows.Holdout > 0 {
		if _, err := compare.LogOpenings(d.run.Folder, c, rows, contender); err != nil {
			return entry, err
		}
	}
	if err := contender.Probe(ctx, rows, measure.Final, terms); err != nil {
		return entry, err
	}
	return contender.Measure(ctx, rows, measure.Final, 1)
}

// agreeToScore quotes the calls that score the old evaluator. Without a yes none is made, and publishing goes on.
func (d *deployment) agreeToScore(ctx context.Context, work roles.Work, name string) error {
	if !d.request.Yes && !d.host.Interview.Attended() {
		return fmt.Errorf("that takes %s to %s, which --yes agrees to", phrase.Count(work.Calls, "call"), work.Model.Endpoint.Name)
	}
	err := d.consent().Get(ctx, []roles.Work{work}, "They score the old "+name+".", true)
	if errors.Is(err, ask.ErrDeclined) {
		return errors.New("you chose not to measure it")
	}
	return err
}
