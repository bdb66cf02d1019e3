package check

import (
	"context"
	"slices"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/judging"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/measure"
)

// readRows keeps the labelled rows that nothing was fitted on.
func (k *checker) readRows(ctx context.Context) (err error) {
	s := k.session
	k.source, err = s.ReadSource(ctx)
	if err != nil {
		return err
	}
	unseen, err := judging.ReadUnseen(ctx, s.Host.Events, s.Run.Folder, k.source, s.Reading, k.prompt.Labels)
	if err != nil {
		return err
	}
	unseen.SkipShaping(func(corpus.Row) bool { return false })
	k.result.Warnings = append(k.result.Warnings, unseen.Warnings...)
	if err := unseen.CheckFields(k.prompt); err != nil {
		return err
	}
	all := unseen.Corpus
	all.Drop(corpus.Unrenderable, func(row corpus.Row) bool {
		if k.prompt.Texts(row.Content) != nil {
			return false
		}
		k.unrenderable = append(k.unrenderable, measure.Verdict{Row: row, Passes: slices.Repeat([]judge.Pass{{Failure: judge.Unrenderable}}, k.runs)})
		return true
	})
	k.rows, k.holdout = all.Rows, unseen.Holdout()
	k.result.Rows, k.result.Holdout, k.result.Skipped = len(k.rows), len(k.holdout), all.Excluded
	if err := unseen.CheckAny(); err != nil {
		return err
	}
	for i, schema := range all.Labels {
		twoClasses := len(k.prompt.Labels[i].Classes()) == 2 && schema.Type != label.MultiSelect
		for _, class := range k.config.Labels[i].Score.Classes {
			if twoClasses && !slices.Contains(all.Truths(i), class.Class) {
				k.warn("No row has %s for %s, so the score says nothing of that class.", class.Class, schema.Name)
			}
		}
	}
	return nil
}
