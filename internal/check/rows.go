package check

import (
	"context"
	"slices"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judging"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/origin"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
)

// readRows keeps the labelled rows that nothing was fitted on.
func (k *checker) readRows(ctx context.Context) error {
	sides, err := k.session.Run.Folder.Split()
	if err != nil {
		return err
	}
	if len(sides.Sides) == 0 {
		return problem.New(problem.Failed, "%s has no stored split, so the rows that the judge was fitted on are not known", k.session.Run.Folder.Path("")).
			Try("restore split.json; commit it with the rest of the run folder")
	}
	all, err := k.labelled(ctx)
	if err != nil {
		return err
	}
	trained, suggested := map[string]bool{}, map[string]bool{}
	for _, row := range all.Rows {
		trained[row.Group] = trained[row.Group] || sides.Trained(row)
		suggested[row.Group] = suggested[row.Group] || row.Suggested
	}
	onlyRelated := 0
	all.Drop("in_train", func(row corpus.Row) bool {
		if trained[row.Group] && !sides.Trained(corpus.Row{Content: row.Content}) {
			onlyRelated++
		}
		return trained[row.Group]
	})
	if onlyRelated > 0 {
		k.warn("%d of the skipped rows have new text, but belong to the conversation of a train row.", onlyRelated)
	}
	// Suggested rows are the rare and the hard ones, so a score on them would look like drift.
	all.Drop("suggested", func(row corpus.Row) bool { return suggested[row.Group] })
	var tokens int
	var missing judging.MissingFields
	all.Drop(corpus.Unrenderable, func(row corpus.Row) bool {
		missing.Add(k.prompt.Evidence, row.Content)
		payload, ok := k.prompt.Render(row.Content)
		tokens += model.Tokens(payload)
		return !ok
	})
	if err := missing.Check(k.source.Dataset.Name, k.source.Dataset.Columns); err != nil {
		return err
	}
	k.rows = measure.Shuffled(all.Rows)
	k.like = k.session.MeanCall(tokens, len(all.Rows))
	k.holdout = slices.DeleteFunc(slices.Clone(k.rows), func(row corpus.Row) bool { return !sides.HeldOut(row) })
	k.result.Rows, k.result.Holdout, k.result.Skipped = len(k.rows), len(k.holdout), all.Excluded
	for i, schema := range all.Labels {
		if len(all.Truths(i)) == 0 {
			return problem.New(problem.Gate, "%s has no row with a label for %s that the judge was not fitted on (skipped: %s)", k.source.Dataset.Name, schema.Name, phrase.Causes(all.Excluded)).
				Try("label new rows; one that shares a conversation or its text with a train row counts as fitted on")
		}
		for _, class := range k.config.Labels[i].Score.Classes {
			if len(k.prompt.Labels[i].Classes()) == 2 && schema.Type != label.MultiSelect && !slices.Contains(all.Truths(i), class.Class) {
				k.warn("No row has %s for %s, so the score says nothing of that class.", class.Class, schema.Name)
			}
		}
	}
	return nil
}

// labelled reads the source, and settles its truth as the fit did.
func (k *checker) labelled(ctx context.Context) (*corpus.Corpus, error) {
	s := k.session
	src, err := s.ReadSource(ctx)
	if err != nil {
		return nil, err
	}
	k.source = src
	ds := src.Dataset
	k.result.Warnings = append(k.result.Warnings, ds.Warnings...)
	chosen, err := src.PickLabels(s.Reading.Labels)
	if err != nil {
		return nil, err
	}
	if len(chosen) < len(k.prompt.Labels) {
		return nil, problem.New(problem.Usage, "--label names one label twice").Try("name another for each of the judge's")
	}
	if err := src.MarkSuggested(s.Run.Folder); err != nil {
		return nil, err
	}
	if err := src.Fetch(ctx, s.Host.Events, s.Run.Folder, origin.RatedOn(chosen)); err != nil {
		return nil, err
	}
	all, err := corpus.Build(ds, s.Reading.CorpusOptions(chosen))
	if err != nil {
		return nil, err
	}
	for i, schema := range all.Labels {
		if want := k.prompt.Labels[i].Type; schema.Type != want {
			return nil, problem.New(problem.Usage, "in %s, %s is %s, but the judge's answer is %s", ds.Name, schema.Name, schema.Type, want).
				Try("give labels of the kind that it was fitted on, with their pass or fail assessments if it had those")
		}
	}
	return all, nil
}
