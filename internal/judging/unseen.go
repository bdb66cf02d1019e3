package judging

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/event"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/origin"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
)

// Unseen is the labelled rows of a source. After SkipShaping, it is those that shaped no judge of a run folder.
type Unseen struct {
	Source *origin.Source
	// Corpus counts in Excluded the rows that were skipped.
	Corpus   *corpus.Corpus
	Warnings []string

	split *corpus.Assignment
}

// ReadUnseen settles the truth of the labels that reading names, as a fit does. judged has
// them as a fitted judge answers them, and is nil where there is none.
func ReadUnseen(ctx context.Context, events event.Sink, folder run.Folder, src *origin.Source, reading settings.Settings, judged []label.Schema) (*Unseen, error) {
	split, err := folder.SplitOfJudges()
	if err != nil {
		return nil, err
	}
	chosen, err := src.PickLabels(reading.Labels)
	if err != nil {
		return nil, err
	}
	if len(chosen) < len(reading.Labels) {
		return nil, problem.New(problem.Usage, "--label names one label twice").Try("name another for each of the judge's")
	}
	for i, schema := range judged {
		respell(src.Dataset, chosen[i].Name, schema, reading.Aliases)
	}
	if err := src.MarkSuggested(folder); err != nil {
		return nil, err
	}
	if err := src.Fetch(ctx, events, folder, origin.RatedOn(chosen)); err != nil {
		return nil, err
	}
	all, err := corpus.Build(src.Dataset, reading.CorpusOptions(chosen))
	if err != nil {
		return nil, err
	}
	u := &Unseen{Source: src, Corpus: all, Warnings: slices.Clone(src.Dataset.Warnings), split: split}
	for i, schema := range judged {
		if err := u.checkLabel(i, schema, reading.Aliases); err != nil {
			return nil, err
		}
	}
	all.Rows = measure.Shuffled(all.Rows)
	return u, nil
}

func (u *Unseen) checkLabel(i int, judged label.Schema, aliases map[string]string) error {
	name, found := u.Source.Dataset.Name, u.Corpus.Labels[i]
	if found.Type != judged.Type {
		return problem.New(problem.Usage, "in %s, %s is %s, but the judge's answer is %s", name, found.Name, found.Type, judged.Type).
			Try("give labels of the kind that it was fitted on, with their pass or fail assessments if it had those")
	}
	novel, err := checkAnswerable(name, judged, u.Corpus.Truths(i), aliases)
	if len(novel) > 0 {
		u.Warnings = append(u.Warnings, fmt.Sprintf("The judge cannot answer %s for %s, so it is wrong on those rows.", strings.Join(novel, " or "), judged.Name))
	}
	return err
}

// SkipShaping leaves out the rows that shaped a judge, less those train rows that spared picks.
func (u *Unseen) SkipShaping(spared func(corpus.Row) bool) {
	u.Skip("in_train", func(row corpus.Row) bool { return u.split.Trained(row) && !spared(row) })
	// Suggested rows are the rare and the hard ones, so a score on them would be too low.
	u.Skip("suggested", func(row corpus.Row) bool { return row.Suggested })
}

// Skip leaves out the rows that skip picks, and every row that is related to one.
func (u *Unseen) Skip(cause string, skip func(corpus.Row) bool) {
	groups := map[string]bool{}
	for _, row := range u.Corpus.Rows {
		groups[row.Group] = groups[row.Group] || skip(row)
	}
	u.Corpus.Drop(cause, func(row corpus.Row) bool { return groups[row.Group] })
}

// Holdout lists those of the rows that are in the stored split's holdout.
func (u *Unseen) Holdout() corpus.Holdout {
	return slices.DeleteFunc(slices.Clone(u.Corpus.Rows), func(row corpus.Row) bool { return !u.split.HeldOut(row) })
}

// OpeningWarning tells the user that the named judges were logged as a use of the holdout.
func OpeningWarning(who string, rows int) string {
	return fmt.Sprintf("Scoring %s on %d holdout rows is logged as an opening of the holdout: the best of several scores on the same rows is too high.", who, rows)
}

// CheckFields refuses a source that lacks what the judge reads.
func (u *Unseen) CheckFields(prompt *judge.Prompt) error {
	var missing MissingFields
	for _, row := range u.Corpus.Rows {
		missing.Add(prompt.Evidence, row.Content)
	}
	return missing.Check(u.Source.Dataset.Name, u.Source.Dataset.Columns)
}

// CheckAny refuses to go on when a label has no row left.
func (u *Unseen) CheckAny() error {
	for i, schema := range u.Corpus.Labels {
		if len(u.Corpus.Truths(i)) == 0 {
			return problem.New(problem.Gate, "%s has no row with a label for %s that the judge was not fitted on (skipped: %s)", u.Source.Dataset.Name, schema.Name, phrase.Causes(u.Corpus.Excluded)).
				Try("label new rows; one that shares its text or its conversation with a train row counts as fitted on")
		}
	}
	return nil
}
